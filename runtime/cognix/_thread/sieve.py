"""Redacts text that arrives in pieces, where a secret can be split between two of them."""

import re

from cognix.plugin import redact

_HARMLESS = 12
"""A word this short is no key yet. Holding back every word would delay every answer."""
_LONGEST_HELD = 4096
_LAST_WORD = re.compile(r"[\w.:+/=-]*", re.ASCII)


class Sieve:
    def __init__(self) -> None:
        self._sent = ""
        """The start of the last word, which has already gone out."""
        self._held = ""

    def feed(self, text: str) -> str:
        """What can go out now. A long last word waits until it is whole."""
        text = self._sent + self._held + text
        backwards = _LAST_WORD.match(text[: -_LONGEST_HELD - 1 : -1])
        word = backwards.group()[::-1] if backwards else ""
        if len(word) <= _HARMLESS or len(word) == _LONGEST_HELD:
            out = self._release(text)
            self._sent, self._held = word if len(word) <= _HARMLESS else "", ""
        elif word == text:
            out, self._held = "", word[len(self._sent) :]
        else:
            out = self._release(text[: -len(word)])
            self._sent, self._held = "", word
        return out

    def drain(self) -> str:
        out = self._release(self._sent + self._held)
        self._sent = self._held = ""
        return out

    def _release(self, text: str) -> str:
        return str(redact(text)).removeprefix(self._sent)
