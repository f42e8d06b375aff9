"""Notices a brain that has stopped following its instructions, by one that is easy to check."""

from cognix._config import Config
from cognix._store.context import MISSES
from cognix._store.database import Store, Transaction
from cognix._store.settings import Settings

from .marker import MARKER

INSTRUCTION = (
    f"Begin the first text that you write in every turn with {MARKER}, whether or not you called "
    "tools before it. The owner never sees it."
)
MISSES_TO_WARN = 3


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
