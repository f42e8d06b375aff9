"""A reply as a brain gets it, less the fields in which the daemon keeps credentials."""

import json

from attrs import evolve

from cognix.plugin import REDACTED, Json, JsonObject

from ..openapi import replies
from ..openapi.replies import summary
from ..openapi.request import Request
from ..openapi.transport import Reply

__all__ = ["present", "summary"]

_HIDDEN = {"env", "args", "argv", "headers", "notifyUrl"}
_DEPTH = 40


def present(request: Request, reply: Reply) -> JsonObject:
    if not reply.complete:  # cut JSON cannot be sifted
        return {"status": reply.status, "note": "The reply is too large to show. Ask for less."}
    if request.method == "PUT" and request.path.startswith("/api/clis/"):
        return {"status": reply.status}  # it repeats the launch settings in several forms
    if isinstance(value := reply.value(), dict | list):
        reply = evolve(reply, data=json.dumps(_sift(value, _DEPTH)).encode())
    return replies.present(request, reply)


def _sift(value: Json, depth: int) -> Json:
    if isinstance(value, dict | list) and not depth:
        return "…"
    if isinstance(value, list):
        return [_sift(item, depth - 1) for item in value]
    if isinstance(value, dict):
        return {
            k: REDACTED if v and k in _HIDDEN else _sift(v, depth - 1) for k, v in value.items()
        }
    return value
