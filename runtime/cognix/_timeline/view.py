"""The open turn as it is stored, and the thread as every surface sees it."""

import json
from datetime import datetime

from attrs import frozen

from cognix._model.convert import records
from cognix._model.errors import RequestError
from cognix._store import messages, queue
from cognix._store.database import Store, Transaction
from cognix._store.state import Slot
from cognix.plugin import JsonObject, Source

from .turn import Phase, Turn

_STATES = {
    Phase.WORKING: "working",
    Phase.STOPPING: "working",
    Phase.ASKING: "waiting_approval",
    Phase.PARKED: "waiting_approval",
    Phase.SIGNING_IN: "waiting_credential",
}


@frozen(kw_only=True)
class OpenTurn:
    turn: Turn
    question: str
    reply: str
    brain: str | None = None
    activity: str | None = None
    automation: bool = False
    from_outside: bool = False
    offered: tuple[Source, ...] = ()
    """The passages that went to the brain unasked. Only those that it cites are sources."""
    queued_at: datetime | None = None
    repeats: tuple[str, ...] = ()
    """For an edited message: the turns that it has had before, newest first."""
    asked_sign_in: bool = False


_OPEN_TURN = Slot("turn", OpenTurn)


def open_turn(store: Store) -> OpenTurn | None:
    return _OPEN_TURN.read(store)


def save_turn(tx: Transaction, current: OpenTurn | None) -> None:
    _OPEN_TURN.write(tx, current)
    tx.emit("turn.changed", _status(current))


def public_state(turn: Turn | None) -> str:
    return _STATES[turn.phase] if turn else "idle"


def thread_view(store: Store, limit: int, before: str | None) -> JsonObject:
    end = messages.END if before is None else messages.position(store, before)
    if end is None:
        raise RequestError("not_found", "`before` is not the id of a message.")
    page = [records.unstructure(message) for message in messages.latest(store, limit, before=end)]
    by_id = {message["id"]: message for message in page}
    for event in store.unsaved:
        delta = json.loads(event.data)
        if message := by_id.get(delta["message"]):
            message[delta["field"]] += delta["text"]
    entries, hold = queue.entries(store), queue.hold(store)
    return {
        **_status(open_turn(store)),
        "queue": [entry.view() for entry in entries],
        "held_until": records.unstructure(hold.until) if hold and entries else None,
        "cursor": store.cursor,
        "messages": page,
    }


def _status(current: OpenTurn | None) -> JsonObject:
    turn = current.turn if current else None
    return {
        "state": public_state(turn),
        "turn": turn.id if turn else None,
        "started_at": records.unstructure(turn.started_at) if turn else None,
        "activity": current.activity if current else None,
    }
