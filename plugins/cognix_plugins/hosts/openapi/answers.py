"""Whether a reply with a 2xx status is the answer that the spec describes. No I/O.

A sign-in page, or an error in JSON, often comes with 200 too.
"""

from cognix.plugin import Json, JsonObject

from . import schema
from .spec import Operation, Success
from .transport import Reply

_NEED_NO_BODY = (201, 202, 204, 205)
_UNDESCRIBED = Success("200", (), {})
_TYPES = {dict: {"object"}, list: {"array"}, str: {"string"}, bool: {"boolean"}}


def objection(operation: Operation, reply: Reply) -> str | None:
    """What the reply is, if it is not what a success should give."""
    declared = operation.successes or [_UNDESCRIBED]
    declared = [it for it in declared if it.status == str(reply.status)] or declared
    value = reply.value()
    if not reply.data.strip() or (reply.is_json and value is None):
        fits = reply.status in _NEED_NO_BODY or not all(_is_data(it.schema) for it in declared)
        return None if fits else "nothing, where the spec promises data"
    if is_stray_page(operation, reply):
        return "a web page"
    if isinstance(value, dict) and _reports_failure(value):
        return "what looks like an error"
    if reply.status == 201 or any(
        it.status != "204" and _fits(reply, it.schema) for it in declared
    ):
        return None
    return "something that does not fit the spec"


def is_stray_page(operation: Operation, reply: Reply) -> bool:
    """Whether it is HTML from an operation that is not said to give any."""
    start = reply.data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    is_page = start.startswith((b"<!doctype html", b"<html")) or (
        "html" in reply.headers.get("content-type", "").lower() and b"<" in start
    )
    expected = any(
        "text/html" in it.media_types and not _is_data(it.schema) for it in operation.successes
    )
    return is_page and not reply.is_json and not expected


def _reports_failure(fields: JsonObject) -> bool:
    """A guess from names, which can only keep a change from being called done."""
    said = {name.lower(): value for name, value in fields.items()}
    return (
        any(said.get(name) is False for name in ("ok", "success", "succeeded", "result"))
        or any(said.get(name) for name in ("error", "errors", "error_message", "errormessage"))
        or any(said.get(name) in ("error", "ERROR", "fail") for name in ("status", "result"))
    )


def _is_data(shape: JsonObject) -> bool:
    return bool(_properties(shape) or {"object", "array"} & {*schema.types(shape)})


def _properties(shape: JsonObject) -> set[str]:
    return {name for part in schema.parts(shape) for name in part.get("properties", ())}


def _fits(reply: Reply, shape: JsonObject) -> bool:
    """Loosely, since few apps keep to every detail of their own spec."""
    value: Json = reply.value()
    if not _is_data(shape):
        return True
    if not reply.is_json:  # XML, say, or too long to be read whole
        return not reply.complete or "xml" in reply.headers.get("content-type", "")
    known = _properties(shape)
    if not {*(schema.types(shape) or ["object"])} & _TYPES.get(type(value), {"number", "integer"}):
        return False
    if not (isinstance(value, dict) and known):
        return True
    required = shape.get("required", ())
    has_required = 2 * sum(name in value for name in required) >= len(required)
    return has_required and bool(known & value.keys())
