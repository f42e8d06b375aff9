"""What the server needs from a model API, and what the three APIs share."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import attrs

from .parts import Break, CallTool, Content, Refuse, UsageLimit
from .request import Conversation, Json, ModelRequest

LIMIT_MESSAGE = "The usage limit has been reached"


@attrs.frozen
class Response:
    """An HTTP response that is sent in one piece."""

    status: int
    body: Json
    headers: Mapping[str, str] = attrs.field(factory=dict)


class Dialect(Protocol):
    """A module that speaks one model API."""

    NAME: str

    def read(self, body: Json) -> Conversation: ...

    def stream(
        self, request: ModelRequest, parts: Sequence[Content | Break]
    ) -> Iterator[str | Break]:
        """Yield a reply's server-sent events, with its breaks in their places."""

    def whole(self, request: ModelRequest, parts: Sequence[Content]) -> Json: ...

    def refuse(self, refusal: Refuse) -> Response: ...

    def usage_limit(self, limit: UsageLimit) -> Response: ...


def event(kind: str, /, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def arguments(call: CallTool) -> str:
    return json.dumps(dict(call.arguments))


def tokens(size: int) -> int:
    """Estimate tokens at one for every four bytes or characters."""
    return size // 4 + 1


def output_tokens(parts: Sequence[Content | Break]) -> int:
    return sum(
        tokens(len(arguments(part) if isinstance(part, CallTool) else part.text))
        for part in parts
        if isinstance(part, Content)
    )


def calls_a_tool(parts: Sequence[Content | Break]) -> bool:
    return any(isinstance(part, CallTool) for part in parts)
