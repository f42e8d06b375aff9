"""The docs that one service answers from: its host's, and Cognix's own manual."""

from collections import Counter
from pathlib import Path

from cognix._home.folders import Home
from cognix.plugin import Host

from .index import DocsIndex
from .roots import Root

_MANUAL_WEIGHT = 0.7
"""Beside a host's docs, a question is more likely about the host than about Cognix."""


def open_docs(host: Host, home: Home) -> DocsIndex:
    """Pages go by their path in their folder; with several folders, under that folder's name."""
    roots, seen = [], Counter[str](["cognix"])
    for path in host.docs:
        name = path.parent.name if path.is_file() else path.name
        seen[name] += 1
        prefix = f"{name}/" if seen[name] == 1 else f"{name}-{seen[name]}/"
        roots.append(Root(path, prefix if len(host.docs) > 1 else ""))
    return DocsIndex(home.docs_index, [*roots, Root(_manual(), "cognix/", _MANUAL_WEIGHT)])


def _manual() -> Path:
    package = Path(__file__).parents[1]
    shipped = package / "_manual"
    return shipped if shipped.is_dir() else package.parents[1] / "docs"  # in a checkout
