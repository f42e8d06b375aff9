"""An `items` watch's `where`, such as `state=closed and labels.name=bug|urgent`. No I/O."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence

from attrs import frozen

from cognix.plugin import Json, ToolError, split_words

EXAMPLE = "state=open and labels.name=bug|urgent"

_VERBS = {"=": "is", "!=": "is not", "~": "contains", ">": "is above", "<": "is below"}
_TEST = re.compile(
    r'\s*([\w$@.-]+)\s*(!=|[=~><])\s*(?:"([^"]*)"|([^"=<>&\s][^"=<>&]*?))\s*(?:\sand\s(?=\s*\S)|$)',
    re.IGNORECASE,
)


@frozen
class Test:
    """Whether a field, or any one in a list on the way to it, is one of some values."""

    steps: Sequence[str]
    sign: str
    values: Sequence[str]

    def holds(self, item: Json) -> bool:
        found = [_text(it) for it in reach(item, self.steps)] or ["null"]
        fits = any(self._fits(it, wanted.casefold()) for it in found for wanted in self.values)
        return fits != (self.sign == "!=")

    def _fits(self, found: str, wanted: str) -> bool:
        if self.sign == "~":
            return wanted in found and found != "null"
        one, other = _number(found), _number(wanted)
        if one is None or other is None:
            return found == wanted and self.sign in ("=", "!=")
        return {">": one > other, "<": one < other}.get(self.sign, one == other)

    def __str__(self) -> str:
        field = " ".join(split_words(" ".join(self.steps)))
        return f"{field} {_VERBS[self.sign]} {' or '.join(self.values)}"


def parse(where: str) -> list[Test]:
    """All of these must hold."""
    tests, position = [], 0
    while where[position:].strip():
        if not (match := _TEST.match(where, position)):
            raise ToolError(
                f"`where` must be like `{EXAMPLE}`, with {', '.join(_VERBS)} as its signs. "
                'Put a value that holds a sign or "and" in double quotes.'
            )
        name, sign, quoted, bare = match.groups()
        values = [it.strip() for it in bare.split("|")] if bare else [quoted]
        if sign in ("<", ">") and None in map(_number, values):
            raise ToolError(f"In `where`, {sign} takes a number.")
        tests.append(Test(name.split("."), sign, values))
        position = match.end()
    return tests


def matches(where: str, items: Sequence[Json]) -> list[bool]:
    tests = parse(where)
    return [all(test.holds(item) for test in tests) for item in items]


def reach(value: Json, steps: Sequence[str]) -> Iterator[Json]:
    """Each value at the end of these fields, through any lists on the way."""
    if isinstance(value, list):
        for item in value:
            yield from reach(item, steps)
    elif not steps:
        yield value
    elif isinstance(value, dict) and steps[0] in value:
        yield from reach(value[steps[0]], steps[1:])


def _text(value: Json) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).casefold()


def _number(text: str) -> float | None:
    if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:e[-+][0-9]+)?", text):
        with contextlib.suppress(ValueError):
            return int(text)
        return float(text)
    return None
