"""A plan excuses what its own steps moved, and nothing else."""

import pytest

from cognix._gate.own_writes import OwnWrites
from cognix.plugin import Preview


def issue(number, closed=0, **fields):
    return {"id": number, "state": "open", "milestone": {"id": 9, "closed": closed}, **fields}


@pytest.fixture
def own():
    """Issues 1 and 2 were closed, which their milestone counts."""
    own = OwnWrites()
    own.learn(issue(1), issue(1, 1, state="closed"))
    own.learn(issue(2, 1), issue(2, 2, state="closed"))
    return own


@pytest.mark.parametrize(
    ("then", "now", "is_ours"),
    [
        (issue(3), issue(3, 2), True),
        (issue(1), issue(1, 2, state="closed"), True),
        (issue(3), issue(3, 3), False),
        (issue(3), issue(3, 2, state="closed"), False),
        (issue(1), issue(1, 2, state="closed", title="Theirs"), False),
        (issue(3), issue(3, milestone={"id": 8, "closed": 2}), False),
        (issue(3), issue(3, 2) | {"/comments": ["new"]}, False),
        ({"/issues/1": issue(1)}, {"/issues/1": issue(1, 2, state="closed")}, True),
    ],
)
def test_a_move_is_excused_only_if_a_step_was_seen_to_make_it(own, then, now, is_ours):
    assert own.explain(Preview(title="", subject=then), Preview(title="", subject=now)) is is_ours


def test_another_server_is_never_excused(own):
    then, now = (Preview(title="", subject=issue(3, n), basis=n) for n in (0, 2))

    assert not own.explain(then, now)
