"""Finds operations by the words of a plain request."""

from collections.abc import Sequence

from .spec import Operation
from .words import split


class Index:
    def __init__(self, operations: Sequence[Operation]) -> None:
        self._words = {it: set(split(f"{it} {it.name} {it.summary}")) for it in operations}

    def search(self, query: str, limit: int) -> list[Operation]:
        words = set(split(query))
        found = [it for it, own in self._words.items() if own & words]
        return sorted(found, key=lambda it: -len(self._words[it] & words))[:limit]
