"""The docs that one service answers from: its hosts', and Cognix's own manual."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from cognix._home.folders import Home
from cognix._home.host_config import MAIN

from .index import DocsIndex
from .roots import Root

_MANUAL_WEIGHT = 0.7
"""Beside a host's docs, a question is more likely about the host than about Cognix."""


def open_docs(docs: Mapping[str, Sequence[Path]], home: Home) -> DocsIndex:
    """`docs` is by host. A page goes by its path in its folder: under that folder's name if the
    host has several, and under the host's name unless that is `main`."""
    roots, seen = [], Counter[str](["cognix/"])
    for host, paths in docs.items():
        for path in paths:
            names = [] if host == MAIN else [host]
            if len(paths) > 1:
                names.append(path.parent.name if path.is_file() else path.name)
            prefix = "".join(f"{name}/" for name in names)
            seen[prefix] += 1
            roots.append(
                Root(path, prefix if seen[prefix] == 1 else f"{prefix[:-1]}-{seen[prefix]}/")
            )
    return DocsIndex(home.docs_index, [*roots, Root(_manual(), "cognix/", _MANUAL_WEIGHT)])


def _manual() -> Path:
    package = Path(__file__).parents[1]
    shipped = package / "_manual"
    return shipped if shipped.is_dir() else package.parents[1] / "docs"  # in a checkout
