"""The part of a surface or a host that lives in the service, and what the service lends it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from attrs import field, frozen

from cognix._model.json_values import Json, JsonObject

from ._app import Files
from ._validators import FUNCTION_OR_NONE, list_of

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

    from cognix.client import Client

T = TypeVar("T")


@frozen
class Delivery:
    """One entry of a channel's outbox."""

    event: str
    """`message.added` for a message in its whole form, `message.changed` for a notice that has
    grown since it was delivered, or `action.changed`."""
    data: JsonObject
    """The message or the action, as the HTTP API gives it."""
    silent: bool = False
    """Make no sound: it is quiet hours, the owner is here, or a notice will say the same."""


class Link(Protocol):
    """The service, as an attachment sees it."""

    @property
    def url(self) -> str:
        """Where links lead: the config's `public_url`, or else the address on loopback."""

    @property
    def folder(self) -> Path:
        """A private folder of its own, in the home."""

    @property
    def files(self) -> Files: ...

    def config(self, record: type[T]) -> T | None:
        """Its table of `config.toml` as an attrs record, with absolute paths; None if there is no
        such table. Raises `ConfigError`."""

    def connect(self) -> AbstractAsyncContextManager[Client]:
        """A client of the HTTP API, under this surface's name."""

    def load(self) -> Json:
        """What `save` last stored; None at first."""

    def save(self, state: Json) -> None:
        """Store a small value in the database. It is there after a crash. No secrets."""

    def complain(self, problem: str | None) -> None:
        """Say what is wrong, for `cognix doctor`. None says that it is mended."""

    def subscribe(self, wanted: bool) -> None:
        """Start or stop filling this channel's outbox. It lasts across restarts."""

    async def deliver(self, send: Callable[[Delivery], Awaitable[None]]) -> None:
        """Pass each entry of the outbox to `send`, in order, for ever. An entry is removed once
        `send` returns. If it raises, that becomes the complaint and it is tried again later."""


@frozen(kw_only=True)
class Attachment:
    """What a surface or a host runs and serves inside the service."""

    run: Callable[[], Awaitable[None]] | None = field(default=None, validator=FUNCTION_OR_NONE)
    """Runs under trio as an actor of its own, for ever. It is started again if it crashes."""
    is_channel: bool = False
    """Its `run` delivers the outbox to the owner, so a watch can name it among its `channels`."""
    routes: Sequence[BaseRoute] = field(default=(), validator=list_of(object))
    """Served under `/api/copilot/<name>`, to the owner alone. `ToolError` becomes a 400."""
    pages: Sequence[BaseRoute] = field(default=(), validator=list_of(object))
    """Served under `/<name>`, to anyone who can reach the port."""
