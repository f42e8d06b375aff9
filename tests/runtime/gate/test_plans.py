"""A plan: one card for many exact calls, run in order, with one receipt and one Undo."""

import contextlib
import json

import pytest
import trio

from cognix._model.errors import RequestError
from cognix.plugin import Risk, Surface
from tests.support import jobs
from tests.support.jobs import setting
from tests.support.rig import open_rig, settle


@pytest.fixture
async def rig(tmp_path):
    async with open_rig(tmp_path, plugins=[jobs]) as rig:
        rig.principal.patience = 0
        rig.turn = await rig.send()
        yield rig


def states(rig, index=-1):
    return [step["state"] for step in rig.actions[index]["steps"]]


def before_each_change(rig, hook):
    """`hook` gets the number of changes so far."""

    @contextlib.asynccontextmanager
    async def around():
        await hook(rig.house.runs.total())
        yield

    rig.house.around = around


@pytest.mark.invariant(37)
async def test_changes_of_class_1_wait_on_one_card_and_leave_one_receipt_with_one_undo(rig):
    rig.house.values = {"a": 0, "seen": 7}
    answer = await rig.call("job", calls=[["peek", {"key": "seen"}], *setting("a", "b", "c")])

    [card] = rig.actions
    assert (answer["status"], answer["untrusted_script_value"]) == (
        "pending",
        [7, None, None, None],
    )
    assert (card["class"], card["buttons"]["confirm"], rig.house.runs) == (2, "Confirm", {})
    assert [step["call"] for step in card["steps"]] == [
        {"tool": tool, "arguments": arguments} for tool, arguments in setting("a", "b", "c")
    ]
    assert all(step["diff"] in card["diff"] for step in card["steps"])
    assert "-a: 0\n+a: 1" in card["steps"][0]["diff"]

    assert (await rig.decide("confirm"))["state"] == "applied"
    assert list(rig.house.runs) == [("dim", "a"), ("dim", "b"), ("dim", "c")]
    assert sum(message["kind"] == "action" for message in rig.thread["messages"]) == 1

    await rig.restart()
    assert (await rig.decide("undo"))["verdict"] == "Undone"
    assert list(rig.house.runs)[3:] == [("undo", "c"), ("undo", "b"), ("undo", "a")]
    assert (rig.house.values["a"], rig.actions[0]["can_undo"]) == (0, False)


async def test_one_change_is_an_ordinary_action(rig):
    answer = await rig.call("job", calls=setting("a"))

    assert (answer["status"], rig.actions[0]["call"]["tool"]) == ("applied", "dim")


async def test_the_owner_leaves_steps_out_and_the_brain_hears_of_it(rig):
    await rig.call("job", calls=setting("a", "b", "c"))
    await rig.end()
    for skip in [3], [-1], [0, 1, 2]:
        with pytest.raises(RequestError, match=r"skip|every step"):
            await rig.decide("confirm", skip=skip)

    done = await rig.decide("confirm", skip=[1, 1])

    assert (done["verdict"], states(rig)) == (
        "Done, with 1 left out",
        ["applied", "skipped", "applied"],
    )
    assert rig.house.values == {"a": 1, "c": 1}
    assert "left out 1" in rig.prompt


async def test_a_surface_that_cannot_show_a_whole_card_cannot_confirm_a_plan(rig):
    await rig.call("job", calls=setting("a", "b"))

    with pytest.raises(RequestError, match="cannot be decided"):
        await rig.decide("confirm", surface=Surface(name="voice", confirms=Risk.REVERSIBLE))


@pytest.mark.invariant(15)
async def test_a_class_3_step_refuses_the_plan_even_if_the_script_goes_on(rig):
    calls = [*setting("a"), *setting("b", tool="demolish"), *setting("c")]

    assert (await rig.call("job", calls=calls))["status"] == "refused"
    assert ([it["state"] for it in rig.actions], rig.house.runs) == (["refused"], {})


async def test_a_script_calls_only_the_tools_that_its_tool_names(rig):
    answer = await rig.call("job", calls=[["settings_set", {"changes": {"language": "fr"}}]])

    assert (answer, rig.actions) == ({"untrusted_data": []}, [])


@pytest.mark.invariant(17)
async def test_if_one_step_is_stale_none_runs(rig):
    await rig.call("job", calls=setting("a", "b", "c"))
    rig.house.values["c"] = 5

    with pytest.raises(RequestError, match=r"Step 3 \(Set c\).*c went from null to 5"):
        await rig.decide("confirm")
    assert (states(rig), rig.house.runs) == (["cancelled", "cancelled", "stale"], {})


@pytest.mark.invariant(17)
async def test_it_stops_at_a_step_that_someone_changed_while_it_ran(rig):
    async def interfere(done):
        rig.house.values.setdefault("c", 1)  # to the very value that the plan writes elsewhere

    before_each_change(rig, interfere)
    await rig.call("job", calls=setting("a", "b", "c", "d"))
    await rig.end()

    stopped = await rig.decide("confirm")

    assert (stopped["state"], stopped["verdict"]) == ("stale", "Stopped after 2 of 4")
    assert states(rig) == ["applied", "applied", "stale", "cancelled"]
    assert "2 of its 4 steps are done" in rig.prompt
    assert (await rig.decide("undo"))["state"] == "undone"
    assert rig.house.values == {"a": None, "b": None, "c": 1}


async def test_its_own_writes_spoil_no_later_step(rig):
    await rig.call("job", calls=[*setting("a"), *setting("a", value=2), *setting("a", value=3)])

    assert (await rig.decide("confirm"))["state"] == "applied"
    assert (await rig.decide("undo"))["verdict"] == "Undone"
    assert rig.house.values == {"a": None}


@pytest.mark.invariant(14)
async def test_an_unknown_step_stops_it_and_what_ran_can_be_undone(rig):
    async def fail_once(done):
        if done == 1 and "b" not in rig.house.values:
            rig.house.values["b"] = "?"
            raise OSError("The line dropped")

    before_each_change(rig, fail_once)
    await rig.call("job", calls=setting("a", "b", "c"))

    assert (await rig.decide("confirm"))["verdict"] == "Outcome unknown, after 1 of 3"
    await rig.decide("undo")
    assert states(rig) == ["undone", "unknown", "cancelled"]


@pytest.mark.parametrize("how", ["the card's Stop", "the turn's Stop", "a restart"])
async def test_a_running_plan_shows_its_progress_and_stops(autojump_clock, rig, how):
    gate = trio.Event()

    async def hold_the_second(done):
        if done == 1:
            await gate.wait()

    before_each_change(rig, hold_the_second)
    await rig.call("job", calls=setting("a", "b", "c"))

    async def quietly(decision):
        with contextlib.suppress(RequestError):
            await rig.decide(decision)

    rig.nursery.start_soon(quietly, "confirm")
    await settle()
    running = rig.actions[0]
    assert (running["progress"], running["buttons"]) == ("1 of 3 done", {"stop": "Stop"})
    if how == "a restart":
        await rig.restart()
    elif how == "the turn's Stop":
        await rig.stop(rig.turn)
    else:
        rig.nursery.start_soon(quietly, "stop")
        await settle()
    gate.set()
    await trio.sleep(1)

    second = "unknown" if how == "a restart" else "applied"
    assert (states(rig), rig.actions[0]["can_undo"]) == (["applied", second, "cancelled"], True)
    assert "c" not in rig.house.values


@pytest.mark.invariant(17)
async def test_undo_names_what_it_could_not_take_back_and_can_be_tried_again(rig):
    await rig.call("job", calls=setting("a", "b", "c"))
    await rig.decide("confirm")
    rig.house.values["b"] = "theirs"

    partly = await rig.decide("undo")

    assert partly["verdict"] == "Undone in part, 2 of 3"
    assert partly["reason"] == "Not undone: Step 2 (Set b): It changed since."
    assert rig.house.values == {"a": None, "b": "theirs", "c": None}
    with pytest.raises(RequestError, match="Step 2"):
        await rig.decide("undo")
    rig.house.values["b"] = 1
    assert (await rig.decide("undo"))["verdict"] == "Undone"


async def test_the_same_plan_shares_its_card_and_stays_denied_with_the_owners_reason(rig):
    first = await rig.call("job", calls=setting("a", "b"))
    again = await rig.call("job", calls=[["peek", {"key": "a"}], *setting("a", "b")])
    await rig.decide("deny", reason=" Only the first, please. ")
    denied = await rig.call("job", calls=setting("a", "b"))

    assert first["action"] == again["action"] == denied["action"]
    assert (denied["status"], denied["owner_says"]) == ("denied", "Only the first, please.")
    assert (states(rig), rig.house.runs) == (["cancelled", "cancelled"], {})


@pytest.mark.parametrize("text", ["yes", "Yes, please!", "ok go ahead", "Sim, pode fazer", "👍"])
@pytest.mark.invariant(13)
async def test_a_typed_yes_leads_to_the_card_and_confirms_nothing(rig, text):
    await rig.call("job", calls=setting("a", "b"))
    await rig.end()

    await rig.send(text, enqueue=True)

    [card], note = rig.actions, rig.thread["messages"][-1]
    assert note["links"][0]["url"] == f"cognix:action/{card['id']}"
    assert (card["state"], rig.thread["queue"], rig.house.runs) == ("pending", [], {})


async def test_a_yes_that_says_more_is_a_message_like_any_other(rig):
    await rig.call("job", calls=setting("a", "b"))

    await rig.send("yes, but not b", enqueue=True)

    assert len(rig.thread["queue"]) == 1


@pytest.mark.invariant(19)
async def test_a_script_gets_a_read_redacted(rig):
    rig.house.values["a"] = {"password": "hunter2hunter2"}

    answer = await rig.call("job", calls=[["peek", {"key": "a"}]])

    assert "hunter2" not in json.dumps([answer, rig.thread])
    assert rig.reply(rig.turn)["steps"][0]["output"].startswith("a: done")


@pytest.mark.parametrize("decision", [{"decision": "deny"}, {"decision": "confirm", "skip": [1]}])
async def test_a_step_that_the_owner_turned_down_does_not_run_by_itself(rig, decision):
    await rig.call("job", calls=setting("a", "b"))
    await rig.decide(**decision)

    answer = await rig.call("job", calls=setting("b"))

    assert (answer["status"], "b" in rig.house.values) == ("pending", False)
