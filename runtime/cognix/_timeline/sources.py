"""Which sources a reply shows. The model can narrow the list; it can never add to it."""

import re
from collections.abc import Sequence

from cognix.plugin import Source

# `[guide/page.md]`, `[guide/page.md#Heading]`, or the same as a link's target. A target that
# starts with a dot was copied from a page, and is no citation.
_CITATION = re.compile(
    r"(?:\[|\]\()(?!\.)([^\[\]()#\s:]{1,300}\.(?:md|mdx|markdown|rst|txt|html?|pdf))(?=[#\])])"
)


def shown_sources(
    answer: str, found: Sequence[Source], offered: Sequence[Source] = ()
) -> tuple[Source, ...]:
    """What the answer cites, of all that the brain was given. If that is nothing: what it `found`
    with its tools, but not what it was `offered` unasked."""
    returned = list(dict.fromkeys([*found, *offered]))
    answer = _CITATION.sub(lambda it: it[0].replace(it[1], _in_full(it[1], returned)), answer)
    pages = {source.path for source in returned if _mentions(answer, source.path)}
    if not pages:
        return tuple(found)
    sections = [
        source
        for source in returned
        if source.path in pages and _plain(source.heading) in _cited_headings(answer, source.path)
    ]
    whole_pages = pages - {source.path for source in sections}
    return tuple(s for s in returned if s in sections or s.path in whole_pages)


def unbacked(answer: str, returned: Sequence[Source]) -> tuple[str, ...]:
    """The pages that the answer cites although no tool returned them."""
    known, cited = {source.path for source in returned}, dict.fromkeys(_CITATION.findall(answer))
    return tuple(path for path in cited if _in_full(path, returned) not in known)


def _in_full(cited: str, returned: Sequence[Source]) -> str:
    """A model may leave out a page's folders. It then means the first page whose path ends so."""
    paths = [source.path for source in returned]
    return (
        cited if cited in paths else next((it for it in paths if it.endswith(f"/{cited}")), cited)
    )


def _mentions(answer: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w/-]){re.escape(path)}(?![\w/-])", answer))


def _cited_headings(answer: str, path: str) -> set[str]:
    tails = re.findall(rf"(?<![\w/-]){re.escape(path)}#([^\]\n]+)", answer)
    return {_plain(heading) for tail in tails for heading in (tail, tail.partition(")")[0])}


def _plain(heading: str) -> str:
    """So that `Change the theme` and `change-the-theme` are the same heading."""
    return "".join(re.findall(r"[^\W_]+", heading.casefold()))
