"""The part of a file that an include asks for."""

import re

from ..text import Unusable
from .syntax import Include

_MARKER = re.compile(
    r"^.{0,80}(?:\bANCHOR(?:_END)?: *\S|-8<-+ *\[(?:start|end):|#(?:end)?region\b).*\n?", re.M
)


def part_of(text: str, include: Include) -> str:
    """Raises `Unusable` if the file has no such part."""
    if include.region:
        text = _region(text, include.region)
    whole_lines = bool(include.is_code)
    if mark := include.after or include.start_at:
        at = _find(text, mark)
        if include.start_at:
            text = text[text.rfind("\n", 0, at) + 1 :]
        else:
            text = text[at:].partition("\n" if whole_lines else mark)[2]
    if mark := include.before or include.end_at:
        at = _find(text, mark)
        if include.end_at:
            text = text[:at] + text[at:].partition("\n")[0]
        else:
            text = text[: text.rfind("\n", 0, at) + 1 if whole_lines else at]
    if include.lines:
        text = _lines(text, include.lines)
    return _MARKER.sub("", text)


def _find(text: str, mark: str) -> int:
    if (at := text.find(mark)) < 0:
        raise Unusable("has no such part")
    return at


def _region(text: str, name: str) -> str:
    word = rf"{re.escape(name)}(?![\w-])"
    start = re.search(rf"(?:ANCHOR: *|\[start: *|#\s?region +){word}.*\n", text)
    if start:
        rest = text[start.end() :]
        end = re.search(rf"(?:ANCHOR_END: *|\[end: *|#\s?endregion +){word}", rest)
        end = end or re.search(r"#\s?endregion\b", rest)
        return rest[: rest.rfind("\n", 0, end.start()) + 1] if end else rest
    for step in name.split("."):
        block = r"(?:\n(?:\1[ \t)].*|(?=\n)))*"
        found = re.search(rf"(?m)^( *)(?:class|def|async def) {re.escape(step)}\b.*{block}", text)
        if not found:
            raise Unusable("has no such part")
        text = found[0]
    return text


def _lines(text: str, ranges: str) -> str:
    lines = text.split("\n")
    wanted: set[int] = set()
    for span in ranges.replace(" ", "").split(",")[:50]:
        if found := re.fullmatch(r"(\d{0,9})(-?)(\d{0,9})", span):
            first = max(int(found[1] or 1), 1)
            last = int(found[3] or len(lines)) if found[2] else first
            wanted.update(range(first - 1, min(last, len(lines))))
    return "\n".join(lines[number] for number in sorted(wanted))
