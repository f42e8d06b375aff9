"""The code that makes someone the owner. It is kept in memory alone."""

import re
import secrets
from typing import Literal

import trio

LIFE_SECONDS = 300
GUESSES = 5

_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # nothing that reads as something else
_LENGTH = 10
_ATTEMPT = re.compile(rf"(?:/START\s+)?([A-Z0-9]{{{_LENGTH}}})")


class Pairing:
    def __init__(self) -> None:
        self.code = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
        self.paired_with: str | None = None
        self._ends = trio.current_time() + LIFE_SECONDS
        self._misses = 0

    @property
    def state(self) -> Literal["waiting", "paired", "guessed", "expired"]:
        if self.paired_with is not None:
            return "paired"
        if self._misses >= GUESSES:
            return "guessed"
        return "waiting" if trio.current_time() < self._ends else "expired"

    def admits(self, text: str, sender: str) -> bool:
        """True once, for the code. Wrong ones count together, whoever sends them."""
        if self.state != "waiting" or not (attempt := _ATTEMPT.fullmatch(text.strip().upper())):
            return False
        if secrets.compare_digest(attempt[1], self.code):
            self.paired_with = sender
            return True
        self._misses += 1
        return False
