import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from cognix._timeline import diffs
from cognix.plugin import Edit

LINES = st.lists(st.integers(1, 150).map(str), max_size=200)


def patched(old, diff):
    new, at = [], 0
    for line in diff.split("\n")[2:]:
        if header := re.fullmatch(r"@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@", line):
            start = int(header[1]) - (header[2] != ",0")
            new, at = new + old[at:start], start
            assert len(new) == int(header[3]) - (header[4] != ",0")
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[at:]


def diff_of(old, new):
    return diffs.unified([Edit("a.txt", "\n".join(old), "\n".join(new))])


@given(LINES, LINES, LINES, st.integers(0, 150))
def test_a_diff_turns_the_old_text_into_the_new(gone, come, shared, length):
    middle = [f"line {n}" for n in range(length)]
    old, new = [*shared, *gone, *middle, *come], [*shared, *come, *middle]

    assert patched(old, diff_of(old, new)) == new


def test_an_edit_of_every_other_line_shows_only_those():
    old = [f"line {n}" for n in range(5000)]
    new = [line + "!" * (n % 2) for n, line in enumerate(old)]

    lines = diff_of(old, new).split("\n")

    assert [line[1:] for line in lines[3:] if line[0] == "-"] == old[1::2]


def test_a_small_diff_is_the_usual_one():
    old = [f"line {n}" for n in range(30)]
    new = [*old[:3], "new", *old[3:20], *old[21:]]

    assert diff_of(old, new) == "\n".join(
        difflib.unified_diff(old, new, "a.txt", "a.txt", lineterm="")
    )


async def test_a_card_is_not_diffed_again_when_it_is_read(autojump_clock, rig, monkeypatch):
    await rig.park()
    monkeypatch.setattr(diffs, "_marked", None)

    assert rig.actions[0]["diff"].endswith("-sofa: null\n+sofa: 1")
