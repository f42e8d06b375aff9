"""Whether a change may have caused a piece of news, so that a trigger cannot set itself off."""

import re
from collections.abc import Iterator
from itertools import pairwise

from cognix._model.json_values import dumps
from cognix._store.actions import Action, State
from cognix.plugin import Json, Report

_ID_FIELD = re.compile(r"_?(?:id|uuid|uid|guid|pk)", re.IGNORECASE)
_ID = re.compile(r"\d+|(?=.*\d)[\w-]{16,}")
_ENVELOPES = ("data", "result", "item")
_UNIQUE = 16
"""An id of this length names one thing in the whole app. A shorter needs its kind beside it."""


def may_come_of(news: Report, change: Action) -> bool:
    """In doubt, it does."""
    if not news.about or change.state is not State.APPLIED:
        return True
    reply = change.result.get("body") if isinstance(change.result, dict) else None
    own = _ids_in(reply)
    if _is_the_thing(news, change, reply, own):
        return True
    if not own and any(f"“{it}”" in news.text for it in _texts(change.arguments)):
        return True  # the app did not say what it made
    return any(
        _points_at(*reference, *thing)
        for thing in _things(change, own)
        for reference in news.refers_to
    )


def _is_the_thing(news: Report, change: Action, reply: Json, own: list[str]) -> bool:
    if news.link and change.link:
        pages = {it.url.partition("#")[0] for it in (change.link, change.thing) if it and it.url}
        return news.link.url.partition("#")[0] in pages
    if isinstance(reply, dict):
        reply = [it for it in reply.values() if isinstance(it, str | int)]
    named = dumps([change.arguments, change.undo, reply, own])
    return any(re.search(rf"(?<![\w-]){re.escape(it)}(?![\w-])", named) for it in news.about)


def _ids_in(reply: Json) -> list[str]:
    """The id of the thing that a reply is, or holds in an envelope."""
    if not isinstance(reply, dict):
        return []
    held = reply.values() if len(reply) == 1 else map(reply.get, _ENVELOPES)
    inner = [it for it in held if isinstance(it, dict)]
    found = (
        [str(it) for name, it in part.items() if _ID_FIELD.fullmatch(name) and it]
        for part in (reply, *inner)
    )
    return next(filter(None, found), [])


def _things(change: Action, own: list[str]) -> list[tuple[str, str]]:
    """The kind and the id of what was changed. A new thing's parent is not among them."""
    parts = str(change.arguments.get("path", "")).strip("/").split("/")
    pairs = list(pairwise(parts))
    named = [it for it in pairs if _ID.fullmatch(it[1])][-1:]
    if change.arguments.get("method") == "POST" and own:
        return [(parts[-1], it) for it in own] + [it for it in named if it[1] in own]
    return named + [(kind, it) for kind, last in pairs[-1:] for it in (last, *own)]


def _points_at(field: str, value: str, kind: str, id_: str) -> bool:
    field, kind = (re.sub(r"[\W_]|(?:ies|es|[esy])$", "", it.lower()) for it in (field, kind))
    is_alike = min(len(field), len(kind)) > 2 and (kind in field or field in kind)
    return value == id_ and (len(id_) >= _UNIQUE or not field or is_alike)


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield " ".join(value.split())
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
