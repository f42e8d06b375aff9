"""Where the code is in a Markdown text, since what looks like a directive there is an example."""

import re
from bisect import bisect_left

_FENCE = re.compile(r"^[ \t>]*(?:[-*] +|\d+\. +)?(`{3,}|~{3,})([^`\n]*)$", re.M)
_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).{1,500}?(?<!`)\1(?!`)")


class Code:
    def __init__(self, text: str) -> None:
        self._blocks: list[int] = []
        fence = ""
        for found in _FENCE.finditer(text):
            if not fence:
                fence = found[1]
                self._blocks.append(found.end())
            elif found[1].startswith(fence) and not found[2].strip():
                fence = ""
                self._blocks.append(found.start())
        self._spans = [edge for found in _SPAN.finditer(text) for edge in found.span()]

    def in_block(self, position: int) -> bool:
        return bisect_left(self._blocks, position) % 2 == 1

    def in_span(self, position: int) -> bool:
        return bisect_left(self._spans, position + 1) % 2 == 1 and not self.in_block(position)
