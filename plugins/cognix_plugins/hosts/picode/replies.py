"""A reply as a brain gets it, less the fields in which the daemon keeps credentials."""

import json

from attrs import evolve

from cognix.plugin import REDACTED, Json, JsonObject

from ..openapi import replies
from ..openapi.request import Request
from ..openapi.transport import Reply

_HIDDEN = {"env", "args", "argv", "headers", "notifyUrl"}
_DEPTH = 40
_REPEAT_A_CONFIG = ("/api/clis/{cli}", "/api/clis/{cli}/repair", "/api/mcp", "/api/packages/config")
"""A change to one of these is answered with what its class 3 read gives."""


def present(request: Request, reply: Reply) -> JsonObject:
    if request.operation.path in _REPEAT_A_CONFIG or not reply.data:
        return {"status": reply.status}
    if not reply.complete:  # cut JSON cannot be sifted
        return {"status": reply.status, "note": "The reply is too large to show. Ask for less."}
    if not isinstance(value := reply.value(), dict | list):
        return {"status": reply.status, "note": "The reply is not JSON, so it is not shown."}
    return replies.present(request, evolve(reply, data=json.dumps(sift(value)).encode()))


def sift(value: Json, depth: int = _DEPTH) -> Json:
    """A value with the fields that may hold credentials hidden."""
    if isinstance(value, dict | list) and not depth:
        return "…"
    if isinstance(value, list):
        return [sift(item, depth - 1) for item in value]
    if isinstance(value, dict):
        return {k: REDACTED if v and k in _HIDDEN else sift(v, depth - 1) for k, v in value.items()}
    return value
