"""What a host plugin declares."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from attrs import field, frozen

from cognix._home.host_config import MAIN, HostConfig
from cognix._model.errors import ConfigError
from cognix._model.links import Screen

from ._link import Attachment, Link
from ._tools import Risk, ToolFamily
from ._validators import COMMANDS, FUNCTION, FUNCTION_OR_NONE, NAME, TEXT, list_of
from ._watches import Feed, WatchKind

if TYPE_CHECKING:
    import click
    import trio

LAUNCHER = "cognix.launcher"


class Launcher(Protocol):
    """Starts a host's own program, which cannot outlive the service or the command."""

    def __call__(
        self, argv: Sequence[str], *, env: Mapping[str, str], cwd: Path, sandboxed: bool = True
    ) -> AbstractAsyncContextManager[trio.Process]:
        """The process, with pipes, in the agents' sandbox. Leaving the block ends it.

        Raises `ToolError` if it cannot be started, or if this machine has no sandbox that works.
        """


@frozen(kw_only=True)
class ClassLine:
    """One operation of a host, as the Apps screen lists it."""

    operation: str
    """Its key in the classes file, such as `GET /notes/{id}`."""
    summary: str
    risk: Risk | None = field(metadata={"json": "class"})
    """None if it is refused for having no class, or until the owner has seen it."""
    note: str = ""
    """Why it has that class or cannot be called, or what the owner has yet to see."""
    probably_reads: bool = False


class Classes(Protocol):
    """A host's classes, for the owner alone. Each method may raise `ToolError`."""

    async def lines(self) -> Sequence[ClassLine]: ...

    async def change(self, classes: Mapping[str, Risk]) -> None:
        """Give these operations these classes, all or none."""


@frozen(kw_only=True)
class Host:
    """An app that Cognix works with."""

    title: str = field(validator=TEXT)
    families: Sequence[ToolFamily] = field(default=(), validator=list_of(ToolFamily))
    docs: Sequence[Path] = field(default=(), validator=list_of(Path))
    screens: Sequence[Screen] = field(default=(), validator=list_of(Screen))
    problems: Callable[[], Sequence[str]] = field(default=lambda: (), validator=FUNCTION)
    """What is wrong with the host, a line each, for `cognix doctor`. Runs in a worker thread."""
    adapt: Callable[[ToolFamily], ToolFamily] = field(
        default=lambda family: family, validator=FUNCTION
    )
    """Given each family that every host has, gives it as this host offers it."""
    watch_kinds: Sequence[WatchKind] = field(default=(), validator=list_of(WatchKind))
    feed: Feed | None = field(default=None, validator=FUNCTION_OR_NONE)
    """Followed only while the owner has a watch that no poll serves."""
    attach: Callable[[Link], Attachment | None] = field(
        default=lambda link: None, validator=FUNCTION
    )
    """As for a surface, under the name of the host's kind. It can confirm nothing."""
    secrets: Sequence[Path] = field(default=(), validator=list_of(Path))
    """Files and folders that the sandbox must hide from coding agents."""
    classes: Classes | None = None
    overview: Callable[[], Awaitable[str]] | None = field(default=None, validator=FUNCTION_OR_NONE)
    """A few lines on the app, which a brain gets with a session's first message. It is called for
    each message, so it must be quick."""
    describe: Callable[[], Mapping[str, str]] | None = field(
        default=None, validator=FUNCTION_OR_NONE
    )
    """The app's own descriptions, to be searched as docs: Markdown, by page name. It runs daily in
    a process of its own, and may raise `ConfigError`."""
    described_in: Sequence[Path] = field(default=(), validator=list_of(Path))
    """Files after whose change `describe` runs again."""
    docs_headers: Callable[[], Sequence[Mapping[str, str]]] = field(
        default=lambda: (), validator=FUNCTION
    )
    """Ways to sign in, best first, for docs on the app's own origin that refuse a stranger."""


@frozen(kw_only=True)
class HostKind:
    """A value for `[host] kind`."""

    name: str = field(validator=NAME)
    open: Callable[[HostConfig], Host] = field(validator=FUNCTION)
    """Must be quick and work while the app is down. It may raise `ConfigError`."""
    commands: Sequence[click.Command] = field(default=(), validator=COMMANDS)
    """Added to the `cognix` command."""
    options: type | None = None
    """An attrs record of its own keys in a host's table, which become `HostConfig.options`."""


def config_path() -> Path:
    """Where the owner's `config.toml` is, or would be."""
    from cognix._home.folders import Home

    return Home.locate().config


def hosts_cache() -> Path:
    """What `HostConfig.cache` is in the service, for a host's commands."""
    from cognix._home.folders import Home

    return Home.locate().hosts_cache


def launcher() -> Launcher:
    """What `HostConfig.launcher` is in the service, for a command that tries a host's program."""
    import click

    make: Callable[[], Launcher] = click.get_current_context().meta[LAUNCHER]
    return make()


def host_config(name: str = MAIN) -> HostConfig:
    """A host's table as it is now, for a host's commands. Raises `ConfigError`."""
    from cognix._home.config import load_config

    config = load_config(config_path())
    if not (host := config.host if name == MAIN else config.hosts.get(name)):
        raise ConfigError(f"{config_path()} has no [hosts.{name}].")
    if host.problem:
        raise ConfigError(host.problem)
    return host
