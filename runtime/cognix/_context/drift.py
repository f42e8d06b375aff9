"""Notices a brain that has stopped following its instructions, by one that is easy to check."""

from cognix._config import Config
from cognix._store.context import MISSES
from cognix._store.database import Store, Transaction
from cognix._store.settings import Settings

MARKER = "[[cognix]]"
INSTRUCTION = (
    f"Begin the first text that you write in every turn with {MARKER}, whether or not you called "
    "tools before it. The owner never sees it."
)
MISSES_TO_WARN = 3
_FORMATTED = (f"**{MARKER}**", f"`{MARKER}`")
_LEEWAY = 4
"""Characters that may come before the marker, such as the mark of a heading."""


def is_on(config: Config, settings: Settings) -> bool:
    """The one answer for the instruction, the count and the warning, so they cannot disagree."""
    return config.drift_check and settings.drift_warning


def is_drifting(store: Store, config: Config, settings: Settings) -> bool:
    return is_on(config, settings) and (MISSES.read(store) or 0) >= MISSES_TO_WARN


def count(store: Store, tx: Transaction, *, marked: bool) -> None:
    before = MISSES.read(store) or 0
    if (misses := 0 if marked else min(before + 1, MISSES_TO_WARN)) != before:
        MISSES.write(tx, misses)
        tx.emit("context.changed", {})


class MarkerFilter:
    """Takes every marker out of a text that arrives in pieces."""

    def __init__(self) -> None:
        self._held = ""
        self._shown = 0
        self._after_marker = False
        self._in_time = False

    @property
    def marked(self) -> bool | None:
        """Whether the text began with the marker; None if there has been no text."""
        return self._in_time if self._in_time or self._shown else None

    def feed(self, text: str) -> str:
        text = self._held + text
        if not self._shown and not self._in_time:  # the model may have formatted it
            start = text.lstrip()
            if start and any(form != start and form.startswith(start) for form in _FORMATTED):
                self._held = text
                return ""
            text = next(
                (MARKER + start[len(it) :] for it in _FORMATTED if start.startswith(it)), text
            )
        *closed, rest = text.split(MARKER)
        out = ""
        for piece in closed:
            out += self._show(piece)
            self._in_time |= self._shown <= _LEEWAY
            self._after_marker = True
        held = next((n for n in range(len(MARKER) - 1, 0, -1) if rest.endswith(MARKER[:n])), 0)
        self._held = rest[len(rest) - held :]
        return out + self._show(rest[: len(rest) - held])

    def drain(self) -> str:
        """What only looked like the start of a marker. One that was cut off is dropped."""
        held, self._held = self._held, ""
        return "" if held.strip("[*` \n") else self._show(held)

    def _show(self, text: str) -> str:
        if self._after_marker:
            text = text.lstrip(" ") if self._shown else text.lstrip()
        self._after_marker &= not text
        self._shown += len("".join(text.split()))
        return text
