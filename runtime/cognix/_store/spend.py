"""What has been spent: a line for each of the owner's days, and each brain or coding agent."""

from datetime import datetime, tzinfo

from attrs import frozen

from cognix._model.convert import records
from cognix.plugin import Allowance, JsonObject

from . import agents
from .database import Store, Transaction
from .state import Slot

_LINES_SHOWN = 200
_AGENT = "agent/"
"""Starts the key of an agent's line, in the place of a brain's name."""
_ALLOWANCES = Slot("allowances", dict[str, Allowance])


@frozen
class Line:
    day: str
    brain: str
    usd: float | None
    """None where the CLI reports no cost."""
    turns: int


@frozen
class AgentLine(Line):
    """Its `brain` says which agent in words, and its `turns` are that agent's runs."""

    agent: str


def add(tx: Transaction, brain: str, *, usd: float | None = None, turns: int = 0) -> None:
    tx.execute(
        """INSERT INTO copilot_spend VALUES (?, ?, ?, ?) ON CONFLICT (day, brain) DO UPDATE
           SET usd = coalesce(usd + excluded.usd, usd, excluded.usd),
               turns = turns + excluded.turns""",
        _day(tx.now, tx.zone),
        brain,
        usd,
        turns,
    )
    tx.emit("spend.changed", {"id": brain})


def add_for_agent(tx: Transaction, agent: str, *, usd: float | None = None, runs: int = 0) -> None:
    add(tx, f"{_AGENT}{agent}", usd=usd, turns=runs)


def today(store: Store) -> list[Line]:
    """The brains' lines, which count against the daily caps. Agents have a cap of their own."""
    rows = store.query("SELECT * FROM copilot_spend WHERE day = ?", _day(store.now(), store.zone))
    return [line for row in rows if not (line := Line(*row)).brain.startswith(_AGENT)]


def total_usd(lines: list[Line]) -> float:
    return sum(line.usd or 0 for line in lines)


def recent(store: Store) -> list[Line]:
    rows = store.query("SELECT * FROM copilot_spend ORDER BY day DESC, brain LIMIT ?", _LINES_SHOWN)
    return [_named(store, Line(*row)) for row in rows]


def _named(store: Store, line: Line) -> Line:
    if not line.brain.startswith(_AGENT):
        return line
    agent_id = line.brain.removeprefix(_AGENT)
    agent = agents.get(store, agent_id)
    name = f"{agent.name} ({agent.cli})" if agent else agent_id
    return AgentLine(line.day, f"agent {name}", line.usd, line.turns, agent_id)


def save_allowance(store: Store, brain: str, allowance: Allowance) -> None:
    known, key = _ALLOWANCES.read(store) or {}, f"{brain} {allowance.name}"
    if known.get(key) != allowance:
        with store.transaction(durable=False) as tx:
            _ALLOWANCES.write(tx, {**known, key: allowance})
            tx.emit("spend.changed", {"id": brain})


def allowances(store: Store) -> list[JsonObject]:
    """What each CLI last said of its provider's limits, but for those that have reset since."""
    return [
        {"brain": key.partition(" ")[0], **records.unstructure(allowance)}
        for key, allowance in (_ALLOWANCES.read(store) or {}).items()
        if not allowance.resets_at or allowance.resets_at > store.now()
    ]


def _day(now: datetime, zone: tzinfo | None) -> str:
    return now.astimezone(zone).date().isoformat()
