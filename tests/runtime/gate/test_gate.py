"""The gate on the mock clock: classes, cards, Undo and switches."""

import contextlib
import json

import pytest
import trio

from cognix._gate.action import Input, step
from cognix._mail.gate import Decide
from cognix._model.errors import RequestError
from cognix._store import spend
from cognix._store.actions import State
from cognix.plugin import Risk, Surface, ToolError
from tests.support.rig import SCREEN, settle
from tests.support.specs import rows

KEY = "ghp_" + "Z9" * 18


def test_the_table_in_specs_is_the_machine():
    allowed = [
        [state or "new", happened.name, moved[0], ", ".join(effect.name for effect in moved[1])]
        for state in (None, *State)
        for happened in Input
        if (moved := step(state, happened))
    ]

    assert sorted(allowed) == sorted(rows("action.md", 4))


async def test_class_0_runs_as_a_quiet_step_and_is_marked_as_data(autojump_clock, rig):
    rig.house.values["lamp"] = "on"
    turn = await rig.send()

    assert await rig.call("peek", key="lamp") == {"untrusted_data": "on"}

    [step] = rig.reply(turn)["steps"]
    assert (step["label"], step["state"], rig.actions) == ("peek: lamp", "done", [])


async def test_class_1_runs_with_a_receipt_and_can_be_undone_once_after_a_restart(
    autojump_clock, rig
):
    rig.house.values["lamp"] = "off"
    await rig.send("Is the porch lamp on?")

    assert (await rig.call("dim", key="lamp", value="on"))["status"] == "applied"
    assert rig.said[-1] == ("note", "Done: Set lamp (by Cognix).")
    assert rig.actions[-1]["can_undo"]

    await rig.restart()
    undone = await rig.decide("undo")
    assert (undone["state"], undone["by"]) == ("undone", "by Cognix, undone by you on screen")
    with pytest.raises(RequestError, match="is undone"):
        await rig.decide("undo")
    assert (rig.house.values["lamp"], rig.house.runs["undo", "lamp"]) == ("off", 1)


@pytest.mark.parametrize("why", ["the owner prefers it", "there is no way back"])
async def test_class_1_gets_a_card_when(autojump_clock, rig, why):
    await rig.set(confirm_reversible=why == "the owner prefers it")
    rig.house.reversible = why != "there is no way back"

    await rig.park("dim", key="lamp", value="on")

    assert (rig.actions[-1]["class"], rig.house.values) == (1, {})


@pytest.mark.invariant(13)
async def test_class_2_is_held_and_answered_with_the_real_result_when_confirmed(
    autojump_clock, rig
):
    await rig.send()
    held = await rig.begin_call("order", key="sofa", value=2)
    [card] = rig.actions
    assert card["call"] == {"tool": "order", "arguments": {"key": "sofa", "value": 2}}
    assert card["diff"].splitlines()[-2:] == ["-sofa: null", "+sofa: 2"]
    with pytest.raises(RequestError, match="decide on a card") as busy:
        await rig.send()
    assert (busy.value.code, rig.house.values) == ("waiting_approval", {})

    await trio.sleep(20)
    confirmed = await rig.decide("confirm")

    assert confirmed["by"] == "by Cognix, confirmed by you on screen"
    assert (held.answer["status"], held.answer["untrusted_data"]) == ("applied", "set")
    assert (rig.thread["state"], rig.thread["started_at"][11:19]) == ("working", "12:00:20")
    await rig.end()
    assert (rig.thread["state"], len(rig.orders)) == ("idle", 1)


@pytest.mark.parametrize("meanwhile", ["nothing", "restart", "swap"])
@pytest.mark.parametrize(("decision", "state"), [("confirm", "applied"), ("deny", "denied")])
async def test_a_decision_after_the_cli_gave_up_resumes_the_brain(
    autojump_clock, rig, meanwhile, decision, state
):
    turn = await rig.park()
    await trio.sleep(555)
    if meanwhile == "restart":
        await rig.restart()
    elif meanwhile == "swap":
        await rig.set(brain="two")
    assert rig.thread["state"] == "waiting_approval"

    await rig.decide(decision)

    assert f'"status":"{state}"' in rig.prompt
    assert rig.orders[-1].brain.name == ("two" if meanwhile == "swap" else "one")
    assert rig.thread["started_at"][11:19] == "12:10:00"
    await rig.say("Done, it is ordered.")
    await rig.end()
    assert rig.reply(turn)["steps"][0]["summary"] == state
    assert rig.said[-1][1].startswith("Done: " if decision == "confirm" else "Denied, not run: ")


async def test_the_brain_hears_a_decision_made_between_pending_and_its_last_word(
    autojump_clock, rig
):
    await rig.send()
    await rig.call("order", key="sofa")
    await rig.decide("confirm")

    await rig.end()

    assert len(rig.orders) == 2
    assert '"status":"applied"' in rig.prompt


@pytest.mark.invariant(14)
async def test_a_call_that_timed_out_and_is_repeated_shares_its_card(autojump_clock, rig):
    await rig.send()
    (await rig.begin_call("order", key="sofa", value={"a": 1, "b": 2})).scope.cancel()
    (await rig.begin_call("order", value={"b": 2, "a": 1}, key="sofa")).scope.cancel()
    await rig.decide("confirm")

    repeat = await rig.call("order", key="sofa", value={"a": 1, "b": 2})

    assert (repeat["status"], len(rig.actions), rig.house.runs.total()) == ("applied", 1, 1)


async def test_a_result_that_nobody_was_waiting_for_is_told_in_another_run(autojump_clock, rig):
    await rig.send()
    (await rig.begin_call("order", key="sofa")).scope.cancel()
    await rig.decide("confirm")

    await rig.end()

    assert rig.orders[-1].results == {rig.actions[0]["id"]}


@pytest.mark.invariant(14)
async def test_twenty_simultaneous_confirmations_run_it_once(autojump_clock, rig):
    @contextlib.asynccontextmanager
    async def taking_a_second():
        await trio.sleep(1)
        yield

    rig.house.around = taking_a_second
    await rig.park()
    outcomes = []

    async def confirm():
        try:
            action = await Decide(rig.actions[0]["id"], "confirm", SCREEN).ask(rig.runtime.gate)
            outcomes.append(action.state)
        except RequestError as refusal:
            outcomes.append(refusal.code)

    async with trio.open_nursery() as nursery:
        for _ in range(20):
            nursery.start_soon(confirm)

    assert sorted(outcomes) == ["applied"] + ["conflict"] * 19
    assert rig.house.runs.total() == 1


@pytest.mark.invariant(13)
@pytest.mark.parametrize("how", ["waiting", "while down", "the machine slept"])
async def test_silence_means_no(autojump_clock, rig, how):
    await rig.park()

    if how == "waiting":
        await trio.sleep(1800)
    elif how == "while down":
        await rig.restart(down_for=1800)
    else:
        rig.skew += rig.now().replace(hour=23) - rig.now()

    with pytest.raises(RequestError, match="is expired"):
        await rig.decide("confirm")
    assert rig.house.values == {}
    assert '"status":"expired"' in rig.prompt


async def test_the_turn_waits_until_every_card_is_decided(autojump_clock, rig):
    await rig.send()
    await rig.call("order", key="sofa")
    await rig.call("order", key="rug")
    await rig.end()

    await rig.decide("confirm")
    assert (rig.thread["state"], list(rig.house.values)) == ("waiting_approval", ["rug"])
    await rig.decide("deny", rig.actions[0]["id"])
    assert len(rig.orders[-1].results) == 2


@pytest.mark.parametrize("brain", ["still running", "finished"])
async def test_stop_cancels_the_turns_cards(autojump_clock, rig, brain):
    turn = await rig.send()
    await rig.call("order", key="sofa")
    if brain == "finished":
        await rig.end()

    assert await rig.stop(turn)

    assert (rig.thread["state"], rig.actions[0]["state"]) == ("idle", "cancelled")
    with pytest.raises(RequestError, match="is cancelled"):
        await rig.decide("confirm")


@pytest.mark.invariant(11)
async def test_tools_run_only_in_a_live_turn(autojump_clock, rig):
    assert (await rig.call("dim", key="before"))["status"] == "error"
    rig.obeys_stop = False
    rig.nursery.start_soon(rig.stop, await rig.send())
    await settle()

    for tool in ("peek", "dim", "order"):
        assert "turn is over" in (await rig.call(tool, key="late"))["untrusted_reason"]
    assert (rig.house.values, rig.actions) == ({}, [])


@pytest.mark.invariant(15)
async def test_class_3_is_refused_and_cannot_be_confirmed(autojump_clock, rig):
    await rig.send()

    assert (await rig.call("demolish", key="house"))["status"] == "refused"

    with pytest.raises(RequestError, match="is refused"):
        await rig.decide("confirm")
    assert rig.house.values == {}
    assert rig.said[-1][1].startswith("Refused, not run: demolish: house")


@pytest.mark.parametrize("answer", [None, 4, -1, "0", False, 0.0])
async def test_a_call_with_no_proper_class_is_refused(autojump_clock, rig, answer):
    rig.house.risks["dim"] = answer
    await rig.send()

    assert (await rig.call("dim", key="lamp"))["status"] == "refused"


@pytest.mark.invariant(17)
@pytest.mark.parametrize("change", [{"values": {"sofa": "someone else's"}}, {"address": "there"}])
async def test_a_card_whose_target_changed_is_stale(autojump_clock, rig, change):
    await rig.park()
    vars(rig.house).update(change)

    with pytest.raises(RequestError, match="no longer what the card showed"):
        await rig.decide("confirm")

    assert (rig.actions[0]["state"], rig.house.runs.total()) == ("stale", 0)


@pytest.mark.invariant(17)
async def test_undo_does_not_overwrite_a_later_change(autojump_clock, rig):
    await rig.send()
    await rig.call("dim", key="lamp", value="on")
    rig.house.values["lamp"] = "blinking"

    with pytest.raises(RequestError, match="changed since"):
        await rig.decide("undo")

    assert (rig.actions[0]["state"], rig.house.values["lamp"]) == ("applied", "blinking")


@pytest.mark.parametrize(
    "change", [{"read_only": True}, {"enabled": False}, {"families": {"house": False}}, "class"]
)
async def test_class_and_switches_are_checked_again_at_execution(autojump_clock, rig, change):
    await rig.park()
    if change == "class":
        rig.house.risks["order"] = 3
    else:
        await rig.set(**change)

    with pytest.raises(RequestError, match="Not run"):
        await rig.decide("confirm")

    assert (rig.actions[0]["state"], rig.house.values) == ("refused", {})


async def test_read_only_still_reads_and_a_family_switch_does_not(autojump_clock, rig):
    await rig.set(read_only=True)
    await rig.send()
    assert (await rig.call("dim", key="lamp"))["status"] == "refused"
    assert await rig.call("peek", key="lamp") == {"untrusted_data": None}

    await rig.set(families={"house": False})
    assert (await rig.call("peek", key="lamp"))["status"] == "refused"


@pytest.mark.invariant(18)
async def test_a_decision_above_the_cap_runs_the_call_but_not_the_brain(autojump_clock, rig):
    turn = await rig.park()
    with rig.store.transaction() as tx:
        spend.add(tx, "one", usd=11)

    assert (await rig.decide("confirm"))["state"] == "applied"

    assert (len(rig.orders), rig.reply(turn)["outcome"]) == (1, "failed")
    assert "cap" in rig.reply(turn)["reason"]


async def test_a_surface_cannot_confirm_above_its_class_but_can_deny(autojump_clock, rig):
    voice = Surface(name="voice", confirms=Risk.REVERSIBLE)
    await rig.park()

    with pytest.raises(RequestError, match="cannot be decided from voice"):
        await rig.decide("confirm", surface=voice)

    assert (await rig.decide("deny", surface=voice))["state"] == "denied"


@pytest.mark.invariant(14)
async def test_a_timeout_is_outcome_unknown_and_a_repeat_needs_a_card(autojump_clock, rig):
    @contextlib.asynccontextmanager
    async def never_answering():
        yield
        await trio.sleep_forever()

    rig.house.around = never_answering
    await rig.send()

    assert (await rig.call("dim", key="lamp"))["status"] == "unknown"
    assert (await rig.call("dim", key="lamp"))["status"] == "pending"
    assert rig.house.runs.total() == 1


async def test_a_model_that_loops_on_one_change_soon_meets_a_card(autojump_clock, rig):
    await rig.send()

    statuses = [(await rig.call("dim", key="lamp"))["status"] for _ in range(5)]

    assert statuses == ["applied"] * 3 + ["pending"] * 2
    assert (await rig.call("dim", key="other"))["status"] == "applied"


async def test_a_tools_own_error_is_a_failure_that_the_brain_can_read(autojump_clock, rig):
    def refusing():
        raise ToolError("The lamp is unplugged.")

    rig.house.around = refusing
    await rig.send()

    answer = await rig.call("dim", key="lamp")

    assert (answer["status"], answer["untrusted_reason"]) == ("failed", "The lamp is unplugged.")


async def test_a_card_hides_nothing(autojump_clock, rig):
    await rig.park(key="a\u202eb\nDone", value="x\u200b\x1b[2J\U000e0041" + "y" * 50_000 + "end")

    [card] = rig.actions
    shown = json.dumps(card, ensure_ascii=False)

    assert not {"\u202e", "\u200b", "\U000e0041"} & set(shown)
    assert card["title"] == "Set a<U+202E>b<U+000A>Done"
    assert card["call"]["arguments"]["value"].startswith("x<U+200B><U+001B>[2J<U+E0041>y")
    assert card["diff"].endswith("y" * 50_000 + 'end"')
    await rig.decide("confirm")
    assert rig.house.values["a\u202eb\nDone"].startswith("x\u200b\x1b")


@pytest.mark.invariant(19)
async def test_secrets_are_redacted_from_results_cards_and_events(autojump_clock, rig):
    rig.house.values["wifi"] = {"password": "hunter2", "note": f"key {KEY}"}
    await rig.send()

    read = await rig.call("peek", key="wifi")
    typed = await rig.call("dim", key="new", value=KEY)
    await rig.call("dim", key="wifi", value="none")
    assert rig.actions[-1]["note"] == "This cannot be undone."
    await rig.decide("confirm")

    assert read["untrusted_data"] == {"password": "[redacted]", "note": "key [redacted]"}
    assert typed["status"] == "refused"
    assert not rig.actions[-1]["can_undo"]
    assert rig.said[-1][1].endswith("It cannot be undone.")
    assert b"hunter2" not in rig.everything_stored()
    assert KEY.encode() not in rig.everything_stored()


async def test_a_large_result_is_cut_and_says_so(autojump_clock, rig):
    rig.house.values["log"] = "line " * 100_000
    await rig.send()

    content = (await rig.call("peek", key="log"))["untrusted_data"]

    assert len(content["start"]) == 24_000
    assert "24000 of 500000" in content["truncated"]


async def test_a_call_with_a_card_takes_four_messages_and_saves_each_state_once(
    autojump_clock, rig, monkeypatch
):
    await rig.send()
    sent, post = [], rig.runtime.thread.post
    monkeypatch.setattr(rig.runtime.thread, "post", lambda it: (sent.append(it), post(it)))

    await rig.begin_call("order", key="sofa", value=1)
    await rig.decide("confirm")

    saved = rig.store.query("SELECT data FROM events WHERE type = 'message.step' ORDER BY id")
    assert [json.loads(data)["step"]["state"] for (data,) in saved] == [
        "running",
        "pending",
        "done",
    ]
    assert len(sent) == 4
