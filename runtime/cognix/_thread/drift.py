"""Notices a brain that has stopped following its instructions, by one that is easy to check."""

from cognix._brains.choice import BrainChoice
from cognix._store.context import MISSES
from cognix._store.database import Store, Transaction

MISSES_TO_WARN = 3


def is_drifting(store: Store, brains: BrainChoice) -> bool:
    missed = (MISSES.read(store) or 0) >= MISSES_TO_WARN
    return missed and brains.checks_drift and brains.has_session


def start_over(tx: Transaction) -> None:
    """What the brain missed before a summary says nothing of the session after it."""
    MISSES.write(tx, 0)


def count(store: Store, tx: Transaction, *, marked: bool) -> None:
    before = MISSES.read(store) or 0
    if (misses := 0 if marked else min(before + 1, MISSES_TO_WARN)) != before:
        MISSES.write(tx, misses)
        tx.emit("context.changed", {})
