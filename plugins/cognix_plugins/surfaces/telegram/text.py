"""Text with its formatting beside it, and how to cut it into messages.

Nothing here is ever markup, so nothing needs escaping and no text can change how another looks.
"""

from collections.abc import Iterable, Iterator
from typing import Self

from attrs import evolve, frozen
from wcwidth import iter_graphemes

from cognix.plugin import JsonObject

MAX_UNITS = 4096
"""Of UTF-16, which is how Telegram counts offsets, and the stricter way to count a length."""
MAX_ENTITIES = 100

_UNBREAKABLE = {"code", "pre", "text_link"}


@frozen
class Span:
    """One of Telegram's entities, measured in code points."""

    kind: str
    start: int
    end: int
    url: str | None = None
    language: str | None = None


@frozen
class Text:
    plain: str = ""
    spans: tuple[Span, ...] = ()

    @classmethod
    def styled(cls, plain: str, *kinds: str) -> Self:
        return cls(plain, tuple(Span(kind, 0, len(plain)) for kind in kinds if plain))

    def __getitem__(self, part: slice) -> "Text":
        start, end, _ = part.indices(len(self.plain))
        spans = (
            evolve(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans
            if max(span.start, start) < min(span.end, end)
        )
        return Text(self.plain[start:end], tuple(spans))

    def entities(self) -> list[JsonObject]:
        return [
            {
                "type": span.kind,
                "offset": units(self.plain[: span.start]),
                "length": units(self.plain[span.start : span.end]),
                **({"url": span.url} if span.url else {}),
                **({"language": span.language} if span.language else {}),
            }
            for span in self.spans
        ]


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def join(separator: str, parts: Iterable[Text | str | None]) -> Text:
    """The parts that are not empty, with `separator` between them."""
    plain, spans = "", list[Span]()
    for part in parts:
        text = part if isinstance(part, Text) else Text(part or "")
        if text.plain:
            plain += separator if plain else ""
            at = len(plain)
            spans += (evolve(it, start=it.start + at, end=it.end + at) for it in text.spans)
            plain += text.plain
    return Text(plain, tuple(spans))


def split(text: Text, limit: int = MAX_UNITS) -> Iterator[Text]:
    """Pieces that each fit a message. Only white space at the cuts is lost."""
    start = 0
    while start < len(text.plain):
        rest = text[start : start + 2 * limit]
        end = _cut(rest, limit)
        start += end
        head = rest.plain[:end]
        if head.strip():
            yield rest[len(head) - len(head.lstrip("\n")) : len(head.rstrip())]


def _cut(text: Text, limit: int) -> int:
    """Where the first message ends: at the best break that is not far from its limit."""
    plain = text.plain
    most = len(_fitting(plain, limit))
    if len(text.spans) > MAX_ENTITIES:
        most = min(most, max(sorted(span.start for span in text.spans)[MAX_ENTITIES], 1))
    if most == len(plain):
        return most
    whole = [
        span
        for span in text.spans
        if span.kind in _UNBREAKABLE and units(plain[span.start : span.end]) <= limit
    ]
    for gap, least in (
        ("\n\n", most // 2),
        ("\n", most // 2),
        (" ", most // 2),
        ("\n", 0),
        (" ", 0),
    ):
        if (found := plain.rfind(gap, least, most)) >= 0:
            cut = found + len(gap)
            break
    else:
        cut = _whole_characters(plain, most)
    for span in whole:
        if span.start < cut < span.end:
            return span.end if span.end <= most else span.start or cut
    return cut


def _fitting(plain: str, limit: int) -> str:
    return plain.encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")


def _whole_characters(plain: str, most: int) -> int:
    """The last place up to `most` that is not inside a flag, a family or an accented letter."""
    *_, last = iter_graphemes(plain[: most + 1])
    return most + 1 - len(last) or most
