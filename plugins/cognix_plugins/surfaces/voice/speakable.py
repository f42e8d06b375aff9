"""Markdown to sentences that can be said aloud.

A reply is spoken while it grows, so a longer text must give the same first sentences. The source
is therefore cut first, by rules that never look ahead, and each piece is made plain on its own.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LONGEST = 300
"""The voice needs memory by the square of a sentence's length."""

_END = re.compile(
    r"""
      (?<!`)(`++).*?(?:(?<!`)\1(?!`)|$)         # nothing ends in code, closed yet or not,
    | \[[^\]]*+(?:\](?:\([^)]*+\)?)?)?          # or in a link,
    | ^\ *\d+\.                                 # or with what may be a list's number,
    | \b(?i:mr|mrs|ms|dr|dra|sr|sra|prof|vs|ex|e\.g|i\.e)\.  # or with an abbreviation
    | (?P<end>(?<![.!?…])[.!?…]++[*_~"'”’)]*+(?=\ )|[。！？])
    """,
    re.VERBOSE,
)
_ODD_SPACE = re.compile(r"[^\S\n]")
_WORDS = re.compile(r"[^\W_]+(?: [^\W_]+)?")
_UNSAID = re.compile(
    r"""
      (?<![\w+.-])(?:[a-z][\w+.-]*+://|www\.|mailto:)\S*[^\s.,;:!?)]  # an address
    | (?<![\w.-])[\w-]++(?:\.[\w-]++)*\.[a-z]{2,}/\S*[^\s.,;:!?)]     # one with no scheme
    | </?(?:a|b|br|code|details|div|em|i|img|kbd|p|span|strong|sub|summary|sup)\b[^<>]*+>
    | (?<![a-z0-9])[a-z0-9]{32,}                                      # a hash or a key
    | ^\[[ x]\]                                                       # a task's box
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MARKS = re.compile(r"[*_~`#\[\]<>\\^{}]")


def sentences(markdown: str, *, final: bool) -> list[str]:
    """The finished sentences, with no code, addresses or marks. `final` finishes the last."""
    source = re.sub(r"\r\n?", "\n", markdown.removeprefix("\ufeff"))
    source = _ODD_SPACE.sub(" ", source) + "\n" * final
    pieces = (piece for line, whole in _lines(source) for piece in _pieces(line, whole=whole))
    return [part for piece in pieces for part in textwrap.wrap(_plain(piece), _LONGEST)]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # By these rules a later line would change what an earlier one means.
    return MarkdownIt("commonmark", {"html": False}).disable(["lheading", "reference"])


def _lines(source: str) -> Iterator[tuple[str, bool]]:
    """Each line of prose without its block marks, and whether all of it has come."""
    ended = source.count("\n")
    # The parser strips a last space, and a heading's last #. The space shows a sentence's end.
    space = " " * source.rstrip("#").endswith(" ")
    for token in _parser().parse(source):
        if token.type == "inline" and token.map:
            for number, line in enumerate(token.content.split("\n"), token.map[0]):
                yield line + space, number < ended


def _pieces(line: str, *, whole: bool) -> Iterator[str]:
    start = 0
    for match in _END.finditer(line):
        if match["end"]:
            yield line[start : match.end()]
            start = match.end()
    if whole:
        yield line[start:]


def _plain(piece: str) -> str:
    """Code that is only a word or two, such as `off`, is part of the sentence and is said."""
    text = "".join(
        token.content
        for token in _parser().parseInline(piece.strip())[0].children or ()
        if token.type == "text" or (token.type == "code_inline" and _WORDS.fullmatch(token.content))
    )
    text = _MARKS.sub(" ", _UNSAID.sub(" ", text)).replace("|", ",")
    text = " ".join("".join(map(_audible, text)).split())
    text = re.sub(r" (?=[.,;:!?](?: |$))| ?\( ?\)", "", text).strip(" ,")
    return text if any(map(str.isalnum, text)) else ""


def _audible(character: str) -> str:
    """Drops emoji and control characters."""
    category = unicodedata.category(character)
    silent = category[0] == "C" or category in ("So", "Sk", "Me") or character == "\ufe0f"
    return "" if silent and character != "°" else character
