from datetime import UTC, datetime

import pytest
from attrs import evolve

from cognix._gate.drawing import Drawn, of_plan
from cognix._store.actions import Action, State
from cognix.plugin import Preview, Risk

DRAFT = Action(
    id="a_1",
    state=State.PENDING,
    risk=Risk.CONSEQUENTIAL,
    tool="job",
    arguments={},
    title="",
    turn="",
    principal="",
    created_at=datetime(2026, 1, 1, tzinfo=UTC),
)


def test_a_step_is_counted_by_what_it_sets_and_not_by_where():
    where = {"(path)": "repo site, index 109", "labels": ["ui"]}
    sides = where | {"state": "open"}, where | {"state": "closed"}

    drawn = Drawn(None, Preview(title="Edit an issue", readable=sides), "Edit an issue")

    assert drawn.sets == 'state → "closed"'


@pytest.mark.parametrize(
    ("notes", "said"),
    [
        (["Far.", "Far.", "New id. No links. Far."], "Every step: Far. Step 3: New id. No links."),
        (["Far.", "Far.", "", "Far."], "Steps 1, 2 and 4: Far."),
        (["Far."] * 6 + [""], "6 steps: Far."),
        (["Far."], "Far."),
        (
            ["A.", "B.", "C.", "D.", "E."],
            "Step 1: A. Step 2: B. Step 3: C. Step 4: D. More notes are on 1 step.",
        ),
    ],
)
def test_a_warning_is_said_once_with_its_steps(notes, said):
    drawn = [Drawn(evolve(DRAFT, note=it), Preview(title="Edit"), "Edit") for it in notes]

    assert of_plan(DRAFT, drawn).note == said
