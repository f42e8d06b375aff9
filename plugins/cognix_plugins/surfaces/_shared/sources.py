"""A reply's citations and sources, as the surfaces show them."""

import re

from cognix.plugin import Source

CITATION = re.compile(
    r"\[((?!\.)[^\[\]()#\s:]{1,300}\.(?:md|mdx|markdown|rst|txt|html?|pdf))"
    r"(?:#([^\[\]\n]{0,300}))?\]"
)
"""Gives the page, and any heading."""
_TOKEN = re.compile(rf"{CITATION.pattern}(?!\()|`+|~~~+|\n\n")
_UNFINISHED = re.compile(r"(?:\[[^\[\]\n]{0,601}\]?|`+|~+)\Z")
_WEB_ADDRESS = re.compile(r"https?://[^\s/?#]\S*", re.IGNORECASE)
_FENCE = 3


def place_of(source: Source) -> str:
    return " › ".join(filter(None, [source.path, source.heading]))


def address_of(source: Source) -> str | None:
    """The real page at its heading. The docs wrote it, so only a web address counts."""
    return source.url if _WEB_ADDRESS.fullmatch(source.url or "") else None


class Footnotes:
    """Puts a page's number in place of each citation outside code, in a text that may grow."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._code = ""
        """The backticks or tildes that opened the code that the text is in."""
        self._newline = ""
        """If the last piece ended with one, which may be half of a blank line."""

    def number(self, text: str) -> str:
        """Takes the next piece of the text, cut no later than `whole_length` says."""
        before, text = self._newline, self._newline + text
        self._newline = "\n" * text.endswith("\n")
        return _TOKEN.sub(self._replace, text).removeprefix(before)

    def mark(self, source: Source) -> str:
        """Such as "[1] ", or nothing for a source that the text does not cite."""
        marks = (f"[{n}] " for page, n in self._numbers.items() if _is_page(page, source))
        return "".join(marks)

    def without_source(self, sources: tuple[Source, ...]) -> list[str]:
        """Each number that no source explains, with the page that it stands for."""
        return [
            f"[{number}] {page}"
            for page, number in self._numbers.items()
            if not any(_is_page(page, source) for source in sources)
        ]

    def _replace(self, found: re.Match[str]) -> str:
        if page := found[1]:
            number = not self._code and self._numbers.setdefault(page, len(self._numbers) + 1)
            return f"[{number}]" if number else found[0]
        if found[0] == "\n\n":
            self._code = self._code if len(self._code) >= _FENCE else ""
        elif self._code in ("", found[0]):
            self._code = "" if self._code else found[0]
        return found[0]


def whole_length(text: str) -> int:
    """How much of a growing text cannot be the start of a citation, or of a mark of code."""
    return found.start() if (found := _UNFINISHED.search(text)) else len(text)


def _is_page(cited: str, source: Source) -> bool:
    return f"/{source.path}".endswith(f"/{cited}")
