from cognix._gate.drawing import Drawn
from cognix.plugin import Preview


def test_a_step_is_counted_by_what_it_sets_and_not_by_where():
    where = {"(path)": "repo site, index 109", "labels": ["ui"]}
    sides = where | {"state": "open"}, where | {"state": "closed"}

    drawn = Drawn(None, Preview(title="Edit an issue", readable=sides), "Edit an issue")

    assert drawn.sets == 'state → "closed"'
