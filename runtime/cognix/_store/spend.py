"""What the brains have cost: one line for each local day and brain."""

from datetime import datetime

from attrs import frozen

from .database import Store, Transaction

_LINES_SHOWN = 200


@frozen
class Line:
    day: str
    brain: str
    usd: float | None
    """None where the CLI reports no cost."""
    turns: int


def add(tx: Transaction, brain: str, *, usd: float | None = None, turns: int = 0) -> None:
    tx.execute(
        """INSERT INTO copilot_spend VALUES (?, ?, ?, ?) ON CONFLICT (day, brain) DO UPDATE
           SET usd = coalesce(usd + excluded.usd, usd, excluded.usd),
               turns = turns + excluded.turns""",
        _day(tx.now),
        brain,
        usd,
        turns,
    )
    tx.emit("spend.changed", {"id": brain})


def today(store: Store) -> list[Line]:
    rows = store.query("SELECT * FROM copilot_spend WHERE day = ?", _day(store.now()))
    return [Line(*row) for row in rows]


def total_usd(lines: list[Line]) -> float:
    return sum(line.usd or 0 for line in lines)


def recent(store: Store) -> list[Line]:
    rows = store.query("SELECT * FROM copilot_spend ORDER BY day DESC, brain LIMIT ?", _LINES_SHOWN)
    return [Line(*row) for row in rows]


def _day(now: datetime) -> str:
    return now.astimezone().date().isoformat()
