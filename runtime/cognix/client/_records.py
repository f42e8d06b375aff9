"""Reads the service's JSON as records. Importing cattrs for this would slow every command."""

from datetime import datetime
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

import attrs

from cognix._model.cards import Card
from cognix._model.messages import Message
from cognix._model.thread import Agent, QueueEntry, TurnStatus

T = TypeVar("T")

Record = Message | Card | Agent | TurnStatus | QueueEntry

_RECORD_OF_EVENT: dict[str, type[Record]] = {
    "message.added": Message,
    "message.changed": Message,
    "message.finished": Message,
    "action.changed": Card,
    "agent.changed": Agent,
    "turn.changed": TurnStatus,
    "queue.added": QueueEntry,
}


@attrs.frozen
class Event:
    """One event from the service, or `connection.lost` or `connection.restored` from the client."""

    name: str
    data: dict[str, Any]
    cursor: int
    """Pass this to `Client.events` to go on after this event."""

    @property
    def record(self) -> Record | None:
        """The data as a record, or None if this kind of event carries no whole record."""
        kind = _RECORD_OF_EVENT.get(self.name)
        return as_record(kind, self.data) if kind else None


def as_record(kind: type[T], data: Any) -> T:
    """Read JSON from the service. An unknown field is left out, and an unknown word is kept."""
    return cast(T, _read(kind, data))


def _read(kind: Any, data: Any) -> Any:
    if data is None:
        return None
    if kind is datetime:
        return datetime.fromisoformat(data)
    if get_origin(kind) is tuple:
        return tuple(_read(get_args(kind)[0], each) for each in data)
    if get_origin(kind) in (Union, UnionType):  # the records' only unions are `X | None`
        return _read(get_args(kind)[0], data)
    if isinstance(kind, type) and attrs.has(kind):
        fields = {it.metadata.get("json", it.name): it for it in attrs.fields(kind)}
        return kind(**{it.name: _read(it.type, data[k]) for k, it in fields.items() if k in data})
    return data
