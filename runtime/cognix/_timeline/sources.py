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
    known = [f"/{source.path}" for source in returned]
    cited = dict.fromkeys(_CITATION.findall(answer))
    return tuple(path for path in cited if not any(it.endswith(f"/{path}") for it in known))


def _mentions(answer: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w/-]){re.escape(path)}(?![\w/-])", answer))


def _cited_headings(answer: str, path: str) -> set[str]:
    tails = re.findall(rf"(?<![\w/-]){re.escape(path)}#([^\]\n]+)", answer)
    return {_plain(heading) for tail in tails for heading in (tail, tail.partition(")")[0])}


def _plain(heading: str) -> str:
    """So that `Change the theme` and `change-the-theme` are the same heading."""
    return "".join(re.findall(r"[^\W_]+", heading.casefold()))
