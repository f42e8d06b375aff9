"""The diff on a card. It is made once, when the card is drawn, in a time that follows its size."""

import bisect
import difflib
import json
from collections import Counter
from collections.abc import Iterator, Sequence

from cognix._model.json_values import dumps
from cognix.plugin import Edit, Json, off_the_loop, visible

_CONTEXT_LINES = 3
_MOST_PAIRS = 10_000
"""Of lines in a stretch that `difflib` is given. Its time can grow with the cube of the length."""
_SHORT_LIST_CHARACTERS = 60
_WHOLE_LINES = 2000
"""Past this, a diff has only the changes, and a deletion only the start of the thing."""
_SUBJECT_CHARACTERS = 160
_SUBJECT_FIELDS = 40
_FIELDS_BESIDE_A_CHANGE = 10
_FIELDS_BESIDE_AN_EDIT = 6


async def of_edits(edits: Sequence[Edit]) -> str:
    """A unified diff of each file."""
    size = sum(len(edit.before) + len(edit.after) for edit in edits)
    return await off_the_loop(size, unified, edits)


def unified(edits: Sequence[Edit]) -> str:
    return "\n".join(
        line
        for edit in edits
        for line in _hunks(_file_lines(edit.before), _file_lines(edit.after), unbroken(edit.path))
    )


def changed_lines(diff: str) -> str:
    """A unified diff without the lines that stay as they are."""
    return "\n".join(line for line in diff.split("\n") if not line.startswith(" "))


def of_values(before: Json, after: Json, subject: Json = None) -> str:
    """The thing that is acted on, as unchanged lines, and then all of the change."""
    old, new = _lines(before), _lines(after)
    if after is None and len(old) > _WHOLE_LINES:
        old[_WHOLE_LINES:] = [f"… and {len(old) - _WHOLE_LINES:,} more lines"]
    shown = list(_sketch(subject, before, _room(old, new)))
    if old == new and not (shown or old):
        return ""
    whole = min(len(old), len(new)) <= _WHOLE_LINES
    return "\n".join(_hunks([*shown, *old], [*shown, *new], "before", "after", whole=whole))


def _room(old: list[str], new: list[str]) -> int:
    """How many of the subject's fields stand beside a change."""
    if old == new:
        return _SUBJECT_FIELDS
    return _FIELDS_BESIDE_A_CHANGE if set(old) < set(new) else _FIELDS_BESIDE_AN_EDIT


def unbroken(text: str) -> str:
    return visible(text).replace("\n", "<U+000A>")


def _file_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _hunks(
    old: list[str], new: list[str], name: str, new_name: str = "", *, whole: bool = False
) -> Iterator[str]:
    lines = list(_marked(old, new))
    changed = [index for index, line in enumerate(lines) if line[0] != " "]
    spans = [[0, len(lines)]] if whole else []
    for index in () if whole else changed:
        if spans and index - _CONTEXT_LINES <= spans[-1][1]:
            spans[-1][1] = index + _CONTEXT_LINES + 1
        else:
            spans.append([max(index - _CONTEXT_LINES, 0), index + _CONTEXT_LINES + 1])
    if spans:
        yield from (f"--- {name}", f"+++ {new_name or name}")
    passed, done = Counter[str](), 0
    for start, end in spans:
        passed.update(line[0] for line in lines[done:start])
        held, done = Counter(line[0] for line in lines[start:end]), start
        ranges = (_range(passed[" "] + passed[mark], held[" "] + held[mark]) for mark in "-+")
        yield "@@ -{} +{} @@".format(*ranges)
        yield from lines[start:end]


def _range(skipped: int, length: int) -> str:
    return str(skipped + 1) if length == 1 else f"{skipped + bool(length)},{length}"


def _marked(old: list[str], new: list[str]) -> Iterator[str]:
    """Every line, behind a space, a minus or a plus."""
    old_at = new_at = 0
    for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        yield from _stretch(old[old_at:old_end], new[new_at:new_end])
        yield from (f" {line}" for line in old[old_end : old_end + 1])
        old_at, new_at = old_end + 1, new_end + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of the most lines that stand once on each side, and in the same order."""
    if len(old) * len(new) <= _MOST_PAIRS:
        return []
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []
    pairs = []
    for old_at, line in enumerate(old):
        if (new_at := places.get(line)) is not None:
            rank = bisect.bisect(ends, new_at)
            ends[rank : rank + 1] = [new_at]
            pairs.append((rank, old_at, new_at))
    found: list[tuple[int, int]] = []
    for rank, old_at, new_at in reversed(pairs):
        if rank == len(ends) - len(found) - 1:
            found.append((old_at, new_at))
    return found[::-1]


def _stretch(old: list[str], new: list[str]) -> Iterator[str]:
    """A long stretch with no anchor keeps only its common ends, and is shown as replaced."""
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(gone), 0, len(come))]
    if 1 < len(gone) * len(come) <= _MOST_PAIRS:
        steps = difflib.SequenceMatcher(None, gone, come).get_opcodes()
    yield from (f" {line}" for line in old[:head])
    for step, start, end, new_start, new_end in steps:
        if step == "equal":
            yield from (f" {line}" for line in gone[start:end])
        else:
            yield from (f"-{line}" for line in gone[start:end])
            yield from (f"+{line}" for line in come[new_start:new_end])
    yield from (f" {line}" for line in old[len(old) - tail :])


def common_start(old: list[str], new: list[str]) -> int:
    unequal = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(unequal, min(len(old), len(new)))


def _sketch(subject: Json, before: Json, most: int) -> Iterator[str]:
    """A line for each field that says something and that the change does not show by itself.

    A key that is a path stands for another thing, or for a list under this one.
    """
    if not isinstance(subject, dict):
        yield from () if subject in (None, before) else [_cut(subject)]
        return
    shown = before if isinstance(before, dict) else {}
    said = [name for name, value in subject.items() if name not in shown and _says(value)]
    names = [name for name in said if not name.startswith("/")]
    kept = set(sorted(names, key=lambda name: _dullness(subject[name]))[:most])
    yield from (f"{_name(name)}: {_cut(subject[name])}" for name in names if name in kept)
    if more := len(names) - len(kept):
        yield f"… and {more} more of its fields"
    for path in (name for name in said if name.startswith("/")):
        if isinstance(other := subject[path], list):
            yield f"{unbroken(path)} lists {len(other):,}: {_cut(other)}"
        else:
            yield f"{unbroken(path)}:"
            yield from (f"  {line}" for line in _sketch(other, None, _FIELDS_BESIDE_A_CHANGE))


def _says(value: Json) -> bool:
    return value not in (None, "", [], {})


def _dullness(value: Json) -> int:
    """Small records come first; then plain values, flags, whatever is long, and addresses."""
    if isinstance(value, str) and "://" in value:
        return 4
    if len(dumps(value)) > _SUBJECT_CHARACTERS:
        return 3
    if isinstance(value, bool) or not value:
        return 2
    return 0 if isinstance(value, dict | list) else 1


def _cut(value: Json) -> str:
    text = dumps(value)
    return unbroken(text if len(text) <= _SUBJECT_CHARACTERS else f"{text[:_SUBJECT_CHARACTERS]}…")


def _lines(value: Json) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str):
        return visible(value).split("\n")
    if not (isinstance(value, dict) and value):
        return visible(json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)).split("\n")
    lines = []
    for key, item in sorted(value.items()):
        name = _name(key)
        if isinstance(item, str) and "\n" in item:  # line by line, so that a change stands out
            lines += [f"{name}:", *(f"  | {line}" for line in _lines(item))]
        elif isinstance(item, dict | list) and item and not _is_short_list(item):
            lines += [f"{name}:", *(f"  {line}" for line in _lines(item))]
        else:
            lines.append(f"{name}: {unbroken(dumps(item))}")
    return lines


def _name(key: str) -> str:
    return unbroken(key if key.isidentifier() else dumps(key))


def _is_short_list(value: Json) -> bool:
    return isinstance(value, list) and len(dumps(value)) <= _SHORT_LIST_CHARACTERS
