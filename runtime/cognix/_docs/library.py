"""The docs that one service answers from: its hosts', and Cognix's own manual."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cognix._home.folders import DESCRIPTIONS, Home
from cognix._home.host_config import MAIN

from .index import DocsIndex
from .roots import Root

_MANUAL_WEIGHT = 0.7
"""Beside a host's docs, a question is more likely about the host than about Cognix."""
_DESCRIPTIONS_WEIGHT = 0.6
"""A spec names every feature in a few words, and explains none as well as a page does."""


def open_docs(
    docs: Mapping[str, Sequence[Path]], home: Home, withheld: tuple[str, ...] = ()
) -> DocsIndex:
    """`docs` is by host. `withheld` are pages of the manual to leave out."""
    roots = [root for _, root in host_roots(docs, home)]
    manual = Root(_manual(), "cognix/", _MANUAL_WEIGHT, withheld=withheld)
    return DocsIndex(home.docs_index, [*roots, manual])


def host_roots(docs: Mapping[str, Sequence[Path]], home: Home) -> Iterator[tuple[str, Root]]:
    """Each entry, with its host. A page goes by its path in its folder: under that folder's name
    if the owner named several, and under the host's name unless that is `main`."""
    seen, copies = Counter[str](["cognix/"]), home.docs_copies
    for host, paths in docs.items():
        local = [path for path in paths if not path.is_relative_to(copies)]
        named = [path for path in paths if path in local or path.name != DESCRIPTIONS]
        for path in paths:
            names = [] if host == MAIN else [host]
            if len(named) > 1 or path not in named:
                names.append(path.parent.name if path.is_file() else path.name)
            prefix = "".join(f"{name}/" for name in names)
            seen[prefix] += 1
            root = Root(
                path,
                prefix if seen[prefix] == 1 else f"{prefix[:-1]}-{seen[prefix]}/",
                weight=1.0 if path in named else _DESCRIPTIONS_WEIGHT,
                others=tuple(other for other in local if other != path),
                is_copy=path not in local,
            )
            yield host, root


def _manual() -> Path:
    package = Path(__file__).parents[1]
    shipped = package / "_manual"
    return shipped if shipped.is_dir() else package.parents[1] / "docs"  # in a checkout
