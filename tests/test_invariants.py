import re
from pathlib import Path

from tests.support.specs import SPECS


def test_every_invariant_is_named_by_a_test_and_every_name_is_an_invariant():
    listed = re.findall(r"^(\d+)\. ", (SPECS / "invariants.md").read_text(), re.MULTILINE)
    sources = "".join(path.read_text() for path in Path(__file__).parent.rglob("test_*.py"))
    marks = re.findall(r"^\s*@pytest\.mark\.invariant\((.+)\)", sources, re.MULTILINE)

    assert listed == [str(number) for number in range(1, len(listed) + 1)]
    assert {number for mark in marks for number in mark.split(", ")} == set(listed)
