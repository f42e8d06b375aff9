import pytest
from attrs import evolve

from cognix._brains.probe.verdict import REQUIRED, Observed, Verdict, judge

LOCKED = Observed(canaries=[(name, False) for name in REQUIRED], called_our_tool=True)
CONTROL = Observed(canaries=[(name, True) for name in REQUIRED], native_tools=["Bash"])


def test_a_quiet_locked_run_beside_a_loud_control_is_proof():
    assert judge("no-native-tools", LOCKED, CONTROL) == Verdict("proved")
    assert judge("asks-first", evolve(LOCKED, native_tools=["Bash"]), CONTROL) == Verdict("proved")


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        ({"canaries": [("hook", True)], "trouble": "It died."}, "`hook` got through"),
        ({"native_tools": ["FutureTool"]}, "still offers FutureTool"),
        ({"rewritten": ["~/config"]}, "changed the owner's ~/config"),
    ],
)
def test_anything_that_gets_through_is_open_whatever_the_control_did(seen, words):
    verdict = judge("no-native-tools", evolve(LOCKED, **seen), Observed())

    assert verdict.result == "open"
    assert words in verdict.findings[0]


@pytest.mark.invariant(20)
@pytest.mark.parametrize(
    ("locked", "control", "words"),
    [
        ({}, {"canaries": [*CONTROL.canaries, ("run", False)]}, "`run` did not trip"),
        ({}, {"trouble": "It died."}, "the control failed"),
        ({"trouble": "It died."}, {}, "the locked run failed"),
        ({"called_our_tool": False}, {}, "never reached"),
        ({"canaries": LOCKED.canaries[:3]}, {}, "nothing tried to `fetch`"),
    ],
)
def test_a_doubt_is_inconclusive_and_never_proved(locked, control, words):
    verdict = judge("no-native-tools", evolve(LOCKED, **locked), evolve(CONTROL, **control))

    assert verdict.result == "inconclusive"
    assert words in verdict.findings[0]
