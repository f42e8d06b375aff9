"""A reply as a model gets it: redacted, a few KB long, and saying how to get what was left out."""

import email.message
import json
from collections.abc import Sequence
from urllib.parse import unquote

from cognix.plugin import FileData, Json, JsonObject, Risk, redact

from . import envelopes
from .comparing import hiding
from .envelopes import Place
from .fitting import beyond, fit, in_rows, shape
from .request import Request
from .transport import Reply

BUDGET = 4_000
"""Characters of JSON. Each is sent again with every later request of the brain's session."""

SHORT = 1_000
"""Bytes of a change's reply, up to which it goes whole."""

Read = tuple[str, Json]
"""A call, and what it gave."""

_EXCERPTED_BYTES = 2**15
_THE_REST = "In script_run, api() gives all of this reply."
_NOT_AGAIN = "The call has run: do not repeat it for the rest."


def present(request: Request, reply: Reply, hide: Sequence[str] = ()) -> JsonObject:
    """All of it but the hidden fields."""
    return {"status": reply.status, "body": hiding(reply.value(), hide)}


def brief(
    request: Request, reply: Reply, presented: JsonObject, read: Read | None = None
) -> JsonObject:
    """It is redacted whole and then cut, since a part may not show that it is a secret.

    Of the reply to a change, what `read` gives too is left for the brain to read if it cares.
    """
    if "body" not in presented:
        return presented
    value, notes = redact(presented["body"]), []
    if read and (news := beyond(value, redact(read[1]))) != value:
        value = news
        notes.append(f"Fields that {read[0]} gives too are left out.")
    body, whole = fit(value, BUDGET)
    place, is_read = _bulky_list(value), request.risk is Risk.READ
    if not reply.complete:
        notes.append("The reply is too large to read; this is only its start. Ask for less.")
    elif not whole:
        if place is not None and (rows := in_rows(envelopes.at(value, place))):
            body = fit(_put(value, place, rows), BUDGET)[0]
        what = "Cut" if place is None else f"Its {len(envelopes.at(value, place)):,} items are cut"
        notes.append(f"{what} to fit. {_THE_REST if is_read else _NOT_AGAIN}")
    notes += _paging_notes(request, reply, place) if is_read and place is not None else []
    cut = {"shape": shape(value)} if not whole and isinstance(value, dict | list) else {}
    note = {"note": " ".join(notes)} if notes else {}
    return {"status": reply.status, **note, **cut, "body": body}


def as_file(request: Request, reply: Reply) -> FileData | None:
    """The reply as a file for the owner, if it is no text or the app offers it as a download."""
    headers = email.message.Message()
    headers["content-disposition"] = reply.headers.get("content-disposition", "")
    is_download = headers.get_content_disposition() == "attachment" and not reply.is_json
    media_type = reply.headers.get("content-type", "")
    is_file = reply.is_binary or is_download or reply.data.startswith(b"%PDF-")
    if not (is_file and reply.complete and reply.data):
        return None
    return FileData(headers.get_filename() or unquote(request.path), media_type, reply.data)


def summary(reply: Reply) -> str:
    value = reply.value()
    if isinstance(value, list):
        return f"{len(value)} item{'s' * (len(value) != 1)}"
    return f"HTTP {reply.status}"


def excerpt(reply: Reply, hide: Sequence[str] = (), characters: int = 1000) -> str:
    """The start of what the app said, for an error message."""
    if len(reply.data) > _EXCERPTED_BYTES:
        return f"({len(reply.data):,} bytes)"
    said, _ = fit(redact(hiding(reply.value(), hide)), characters)
    return said if isinstance(said, str) else json.dumps(said, ensure_ascii=False) if said else ""


def _bulky_list(value: Json) -> Place | None:
    """Where the list is that a reply mostly consists of. A thing's own labels are no such list."""
    place = envelopes.list_place(value)
    if place and 2 * len(str(envelopes.at(value, place))) < len(str(value)):
        return None
    return place


def _paging_notes(request: Request, reply: Reply, place: Place) -> list[str]:
    envelope, length = (
        envelopes.Envelope(reply, place),
        len(envelopes.at(reply.value(), place) or ()),
    )
    query, total = envelopes.next_query(request, reply), envelope.total or 0
    if query is None and total <= length and not (envelope.has_more or envelope.following):
        return []
    of = f" of {total:,} items in all" if total > length else ""
    following = f" For the next, call again with query {json.dumps(query)}." if query else ""
    return [f"This is one page{of}; pages() in script_run gives every item.{following}"]


def _put(value: Json, place: Sequence[str], items: Json) -> Json:
    return value | {place[0]: _put(value[place[0]], place[1:], items)} if place else items
