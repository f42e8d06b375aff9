"""What a brain plugin declares."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from attrs import frozen

from ._probe import Probe
from ._session import Job, Launch, Session

Lock: TypeAlias = Literal["no-native-tools", "asks-first", "none"]
Ability: TypeAlias = Literal["resume", "usage", "compact"]


@frozen(kw_only=True)
class Account:
    """What a CLI says about its owner's login, at no cost."""

    signed_in: bool | None = None
    """None if the CLI cannot tell."""
    models: Sequence[str] = ()


@frozen(kw_only=True)
class Brain:
    """An agent CLI that can answer for Cognix."""

    name: str
    title: str
    command: Sequence[str]
    lock: Lock
    launch: Callable[[Session], Launch]
    """Runs in a worker thread, so it may read and write files. It may raise `BrainError`."""
    can: frozenset[Ability] = frozenset()
    """`resume`: it takes `Session.resume`. `usage`: it reports cost with `Spent`.
    `compact`: its wire has `compact`."""
    install: str = ""
    """The command that installs the CLI."""
    login: str = ""
    """A sentence that says how to sign in to it."""
    login_files: Callable[[Mapping[str, str]], Sequence[Path]] = lambda env: ()
    """Files that change when the owner signs in. Only their dates and sizes are looked at."""
    patience: float = 60
    """Seconds that the CLI waits for one of our tools before it gives up."""
    account: Callable[[Sequence[str], Mapping[str, str]], Account] = lambda command, env: Account()
    """Given the command and its environment. Runs in a worker thread, for `cognix brains`."""
    probe: Probe | None = None
    """Without one the lock cannot be proved, and the brain runs only with `allow_unproven`."""
    agent: Callable[[Job], Launch] | None = None
    """Starts the CLI as a coding agent that asks before every write, command and fetch, whatever
    the owner's configuration allows. Runs in a worker thread, and may raise `BrainError`."""


@frozen(kw_only=True)
class BrainProtocol:
    """Lets the owner add a brain in `config.toml` with `protocol = "<name>"`."""

    name: str
    launch: Callable[[Session], Launch]
    can: frozenset[Ability] = frozenset()
