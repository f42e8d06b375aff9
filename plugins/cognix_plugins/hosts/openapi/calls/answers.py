"""Whether a reply with a 2xx status is the answer that the spec describes. No I/O.

A sign-in page, or an error in JSON, often comes with 200 too.
"""

import json
import re
from collections.abc import Iterator

from cognix.plugin import Json, JsonObject

from ..classes.rules import fold
from ..spec import schema
from ..spec.operations import Operation, Success
from ..spec.words import spaced
from .request import Request
from .transport import Reply

_NEED_NO_BODY = (201, 202, 204, 205)
_UNDESCRIBED = Success("200", (), {})
_SUCCEEDED = re.compile(r"(?:is|was)?(?:ok|success\w*|succeeded|done|accepted|result|status)")
_SUCCESS = re.compile(r"(?:is|was)?(?:ok|success|successful|succeeded)")
_ENVELOPE = re.compile(r"(?:\w*response|results?|data|body|payload|meta|status|outcome)")
_ERRORS = re.compile(r"err(?:or)?(?:s|code|message|msg|description|no)?|exception|fault|failure")
_OUTCOME = re.compile(
    r"(?:response|result)?(?:status|result|outcome|code|statuscode|message|msg|detail)"
)
_FAILURE = re.compile(
    r"\b(fail\w*|err(?:ors?|o)?|abort\w*|reject\w*|refus\w*|den(?:y|ied)|declin\w*|forbidden"
    r"|invalid\w*|expired|un(?:auth|success|avail|able)\w*|cannot|can t|could not|nok|falh\w*"
    r"|not (?:found|allowed|permitted|logged|signed|auth\w*)|(?:log|sign) ?in|maintenance)\b"
)
_TYPES = {dict: {"object"}, list: {"array"}, str: {"string"}, bool: {"boolean"}}


def objection(request: Request, reply: Reply) -> str | None:
    """What the reply is, if it is not what a success should give."""
    operation, value = request.operation, reply.value()
    declared = operation.successes or [_UNDESCRIBED]
    declared = [it for it in declared if it.status == str(reply.status)] or declared
    if not reply.data.strip() or (reply.is_json and value is None):
        fits = reply.status in _NEED_NO_BODY or not all(_is_data(it.schema) for it in declared)
        return None if fits else "nothing, where the spec promises data"
    if is_stray_page(operation, reply):
        return "a web page"
    asked = json.dumps([request.path, request.body]).lower()
    if any(_reports_failure(it, asked) for it in _verdicts(value, each=reply.status == 207)):
        return "what looks like an error"
    is_made = reply.status == 201 and reply.is_json
    if is_made or any(it.status != "204" and _fits(reply, it) for it in declared):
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


def _verdicts(value: Json, *, each: bool, depth: int = 3) -> Iterator[Json]:
    """A reply, and the parts of it that may say how the call went. The things in a list are not
    such parts, unless the status says that `each` has its own outcome."""
    yield value
    if depth and isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, dict | list) and (each or _ENVELOPE.fullmatch(fold(name))):
                yield from _verdicts(item, each=each, depth=depth - 1)
    elif depth and isinstance(value, list):
        for item in value:
            if isinstance(item, dict) and (each or len(item) <= 2):
                yield from _verdicts(item, each=each, depth=depth - 1)


def _reports_failure(value: Json, asked: str) -> bool:
    """A guess from words, which can only keep a change from being called done.

    A word that is in what was `asked` for, as in setting a state to "failed", is only an echo.
    """

    def says_no(said: Json) -> bool:
        if isinstance(said, str):
            words = _FAILURE.findall(spaced(said[:300]))
            return any(word not in asked for word in words)
        return type(said) is int and (400 <= said < 600 or said < 0)

    if not isinstance(value, dict):
        return value is False or (isinstance(value, str) and says_no(value))
    fields = {fold(name): item for name, item in value.items()}
    return any(
        (_SUCCEEDED.fullmatch(name) and item is False)
        or (_SUCCESS.fullmatch(name) and item in (0, "0", "false", "no"))
        or (_ERRORS.fullmatch(name) and item and item not in ("0", "none", "ok"))
        or (_OUTCOME.fullmatch(name) and says_no(item))
        for name, item in fields.items()
    )


def _is_data(shape: JsonObject) -> bool:
    return bool(_properties(shape) or {"object", "array"} & {*schema.types(shape)})


def _properties(shape: JsonObject) -> set[str]:
    return {name for part in schema.parts(shape) for name in part.get("properties", ())}


def _fits(reply: Reply, success: Success) -> bool:
    """Loosely, since few apps keep to every detail of their own spec."""
    value, shape = reply.value(), success.schema
    if not _is_data(shape):
        return True
    if not reply.is_json:
        given = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
        return not reply.complete or (given in success.media_types and "json" not in given)
    known = _properties(shape)
    if not {*(schema.types(shape) or ["object"])} & _TYPES.get(type(value), {"number", "integer"}):
        return False
    if not (isinstance(value, dict) and known):
        return True
    required = shape.get("required", ())
    has_required = 2 * sum(name in value for name in required) >= len(required)
    return has_required and bool(known & value.keys())
