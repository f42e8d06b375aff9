"""An event that stopped the feed would be replayed on each connection, and stop it for ever."""

import json
from types import SimpleNamespace

import attrs
import trio
from trio.testing import MockClock

from cognix.plugin import HostConfig
from cognix_plugins.hosts.picode import feed
from cognix_plugins.hosts.picode.address import Address
from tests.support.fuzzing import fuzz, mutated

DIALOG = {"id": "d1", "title": "Run it?", "message": "make"}
RESULT = {
    "sourceKind": "agent",
    "kind": "result",
    "state": "unread",
    "sourceId": "a1",
    "body": "Ok",
}
FLEET = [
    {"id": "a1", "name": "one", "mode": "managed", "running": True},
    {"id": "a2", "name": "two", "terminalId": "t2", "running": True, "terminal": {"state": "idle"}},
    {"id": "a3", "name": "last", "mode": "managed", "running": True, "lastStatus": "stopped"},
]
EVENTS = [
    {"type": "agent.updated", "data": {"id": "a1", "name": "first"}},
    {"type": "agent.state", "data": {"agentId": "a1", "waiting": True, "dialog": DIALOG}},
    {"type": "terminal.state", "data": {"termId": "t2", "state": "needs-you", "dialog": DIALOG}},
    {"type": "inbox.created", "data": RESULT},
    {"type": "inbox.updated", "data": RESULT},
    {"type": "inbox.created", "data": {"reason": "process exited", "sourceId": "a2"}},
    {"type": "task.failed", "agentId": "a2", "data": {"error": "Timed out"}},
    {"type": "agent.deleted", "data": {"id": "a9"}},
    {
        "type": "run.finished",
        "data": {"status": "failed", "id": "r1", "automationId": "nightly", "reason": "Broke"},
    },
]
LAST = {"id": 0, "type": "task.failed", "agentId": "a3", "data": {"error": "The last one"}}


def reports(tmp_path, events):
    found = []

    async def get(path, **query):
        return FLEET if path == "/api/agents" else []

    async def send_events(after, frames):
        frames.send_nowait(("hello", {"latest": 0, "bootId": "b1"}))
        for event in events:
            frames.send_nowait(("change", event))
        await trio.sleep_forever()

    async def publish(reports, cursor):
        found.extend(reports)
        json.dumps(cursor)

    async def follow():
        config = HostConfig(kind="picode", url="https://picode.invalid", token_file=tmp_path / "t")
        address = Address(config, tmp_path / "extension.json")
        with trio.move_on_after(10):
            await feed.follow(
                SimpleNamespace(address=address, get=get, events=send_events), None, publish
            )

    (tmp_path / "server.json").write_text("{}")
    trio.run(follow, clock=MockClock(autojump_threshold=0))
    return found


def test_the_events_are_understood(tmp_path):
    told = reports(tmp_path, [{"id": number, **it} for number, it in enumerate(EVENTS, 1)])

    assert [it.text for it in told if it.text] == [
        "first is waiting for you.",
        "two is waiting for you.",
        "two exited unexpectedly.",
        "A run of the automation nightly failed.",
        "one finished.",
    ]


@fuzz(100, mutated([{"id": 0, **it} for it in EVENTS], most=6))
def test_damaged_events_lose_none_of_those_that_follow(tmp_path, example):
    jumps = [
        it for it in example if isinstance(it, dict) and type(it.get("id")) is int and it["id"]
    ]
    told = reports(tmp_path, [*(it for it in example if it not in jumps), LAST])

    assert "The last one" in [it.detail for it in told]
    for report in told:
        texts = attrs.asdict(report, filter=lambda field, _: field.type is str)
        assert all(isinstance(text, str) for text in texts.values())
