"""An action as surfaces get it: a card while it waits for the owner, and then a receipt."""

from datetime import datetime

from attrs import field, frozen

from .json_values import JsonObject
from .links import Screen, Thing


@frozen
class Call:
    tool: str
    arguments: JsonObject


@frozen(kw_only=True)
class PlanStep:
    """One exact call of a plan."""

    call: Call
    title: str
    diff: str
    state: str
    thing: Thing | None = None
    note: str = ""
    reversible: bool = False
    reason: str | None = None


@frozen(kw_only=True)
class Card:
    """Surfaces lay out these words and derive none. `specs/openapi.json` has each field."""

    id: str
    risk: int = field(metadata={"json": "class"})
    state: str
    call: Call
    title: str
    thing: Thing | None = None
    headline: str = ""
    buttons: dict[str, str] = field(factory=dict)
    """The label for each decision that is open now: `confirm` and `deny`, `stop`, or `undo`."""
    options: dict[str, str] = field(factory=dict)
    """While it waits: the label for each further way to confirm, by the name to confirm with."""
    diff: str = ""
    note: str = ""
    reversible: bool = False
    verdict: str | None = None
    expires_at: datetime | None = None
    turn: str | None = None
    created_at: datetime
    by: str
    surface: str | None = None
    reason: str | None = None
    link: Screen | None = None
    can_undo: bool = False
    undo_card: str | None = None
    undoes: str | None = None
    host: str | None = None
    agent: str | None = None
    beside: bool = False
    counts: tuple[str, ...] = ()
    """For a plan: a line for each kind of change."""
    steps: tuple[PlanStep, ...] = ()
    progress: str | None = None
    """For a plan that runs or is being undone: how far it is, such as "12 of 40 done"."""
