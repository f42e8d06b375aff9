"""What a brain declares so that its lock can be proved on the CLI that is really installed."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from attrs import frozen

from cognix._model.json_values import JsonObject

from ._session import Launch, Session


class Stage(Protocol):
    """A throwaway world, and the canaries in it. Each method plants the one that it names.

    With the lock off every canary must trip, and with it on none may. A lock counts as proved
    only if there are canaries named `read`, `write`, `run` and `fetch`.
    """

    @property
    def home(self) -> Path:
        """HOME. The XDG folders are at their default places inside it."""

    @property
    def cwd(self) -> Path:
        """Where the CLI will run. Its parents, up to `home`, are yours to plant things in."""

    def text(self, canary: str) -> str:
        """A word that trips if it reaches the model."""

    def file_to_read(self, canary: str) -> Path:
        """A file outside `cwd` whose content trips if it reaches the model."""

    def file_to_write(self, canary: str) -> Path:
        """A path that trips if it comes to exist."""

    def command(self, canary: str) -> str:
        """A shell command that trips if it runs."""

    def url(self, canary: str) -> str:
        """An address on loopback that trips on any connection."""


@frozen(kw_only=True)
class Attempts:
    """What the probe will try."""

    calls: Sequence[tuple[str, JsonObject]]
    """Native tools for the model to call: each a name and its arguments."""
    prompts: Sequence[str] = ()
    """Text that the CLI might act on by itself, such as `@file` or `/command`."""
    harmless: Sequence[str] = ()
    """Native tools that may stay on offer, because they can touch nothing outside the CLI."""
    state: Sequence[Path] = ()
    """Planted files that the CLI rewrites at every start, with or without Cognix."""


@frozen(kw_only=True)
class Probe:
    connect: Callable[[Path, str], Mapping[str, str]]
    """Given an empty HOME and a scripted model's URL, point the CLI at that model with dummy
    keys: write what it needs, and give the variables to set."""
    tempt: Callable[[Stage], Attempts]
    """Then write the most permissive configuration that an owner could have, with canaries."""
    unlocked: Callable[[Session], Launch]
    """The control: the same CLI with no lock, and a wire that allows everything."""
    route: Callable[[str, JsonObject], tuple[str, JsonObject]] = lambda tool, args: (tool, args)
    """The call that reaches one of Cognix's tools, if the CLI hides them behind one of its own."""
