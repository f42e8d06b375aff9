"""What a brain is given to start its CLI, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from attrs import field, frozen

from ._wire import Reading, Wire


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
    keep: Path
    """A private folder that lasts, for what a later process needs in order to resume."""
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
    guards: Callable[[Reading], bool] = lambda reading: False
    """For a coding agent: whether the owner's or the project's rules restrict a read of this whole
    path. It then takes a card, and searches leave it out. Runs in a worker thread."""
    hidden: Sequence[Path] = ()
    """For a coding agent: what those rules deny even to commands. The sandbox hides it."""
    read_only: Sequence[Path] = ()
    """Likewise, what they deny writing to."""
    settings: tuple[str, ...] = ()
    """For a coding agent: globs, matched at any depth of the project, for the files and folders
    from which its CLI takes settings, rules or code. A write to one always takes a card."""


@frozen(kw_only=True)
class Job:
    """All that a CLI needs to start as a coding agent. It has its own tools, and none of ours."""

    command: Sequence[str]
    env: Mapping[str, str] = field(repr=False)
    cwd: Path
    """The owner's folder, where it works. Nothing of ours may be left there."""
    scratch: Path
    """As in `Session`. This and `keep` are all of Cognix's home that the sandbox shows."""
    keep: Path
    resume: str | None = None
