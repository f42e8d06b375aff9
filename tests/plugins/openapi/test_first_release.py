"""`first_release.jsonl` has what the first release's own code stored, and what each change left."""

import json
from pathlib import Path

import pytest

from cognix.plugin import Result

LINES = Path(__file__).with_name("first_release.jsonl").read_text().splitlines()


def contents(app):
    return sorted(json.dumps(it | {"id": 0}, sort_keys=True) for it in app.notes.values())


@pytest.mark.parametrize("line", LINES, ids=lambda line: json.loads(line)["call"][0])
async def test_its_card_is_still_fresh_and_its_token_goes_back(host, app, line):
    change, before = json.loads(line.replace("APP", app.url)), contents(app)
    now = await host.preview(*change["call"])
    assert [now.before, now.basis] == change["card"]

    app.notes = {it["id"]: it for it in change["left"]}
    assert contents(app) != before
    await host.undo(Result(None, undo=change["token"]))
    assert contents(app) == before
