"""`first_release.jsonl` has what the first release's own code stored, and what each change left."""

import copy
import json
from pathlib import Path

import pytest

from cognix.plugin import Conflict
from tests.plugins.picode.test_changes import held

LINES = Path(__file__).with_name("first_release.jsonl").read_text().splitlines()


@pytest.fixture
def records(daemon):
    first, *rest = (json.loads(it.replace('"APP"', json.dumps(str(daemon.folder)))) for it in LINES)
    return first["start"], rest


def put(daemon, state):
    vars(daemon).update(copy.deepcopy(state))


async def test_each_token_puts_everything_back(daemon, host, records):
    start, changes = records
    put(daemon, start)
    before = held(daemon)
    for change in changes:
        put(daemon, start | change["left"])
        tool, token = host.tools[change["call"][0]], change["token"]
        card = await tool.preview_undo(token)
        await tool.undo(token)
        assert held(daemon) == before, change["call"]
        is_creation = token["back"]["method"] == "DELETE" and token["back"]["path"].count("/") == 3
        assert bool(card and card.deletes) == is_creation, change["call"]
        with pytest.raises(Conflict):  # the thing is no longer as the change left it
            await tool.preview_undo(token)


async def test_a_token_is_for_its_own_daemon_alone(daemon, host, records):
    start, [rename, *_] = records
    put(daemon, start | rename["left"])
    with pytest.raises(Conflict, match="done in elsewhere"):
        await host.tools["agent_set"].undo(rename["token"] | {"picode": "elsewhere"})


async def test_a_card_for_a_new_pin_is_still_fresh(daemon, host, records):
    [change] = [it for it in records[1] if it["token"]["operation"] == "POST /api/pins"]
    now = await host.preview(*change["call"])
    assert [now.before, now.basis] == change["card"]
