"""The pure machine, against its table and against any order of inputs."""

from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from cognix._timeline import turn as machine
from cognix._timeline.turn import Close, Phase, Run, SignIn, Turn, step
from cognix._timeline.view import public_state
from cognix.plugin import Ended
from tests.support.specs import rows

START = datetime(2030, 1, 1, tzinfo=UTC)
LATER = START + timedelta(minutes=5)
ONE, TWO = frozenset("a"), frozenset("ab")


def turn_in(phase, **fields):
    return Turn(id="t", started_at=START, phase=phase, **fields)


STATES = {
    "idle": None,
    "working": turn_in(Phase.WORKING),
    "working, a result is untold": turn_in(Phase.WORKING, untold=ONE),
    "working, a sign-in is wanted": turn_in(Phase.WORKING, sign_in=SignIn("here")),
    "asking": turn_in(Phase.ASKING, cards=ONE),
    "asking, with more cards": turn_in(Phase.ASKING, cards=TWO),
    "parked": turn_in(Phase.PARKED, cards=ONE),
    "parked, with more cards": turn_in(Phase.PARKED, cards=TWO),
    "signing_in": turn_in(Phase.SIGNING_IN, sign_in=SignIn("here")),
    "signing_in, to the brain": turn_in(Phase.SIGNING_IN, sign_in=SignIn("here", brain="b")),
    "stopping": turn_in(Phase.STOPPING),
}
INPUTS = {
    "Begin": machine.Begin("t"),
    "Stop": machine.Stop("t"),
    "CardRaised": machine.CardRaised("t", "a"),
    "CardSettled": machine.CardSettled("t", "a"),
    "CardTold": machine.CardTold("t", "a"),
    "SignInNeeded": machine.SignInNeeded("t", SignIn("here")),
    "SignInEnded fixed": machine.SignInEnded("t"),
    "SignInEnded cancelled": machine.SignInEnded("t", cancelled=True),
    "Restarted": machine.Restarted("t"),
    **{
        f"RunEnded {outcome}": machine.RunEnded("t", Ended(outcome))
        for outcome in ("completed", "interrupted", "limit", "logged_out", "failed")
    },
}


def describe(turn, effects):
    if effects and isinstance(effects[0], Close):
        assert effects[1:] == (machine.CancelCards(),)
        names = f"Close {effects[0].outcome}"
    else:
        names = ", ".join(type(effect).__name__ for effect in effects)
    return turn.phase.value if turn else "idle", names


def test_the_table_in_specs_is_the_machine():
    table = {
        (state, name): (after, effects)
        for state, inputs, after, effects in rows("turn.md", 4)
        for name in inputs.split(", ")
    }
    assert {type(happened) for happened in INPUTS.values()} == set(machine.Input.__args__)
    assert {turn.phase for turn in STATES.values() if turn} == set(Phase)
    assert all(state in STATES and name in INPUTS for state, name in table)

    for state, turn in STATES.items():
        plain = state.partition(",")[0]
        for name, happened in INPUTS.items():
            expected = table.get((state, name)) or table.get((plain, name)) or (plain, "")
            assert describe(*step(turn, happened, LATER)) == expected, (state, name)


def test_the_list_of_states_in_specs_is_what_surfaces_see():
    assert rows("turn.md", 3) == [
        [name, public_state(turn), "taken" if turn and turn.is_live else "dropped"]
        for name, turn in STATES.items()
        if "," not in name
    ]


@pytest.mark.invariant(5)
def test_an_input_for_another_turn_changes_nothing():
    for turn in filter(None, STATES.values()):
        for happened in INPUTS.values():
            assert step(turn, evolve(happened, turn="older"), LATER) == (turn, ())


@pytest.mark.invariant(4)
@given(st.lists(st.sampled_from(list(INPUTS.values())), max_size=40))
def test_a_turn_closes_once_and_never_has_two_runs(inputs):
    turn, running, opened, closed = None, False, 0, 0
    for happened in inputs:
        if isinstance(happened, machine.RunEnded | machine.Restarted):
            running = False
        before = turn
        turn, effects = step(turn, happened, LATER)
        opened += before is None and turn is not None
        closed += sum(isinstance(effect, Close) for effect in effects)
        if any(isinstance(effect, Run) for effect in effects):
            assert not running
            running = True

        assert opened - closed == (turn is not None)
        assert running == bool(turn and turn.phase not in (Phase.PARKED, Phase.SIGNING_IN))
        assert not (turn and turn.phase is Phase.PARKED and not turn.cards)
