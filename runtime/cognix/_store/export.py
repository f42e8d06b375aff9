"""The whole thread as a document, a piece at a time."""

from collections.abc import Iterator
from datetime import tzinfo

from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix._model.messages import Message

from . import messages
from .database import Store

_PAGE = 40
_SPEAKERS = {"owner": "You", "assistant": "Cognix", "note": "Note", "notice": "Notice"}


def as_markdown(store: Store) -> Iterator[str]:
    yield "# Cognix thread\n"
    for page in _pages(store):
        yield "".join(_section(message, store.zone) for message in page)


def as_json(store: Store) -> Iterator[str]:
    yield '{"messages":[\n'
    for number, page in enumerate(_pages(store)):
        yield (",\n" if number else "") + ",\n".join(dumps(records.unstructure(m)) for m in page)
    yield "\n]}\n"


def speaker(message: Message) -> str:
    return "Agent" if message.kind == "agent" else _SPEAKERS[message.role]


def _pages(store: Store) -> Iterator[list[Message]]:
    after = 0
    while page := messages.earliest(store, _PAGE, after=after):
        yield page
        after = messages.position(store, page[-1].id) or messages.END


def _section(message: Message, zone: tzinfo | None) -> str:
    when = f"{message.created_at.astimezone(zone):%Y-%m-%d %H:%M %Z}"
    sources = "".join(f"\n- Source: {s.path}, {s.heading}" for s in message.sources)
    sources += "".join(f"\n- File: {file.name}" for file in message.files)
    return f"\n## {speaker(message)}, {when}\n\n{message.text}\n{sources}".rstrip() + "\n"
