import contextlib
import json

import httpx2
import pytest
import trio

from cognix.plugin import ToolError
from cognix_plugins.hosts.picode import daemon as client
from cognix_plugins.hosts.picode import feed
from tests.plugins.watches.sources import Tracker
from tests.support.picode import REPLAY_LIMIT
from tests.support.picode_state import Rejected


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(feed, "SETTLE_SECONDS", 0.05)


class Engine:
    """Calls the feed as the watch engine does: again after each failure, from its last cursor."""

    def __init__(self, host, daemon):
        self.host, self.daemon = host.host, daemon
        self.cursor, self.reports, self.failures = None, [], []

    @property
    def told(self):
        return [(it.kind.removeprefix("agent."), it.name) for it in self.reports if it.text]

    @contextlib.asynccontextmanager
    async def following(self):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow)
            await self.settled()
            yield self
            await self.settled()
            nursery.cancel_scope.cancel()

    async def settled(self):
        """Wait until a list of the agents from after this moment has been taken in."""
        marker = self.daemon.add_agent("marker", running=True)["id"]
        await self.until(lambda: self.cursor and marker in self.cursor["states"])

    async def until(self, condition):
        with trio.fail_after(60):
            while not condition():  # noqa: ASYNC110 (the daemon is in another thread)
                await trio.sleep(0.01)

    async def _follow(self):
        while True:
            try:
                await self.host.feed(self.cursor, self._publish)
            except ToolError as error:
                self.failures.append(str(error))
                await trio.sleep(0.01)

    async def _publish(self, reports, cursor):
        self.reports += reports
        self.cursor = json.loads(json.dumps(cursor))


@pytest.fixture
def engine(host, daemon):
    return Engine(host, daemon)


@pytest.fixture
def agent(daemon):
    agent = daemon.add_agent("builder", running=True)
    daemon.report(agent, "working")
    return agent


@pytest.mark.parametrize("cli", ["pi", "claude-code"])
async def test_a_run_gives_one_waiting_and_one_finished(daemon, engine, cli):
    async with engine.following():
        agent = daemon.add_agent("builder", cli, running=True)
        for activity in "working", "waiting", "working":
            daemon.report(agent, activity)
        daemon.finish(agent, "Shipped it.")
    assert engine.told == [("waiting", "builder"), ("finished", "builder")]
    waiting, finished = (it for it in engine.reports if it.text)
    assert (waiting.tone, finished.tone, waiting.subject) == ("problem", "news", agent["id"])
    assert waiting.link.url == f"{daemon.url}/#/agent/{agent['id']}"
    if cli == "pi":
        assert (waiting.detail, finished.detail) == ("Run rm -rf build?", "Shipped it.")


async def test_a_crash_is_a_failure_that_stands_and_never_a_finish(daemon, engine, agent):
    async with engine.following():
        daemon.crash(agent)
    assert engine.told == [("failed", "builder")]
    assert engine.cursor["states"][agent["id"]] == "failed"


async def test_a_stop_is_no_news_and_a_removal_resolves_a_wait(daemon, engine, agent):
    asker = daemon.add_agent("asker", running=True)
    daemon.report(asker, "waiting")
    async with engine.following():
        daemon._halt(agent)
        del daemon.agents[asker["id"]]
    assert engine.told == [("waiting", "asker")]
    last = {it.name or it.subject: (it.state, it.kind) for it in engine.reports}
    assert (last["builder"], last[asker["id"]]) == (("stopped", ""), ("gone", ""))


async def test_a_failed_task_and_a_failed_automation_are_told(daemon, engine, agent):
    async with engine.following():
        daemon.emit("task.failed", {"taskId": "t", "error": "timed out"}, agent["id"])
        for status in "done", "failed":
            daemon.emit("run.finished", {"id": status, "automationId": "audit", "status": status})
    assert engine.told == [("failed", "builder"), ("failed", "audit")]


async def test_what_happened_before_the_first_connection_is_no_news(daemon, engine, agent):
    daemon.finish(agent)
    daemon.crash(daemon.add_agent("other", running=True))
    async with engine.following():
        pass
    assert engine.told == []


async def test_it_resumes_with_what_happened_meanwhile_and_only_once(daemon, engine, agent):
    quick, doomed = (daemon.add_agent(name, running=True) for name in ("quick", "doomed"))
    async with engine.following():
        pass
    daemon.report(agent, "waiting")
    daemon.report(quick, "working")
    daemon.finish(quick)
    daemon.crash(doomed)
    for _ in range(2):
        async with engine.following():
            pass
    assert sorted(engine.told) == [
        ("failed", "doomed"),
        ("finished", "quick"),
        ("waiting", "builder"),
    ]


async def test_a_silent_gap_is_noticed_at_the_next_id(daemon, engine, agent):
    async with engine.following():
        with daemon.losing_frames():
            daemon.crash(agent)
    assert (engine.told, engine.failures) == ([("failed", "builder")], [])


async def test_a_lost_last_frame_is_found_by_the_next_connection(
    daemon, engine, agent, monkeypatch
):
    monkeypatch.setattr(feed, "CONNECTION_SECONDS", 0.2)
    async with engine.following():
        with daemon.losing_frames():
            daemon.report(agent, "waiting")
        await engine.until(lambda: engine.told == [("waiting", "builder")])


async def test_ids_that_were_never_used_cost_one_connection(daemon, engine):
    async with engine.following():
        daemon.latest += 3
    assert sum(call.path == "/api/events" for call in daemon.calls) == 2


async def test_a_replay_that_is_cut_short_is_continued(daemon, engine, agent):
    async with engine.following():
        pass
    for _ in range(REPLAY_LIMIT):
        daemon.emit("pin.updated", {})
    daemon.crash(agent)
    async with engine.following():
        await engine.until(lambda: engine.told)
    assert engine.told == [("failed", "builder")]


@pytest.mark.parametrize("loss", ["reset", "restored from a backup"])
async def test_a_cursor_that_cannot_resume_falls_back_on_the_state(daemon, engine, agent, loss):
    async with engine.following():
        pass
    daemon.finish(agent)
    daemon.add_agent("filler", running=True)
    daemon.prune()
    if loss != "reset":
        daemon.log, daemon.latest = [], 0
    async with engine.following():
        daemon.crash(daemon.add_agent("later", running=True))
    assert engine.told == [("finished", "builder"), ("failed", "later")]


async def test_a_restart_cuts_off_a_managed_run_and_not_a_terminals(daemon, engine, agent):
    typist = daemon.add_agent("typist", "codex", running=True)
    daemon.report(typist, "working")
    async with engine.following():
        daemon.rotate_token()
        daemon.restart(new_port=True)
        await engine.until(lambda: engine.told)
        daemon.finish(typist)
    assert engine.told == [("failed", "builder"), ("finished", "typist")]


async def test_a_feed_with_no_heartbeat_fails_and_one_with_it_does_not(daemon, engine, monkeypatch):
    monkeypatch.setattr(client, "_SILENCE", httpx2.Timeout(60, read=0.5))
    async with engine.following():
        await engine.until(lambda: engine.failures)
    assert "it took too long" in engine.failures[0]

    daemon.heartbeat, engine.failures = 0.01, []
    async with engine.following():
        await trio.sleep(0.7)
    assert engine.failures == []


async def test_events_of_an_unknown_kind_or_shape_are_passed_over(daemon, engine, agent):
    async with engine.following():
        for kind in "agent.state", "terminal.state", "inbox.created", "run.finished", "new.kind":
            for data in None, [], {}, {"agentId": "nobody", "termId": None}:
                daemon.emit(kind, data)
    assert (engine.told, engine.failures) == ([], [])


async def test_the_spend_watch_trips_over_its_amount(daemon, host):
    spend, *_ = host.host.watch_kinds
    assert [it.text for it in await spend.poll({"usd": 5})] == [""]
    daemon.spend = 5.5
    [report] = await spend.poll({"usd": 5})
    assert (report.tone, report.text) == (
        "problem",
        "PiCode's agents have spent $5.50 today, over $5.00.",
    )
    assert daemon.calls[-1].query == {"range": "today"}


async def test_the_updates_watch_names_what_is_behind(daemon, host):
    _, updates, _ = host.host.watch_kinds
    assert [it for it in await updates.poll({}) if it.tone == "problem"] == []
    daemon.cli_updates = {"codex": "2.0.0"}
    daemon.package_updates = [{"source": "npm:roles", "current": "1.0", "latest": "1.1"}]
    assert [it.text for it in await updates.poll({}) if it.tone == "problem"] == [
        "PiCode can update to Codex 2.0.0.",
        "PiCode can update to npm:roles 1.1.",
    ]
    daemon.extra["GET /api/packages/updates"] = Rejected(400, "npm is offline")
    assert [it.subject for it in await updates.poll({}) if it.tone == "problem"] == ["codex"]


async def test_a_malformed_event_blocks_none_that_follow(daemon, engine, agent):
    async with engine.following():
        daemon.emit("agent.state", {"agentId": [], "waiting": True})
        daemon.emit("run.finished", {"status": "failed", "id": "r", "automationId": 4})
        daemon.emit("task.failed", {"error": None}, agent["id"])
    assert (engine.told, engine.failures) == ([("failed", "builder")], [])


async def test_a_list_of_the_daemon_is_watched_with_links_to_its_pages(daemon, host):
    watched = await Tracker(host.host, path="/api/inbox").add()
    item = daemon.file("fyi", "system", "note", "Disk is full")

    [report] = await watched.reports()

    assert report.text == "New item in inbox: “Disk is full”"
    assert report.link.url.endswith(f"/#/inbox/{item['id']}")
