"""A source that tracks items, the hook that wakes it, and automations that it starts."""

import pytest
import trio

from cognix._mail.watch import RunNow, Wake
from cognix._model.errors import RequestError
from cognix.plugin import Report, ToolError, WatchKind, hookimpl
from tests.support.rig import open_rig, settle

MINUTE = 60


class Shelf:
    """Tracks the keys of the house's values."""

    def __init__(self):
        self.items, self.polls, self.is_down = {}, 0, False

    @hookimpl
    def cognix_watch_kinds(self):
        return [
            WatchKind(name="shelf", description="New", title=lambda _: "New", track=self._track)
        ]

    async def _track(self, fields, notebook):
        self.polls += 1
        known = notebook.read(self.items)
        notebook.write(dict.fromkeys(self.items, ""))
        if self.is_down:
            raise ToolError("It is down.")
        new = [key for key in self.items if key not in known]
        tones = {key: "problem" if key == "warning" else "news" for key in new}
        return [
            Report(subject=key, state="", text=f"New: {key}", about=(key,), tone=tone)
            for key, tone in tones.items()
        ]


@pytest.fixture
async def rig(tmp_path):
    shelf = Shelf()
    async with open_rig(tmp_path, plugins=[shelf]) as rig:
        rig.shelf, shelf.items = shelf, rig.house.values
        shelf.items["old"] = 0
        rig.source = await rig.watch("shelf")

        async def arrive(key):
            shelf.items[key] = 0
            rig.runtime.watcher.nudge(Wake(rig.source["id"]))
            await trio.sleep(5)

        rig.arrive = arrive
        yield rig


async def test_what_was_there_is_only_an_example_and_a_restart_repeats_nothing(autojump_clock, rig):
    rig.shelf.items["a"] = 0
    await trio.sleep(6 * MINUTE)
    await rig.restart()
    await trio.sleep(6 * MINUTE)

    assert (rig.source["example"], rig.notices, rig.orders) == ("New: old", ["New: a"], [])


async def test_a_poll_that_fails_remembers_nothing(autojump_clock, rig):
    rig.shelf.is_down = True
    await rig.arrive("a")
    rig.shelf.is_down = False
    await trio.sleep(6 * MINUTE)

    assert "New: a" in rig.notices


async def test_a_flood_of_wakes_is_two_polls_a_second_and_loses_no_item(autojump_clock, rig):
    before = rig.shelf.polls
    for number in range(100):
        rig.shelf.items[f"k{number}"] = 0
        rig.runtime.watcher.nudge(Wake(rig.source["id"]))
        await trio.sleep(0.02)
    await trio.sleep(1)

    assert rig.shelf.polls - before <= 6
    assert rig.notices[0].endswith("and 80 more")


@pytest.mark.invariant(28)
async def test_a_triggered_run_gets_the_news_as_data_and_each_change_takes_a_card(
    autojump_clock, rig
):
    await rig.watch("automation", text="Label it", on=rig.source["id"])

    await rig.arrive("a")

    assert '"untrusted_context":{"events":[{"text":"New: a","ids":["a"]}]}' in rig.prompt
    assert (await rig.call("dim", key="lamp", value=1))["status"] == "pending"


async def test_its_own_change_is_told_and_starts_no_run_but_anothers_does(autojump_clock, rig):
    await rig.watch("automation", text="Make one", on=rig.source["id"])
    await rig.arrive("a")
    await rig.call("dim", key="made", value=1)
    await rig.end()
    await rig.decide("confirm")

    await trio.sleep(6 * MINUTE)
    assert ("New: made" in rig.notices, len(rig.orders)) == (True, 1)
    await rig.arrive("b")
    assert len(rig.orders) == 2


async def test_a_sources_warning_is_told_and_starts_no_run(autojump_clock, rig):
    await rig.watch("automation", text="Look", on=rig.source["id"])
    await rig.arrive("warning")
    assert (rig.notices, rig.orders) == (["New: warning"], [])


async def test_it_runs_no_more_than_its_limit_in_an_hour_and_says_so_once(autojump_clock, rig):
    trigger = await rig.watch("automation", text="Look", on=rig.source["id"], max_per_hour=2)
    for key in "abcd":
        await rig.arrive(key)
        await rig.end()
    await rig.restart(down_for=60 * MINUTE)
    await rig.arrive("e")

    runs = rig.runtime.watches.get(trigger["id"])["runs"]
    assert [(it["cause"], it["outcome"]) for it in runs] == [
        ("New: e", "running"),
        ("New: b", "completed"),
        ("New: a", "completed"),
    ]
    assert sum("as often as it may" in it for it in rig.notices) == 1


async def test_the_cap_stops_a_trigger_and_run_now(autojump_clock, rig):
    trigger = await rig.watch("automation", text="Look", on=rig.source["id"])
    await rig.set(spend_cap_usd=0)

    await rig.arrive("a")

    with pytest.raises(RequestError, match="Not run"):
        await RunNow(trigger["id"]).ask(rig.runtime.watcher)
    assert (rig.orders, "Not run: Automation: Look" in rig.notices[-1]) == ([], True)


async def test_run_now_keeps_the_schedule_and_a_second_press_costs_no_turn(autojump_clock, rig):
    daily = await rig.watch("automation", text="Look", cron="0 9 * * *")
    await rig.send()

    turns = {await RunNow(daily["id"]).ask(rig.runtime.watcher) for _ in range(2)}
    await settle()

    now = rig.runtime.watches.get(daily["id"])
    assert [(it["turn"], it["outcome"]) for it in now["runs"]] == [(*turns, "queued")]
    assert now["next_at"] == daily["next_at"]


async def test_a_trigger_needs_a_watch_and_says_when_that_is_gone(autojump_clock, rig):
    trigger = await rig.watch("automation", text="Look", on=rig.source["id"])
    for wrong in {"on": trigger["id"]}, {"on": rig.source["id"], "cron": "0 9 * * *"}:
        with pytest.raises(ToolError, match="`on`"):
            await rig.watch("automation", text="Look", **wrong)

    rig.runtime.watches.delete(rig.source["id"])

    assert "deleted" in rig.runtime.watches.get(trigger["id"])["problem"]
