"""What the three model APIs share: a request in common terms, and helpers for replies."""

import base64
import json
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import attrs

from .parts import Break, CallTool, Content, Refuse, UsageLimit

Json = dict[str, Any]
LIMIT_MESSAGE = "The usage limit has been reached"


@attrs.frozen
class RequestContent:
    """What a dialect reads from the body of a request."""

    tools: list[str]
    system: str
    prompt: str
    results: list[str]


@attrs.frozen
class ModelRequest:
    """One request to the model."""

    dialect: str
    """`anthropic`, `chat` or `responses`."""
    path: str
    """The path, without its query."""
    headers: Mapping[str, str] = attrs.field(repr=False)
    """The headers, with their names in lower case."""
    body: Json = attrs.field(repr=False)
    size: int
    """The length of the body in bytes."""
    tools: list[str]
    """The names on offer. A tool inside a namespace is `<namespace>__<name>`."""
    system: str = attrs.field(repr=False)
    prompt: str
    """The text of the last user message that has any."""
    results: list[str]
    """The text of each tool result, oldest first."""

    @property
    def text(self) -> str:
        """Every string in the body, one to a line: the place to look for a leak."""
        return "\n".join(_strings(self.body))

    @property
    def images(self) -> list[bytes]:
        """Each picture that is sent as a picture, and not as text, oldest first."""
        return [base64.b64decode(it.rpartition(",")[2]) for it in _images(self.body)]


def _images(value: object) -> Iterator[str]:
    match value:
        case {"type": "image", "source": {"data": str(data)}} | {
            "image_url": {"url": str(data)} | str(data)
        }:
            yield data
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _images(item)
        case _:
            pass


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def text_of(content: str | list[Json] | None) -> str:
    """Return the text of a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or [] if "text" in block)


def texts_by(messages: list[Json], *roles: str) -> list[str]:
    """Return the text of each message that has some and comes from one of `roles`."""
    texts = (text_of(each.get("content")) for each in messages if each.get("role") in roles)
    return [text for text in texts if text]


def last_prompt(messages: list[Json]) -> str:
    return next(reversed(texts_by(messages, "user")), "")


def offered_name(name: str, offered: list[str]) -> str:
    """Return the name under which a tool was offered, or `name` if it was not.

    Only a whole prefix is skipped, so that `read` is never taken for `cognix_docs_read`.
    """
    for prefix in ("", "(mcp_+)?cognix_+", ".+__"):
        for candidate in offered:
            if re.fullmatch(prefix + re.escape(name), candidate):
                return candidate
    return name


@attrs.frozen
class Response:
    """An HTTP response that is sent in one piece."""

    status: int
    body: Json
    headers: Mapping[str, str] = attrs.field(factory=dict)


class Dialect(Protocol):
    """A module that speaks one model API."""

    NAME: str

    def read(self, body: Json) -> RequestContent: ...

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
