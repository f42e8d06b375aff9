"""Summarize and Hand off, with the test as the brain."""

import pytest
import trio
from attrs import evolve

from cognix._driver import prompts
from cognix._mail.thread import BeginSummary
from cognix._model.errors import RequestError
from cognix._thread import summaries
from tests.runtime.context.sessions import measure
from tests.support.rig import settle


async def begin(rig, chore, *, native=False):
    brains = rig.runtime.brains.catalog.brains
    can = frozenset({"compact"} if native else ())
    brains["one"] = evolve(brains["one"], declared=evolve(brains["one"].declared, can=can))
    await rig.send("The old question")
    await rig.say("The old answer")
    await rig.end()
    measure(rig, 5000)
    await BeginSummary(chore).ask(rig.runtime.thread)
    await settle()


async def write(rig, summary):
    rig.orders[-1].said.append(summary)
    await rig.end()


def notes(rig, kind):
    return [message for message in rig.thread["messages"] if message["kind"] == kind]


async def test_each_way_out_says_why_it_cannot_run(autojump_clock, rig):
    view = rig.runtime.summaries.view()
    assert "no history" in view["summarize"]
    assert "nothing to hand off" in view["hand_off"]
    await rig.send()
    with pytest.raises(RequestError, match="Cognix is working"):
        await BeginSummary("hand_off").ask(rig.runtime.thread)
    await rig.end()
    measure(rig, 10)
    view = rig.runtime.summaries.view()
    assert (view["summarize"], view["hand_off"]) == (view["advice"], None)
    assert "will not help" in view["advice"]


@pytest.mark.invariant(34)
@pytest.mark.parametrize("after", [1000, 5000])
async def test_the_marker_appears_only_once_the_window_has_shrunk(autojump_clock, rig, after):
    await begin(rig, "summarize", native=True)
    assert (rig.orders[-1].compact, notes(rig, "compacted")) == (True, [])
    measure(rig, after)
    await rig.end()
    texts, error = (
        [m["text"] for m in notes(rig, "compacted")],
        rig.runtime.summaries.view()["error"],
    )
    if after == 1000:
        assert (texts, error) == (["Summarized: from 5,500 to 1,500 tokens."], None)
    else:
        assert (texts, "any smaller" in error["reason"]) == ([], True)


@pytest.mark.parametrize("chore", ["summarize", "hand_off"])
@pytest.mark.parametrize("how", ["timeout", "restart", "failure"])
async def test_it_never_sticks_and_a_message_sent_meanwhile_runs(autojump_clock, rig, chore, how):
    await begin(rig, chore)
    await rig.send("Meanwhile")
    await trio.sleep(119)
    assert (rig.runtime.summaries.view()["chore"], len(rig.thread["queue"])) == (chore, 1)
    if how == "timeout":
        await trio.sleep(2)
    elif how == "restart":
        await rig.restart()
    else:
        await rig.end("failed", "Boom.")
    view = rig.runtime.summaries.view()
    assert (view["chore"], view["error"]["chore"]) == (None, chore)
    assert [m["outcome"] for m in notes(rig, "handoff")] == ["failed"] * (chore == "hand_off")
    assert "The old answer" in rig.prompt
    assert rig.prompt.endswith("Meanwhile")


@pytest.mark.parametrize("chore", ["summarize", "hand_off"])
async def test_a_fresh_session_starts_from_the_summary_in_the_same_thread(
    autojump_clock, rig, chore
):
    await begin(rig, chore)
    assert "The old answer" in prompts.summary_request(rig.store, 0)
    session = rig.runtime.brains.saved("one")
    await write(rig, "[[cognix]] We chose blue.")
    assert rig.runtime.summaries.view()["usage"]["messages"] < 20
    await rig.send("Go on")
    assert (
        session.digest
        != rig.runtime.brains.plan(rig.runtime.brains.catalog.require("one")).digest()
    )
    assert "We chose blue.\\n\\nThe owner's last message: The old question" in rig.prompt
    assert "The old answer" not in rig.prompt
    assert ("assistant", "The old answer") in rig.said


async def test_each_hand_off_keeps_its_own_result_and_the_server_picks_the_file(
    autojump_clock, rig
):
    await begin(rig, "hand_off")
    await write(rig, " ")
    await begin(rig, "hand_off")
    await write(rig, "I opened a new session. " * summaries.SEED_CHARACTERS)
    empty, long = notes(rig, "handoff")
    assert (empty["outcome"], empty["reason"]) == ("failed", "The brain wrote no summary.")
    assert (long["outcome"], long["links"][0]["title"]) == ("completed", "Download the summary")
    assert rig.runtime.artifacts.all()[0]["url"] == long["links"][0]["url"]
    await rig.send("Go on")
    assert "I opened" not in rig.prompt
