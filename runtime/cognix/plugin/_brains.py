"""What a brain plugin declares."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from attrs import field, frozen

from ._wire import Wire

Lock: TypeAlias = Literal["no-native-tools", "asks-first", "none"]


@frozen(kw_only=True)
class Session:
    """All that a brain needs to start one CLI process."""

    command: Sequence[str]
    env: Mapping[str, str] = field(repr=False)
    """The owner's environment, less our secrets, plus what the config sets."""
    cwd: Path
    """The empty folder that the CLI runs in; the same one each time."""
    scratch: Path
    """A private folder for this process's files, removed when it ends."""
    instructions: str
    """The system prompt."""
    mcp_url: str
    mcp_token: str = field(repr=False)
    """Bearer token for `mcp_url`. Keep it out of `argv`, which other users can see."""
    tools: Sequence[str]
    """The names of the tools that the MCP server `cognix` offers."""
    model: str | None = None
    resume: str | None = None
    budget_usd: float | None = None


@frozen(kw_only=True)
class Launch:
    """How to start the CLI, locked, and the wire that will talk to it."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(repr=False)
    """The whole environment of the process; usually `Session.env` and a few switches."""
    wire: Wire


@frozen(kw_only=True)
class Brain:
    """An agent CLI that can answer for Cognix."""

    name: str
    title: str
    command: Sequence[str]
    lock: Lock
    launch: Callable[[Session], Launch]
    """Runs in a worker thread, so it may read and write files. It may raise `BrainError`."""
    can: frozenset[Literal["resume", "usage"]] = frozenset()
    """`resume`: it takes `Session.resume`. `usage`: it reports cost with `Spent`."""
    install: str = ""
    """The command that installs the CLI."""
    login: str = ""
    """The command that signs in to it."""
    login_files: Callable[[Mapping[str, str]], Sequence[Path]] = lambda env: ()
    """Files that change when the owner signs in. Only their dates and sizes are looked at."""
    patience: float = 60
    """Seconds that the CLI waits for one of our tools before it gives up."""
    proved_on: Sequence[str] = ()
    """The CLI versions against which the plugin's own tests proved the lock."""


@frozen(kw_only=True)
class BrainProtocol:
    """Lets the owner add a brain in `config.toml` with `protocol = "<name>"`."""

    name: str
    launch: Callable[[Session], Launch]
    can: frozenset[Literal["resume", "usage"]] = frozenset()
