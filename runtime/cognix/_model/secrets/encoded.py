"""Finds texts that are encoded inside a text, in base64 or as JSON, and writes them back."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..json_values import Json
from .patterns import Runs, pattern
from .spans import Span, replace

_RUNS = Runs("_+/-", least=14)
_NEXT_LINE = pattern(
    r"(?P<gap>(?:\r?\n|(?:\\r)?\\n)[ \t]*+)(?P<line>[\w+/-]++={0,2}|==?)(?![^\r\n\\\"'<])", re.ASCII
)
_STANDARD = str.maketrans("-_", "+/", "=")
_BINARY = pattern("[\0-\x08\x0e-\x1a\x1c-\x1f\x7f\udc80-\udcff]")
_SAMPLE = 64

_JSON_START = pattern(r'\{\s{0,60}"|\[\s{0,60}[\[{"]')
_JSON_LEAF = pattern(r'"(?:[^"\\]++|\\.)*+"|[\w.+-]++')
_DECODER = json.JSONDecoder()
_MOST_FAILURES = 20
"""A failure to parse takes time in proportion to the whole text, so their number is bounded."""


class Base64(NamedTuple):
    span: Span
    text: str
    encoding: str
    lines: list[str]
    line_break: str


def base64_texts(text: str) -> Iterator[Base64]:
    """Each run of base64, on one line or wrapped, that decodes to text."""
    done = 0
    for start, end in _RUNS.find(text):
        if start < done:
            continue
        if start and text.startswith(("\\n", "\\r"), start - 1):
            start += 1
        if not (encoding := _encoding(_decode(text[start : min(end, start + _SAMPLE)]))):
            continue
        done = end + text.startswith("=", end) + text.startswith("==", end)
        lines, line_break = [text[start:done]], ""
        while len(lines[-1]) == len(lines[0]) and not lines[-1].endswith("="):
            following = _NEXT_LINE.match(text, done)
            if not following or not _continues(lines[0], following["line"]):
                break
            lines.append(following["line"])
            done, line_break = following.end(), following["gap"]
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        decoded = _decode("".join(lines)).decode(encoding, errors)
        yield Base64((start, done), decoded, encoding, lines, line_break)


def may_begin_base64(run: str) -> bool:
    """Whether a run of base64's characters, however short, decodes to plain text so far."""
    if len(run) == 2:
        run += "A"  # They hold half of a second byte, which rules out most words of two letters.
    start = _decode(run[:_SAMPLE]).decode("utf-8", "surrogateescape")
    # Many short words decode to a letter and a line break.
    return start.isprintable() if len(run) < 4 else not _BINARY.search(start)


def in_base64(text: str, clean: Callable[[str], str]) -> str:
    """The text, after `clean` has been over what its base64 holds."""
    changes = [
        (found.span, _encode(cleaned, found))
        for found in base64_texts(text)
        if (cleaned := clean(found.text)) != found.text
    ]
    return replace(text, changes)


def in_json(text: str, clean: Callable[[Json], Json]) -> str:
    """The text, after `clean` has been over the JSON in it. Its spacing is kept."""
    changes, position, failures = [], 0, 0
    while failures < _MOST_FAILURES and (found := _JSON_START.search(text, position)):
        start = found.start()
        try:
            value, position = _DECODER.raw_decode(text, start)
            if (cleaned := clean(value)) != value:
                changes.append(((start, position), _rewrite(text[start:position], cleaned)))
        except (ValueError, RecursionError):
            position, failures = start + 1, failures + 1
    return replace(text, changes)


def _rewrite(source: str, cleaned: Json) -> str:
    written = json.dumps(cleaned, ensure_ascii=source.isascii() or "\\ud" in source.lower())
    leaves = _JSON_LEAF.findall(written)
    if len(leaves) != len(_JSON_LEAF.findall(source)):  # a name was there twice
        return written
    remaining = iter(leaves)

    def choose(old: re.Match[str]) -> str:
        new = next(remaining)
        return old[0] if new == old[0] or json.loads(new) == json.loads(old[0]) else str(new)

    return _JSON_LEAF.sub(choose, source)


def _continues(first: str, line: str) -> bool:
    """Whether a line is more of the same base64, rather than a word that follows it."""
    is_word = len(line) % 4 != 0 and line.isalpha() and line[1:].islower()
    return len(line) <= len(first) and not is_word


def _decode(run: str) -> bytes:
    digits = run.translate(_STANDARD)
    if len(digits) % 4 == 1:  # it was cut short
        digits = digits[:-1]
    return base64.b64decode(digits + "==")


def _encoding(sample: bytes) -> str | None:
    """The encoding in which these first bytes are text. A few stray bytes are allowed."""
    is_wide = sample.startswith(b"\xff\xfe") or not any(sample[1::2])
    encoding = "utf-16-le" if is_wide else "utf-8"
    start = sample.decode(encoding, "ignore" if is_wide else "surrogateescape")
    return encoding if len(_BINARY.findall(start)) * 8 <= len(start) else None


def _encode(cleaned: str, found: Base64) -> str:
    is_url_safe = any("-" in line or "_" in line for line in found.lines)
    encode = base64.urlsafe_b64encode if is_url_safe else base64.b64encode
    new = encode(cleaned.encode(found.encoding, "surrogateescape")).decode()
    width = len(found.lines[0])
    return found.line_break.join(new[start : start + width] for start in range(0, len(new), width))
