"""The parts that a scripted reply is made of."""

import threading
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import attrs


@attrs.frozen(init=False)
class _Chunks:
    chunks: tuple[str, ...]

    def __init__(self, *chunks: str) -> None:
        object.__setattr__(self, "chunks", chunks)

    @property
    def text(self) -> str:
        return "".join(self.chunks)


@attrs.frozen(init=False)
class Say(_Chunks):
    """Answer with text. Each argument is one streamed chunk."""


@attrs.frozen(init=False)
class Think(_Chunks):
    """Reason aloud. Each argument is one streamed chunk."""


@attrs.frozen
class CallTool:
    """Call a tool.

    A short name such as `docs_search` becomes the prefixed name under which the CLI offered
    that tool. Any other name is sent as it is, offered or not. A tool that is offered as
    freeform gets the text of the argument `input`.
    """

    name: str
    arguments: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class Stall:
    """Hold the reply open until the client leaves, the model closes or `release` is called."""

    _released: threading.Event = attrs.field(factory=threading.Event, init=False, repr=False)

    def release(self) -> None:
        """Let the rest of the reply go out."""
        self._released.set()

    def wait(self, timeout: float) -> bool:
        """Block until released, and return false if `timeout` seconds pass first."""
        return self._released.wait(timeout)


@attrs.frozen
class Disconnect:
    """Drop the connection, leaving the reply unfinished."""


@attrs.frozen
class Refuse:
    """Answer with an HTTP error, in the shape that the dialect gives its errors."""

    status: int
    message: str = ""
    headers: Mapping[str, str] = attrs.field(factory=dict)


@attrs.frozen
class UsageLimit:
    """Answer as a provider does once the owner's plan is used up, so that the CLI does not retry.

    Claude Code passes on `resets_at` only under a subscription: give it a dummy
    `CLAUDE_CODE_OAUTH_TOKEN` in place of an API key.
    """

    resets_at: datetime | None = None


Content = Say | Think | CallTool
Break = Stall | Disconnect
ErrorReply = Refuse | UsageLimit
Reply = Content | Break | ErrorReply | Sequence[Content | Break]
Checked = ErrorReply | list[Content | Break]


def check(reply: Reply) -> Checked:
    """Return a reply as a refusal or a list of parts, or say why it cannot be sent."""
    if isinstance(reply, ErrorReply):
        return reply
    parts: list[Any] = list(reply) if isinstance(reply, list | tuple) else [reply]
    for part in parts:
        if isinstance(part, ErrorReply):
            raise TypeError(f"{part!r} is a whole reply: it cannot be in a list of parts")
        if not isinstance(part, Content | Break):
            raise TypeError(f"{part!r} is not a part of a reply, such as Say or CallTool")
    return parts
