"""What a brain plugin declares."""

from collections.abc import Callable, Mapping, Sequence, Set
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from attrs import field, frozen

from ._probe import Probe
from ._session import Job, Launch, Session
from ._validators import FUNCTION, FUNCTION_OR_NONE, NAME, TEXT, is_list_of, matching, must_be

Lock: TypeAlias = Literal["no-native-tools", "asks-first", "none"]
Ability: TypeAlias = Literal["resume", "usage", "compact"]

_NAME = matching("letters, digits, `-` and `_`", r"[\w-]+")  # the owner's may be in any alphabet
_COMMAND = must_be("a list of one or more str", lambda it: it and is_list_of(str, it))
_LOCK = must_be(f"one of {get_args(Lock)}", lambda it: it in get_args(Lock))
_CAN = must_be(
    "a set of `resume`, `usage` and `compact`",
    lambda it: isinstance(it, Set) and it <= set(get_args(Ability)),
)
_POSITIVE = must_be("a number above 0", lambda it: isinstance(it, int | float) and it > 0)
_PROBE = must_be("a Probe or None", lambda it: isinstance(it, Probe | None))


@frozen(kw_only=True)
class Account:
    """What a CLI says about its owner's login, at no cost."""

    signed_in: bool | None = None
    """None if the CLI cannot tell."""
    models: Sequence[str] = ()


@frozen(kw_only=True)
class Brain:
    """An agent CLI that can answer for Cognix."""

    name: str = field(validator=_NAME)
    title: str = field(validator=TEXT)
    command: Sequence[str] = field(validator=_COMMAND)
    lock: Lock = field(validator=_LOCK)
    launch: Callable[[Session], Launch] = field(validator=FUNCTION)
    """Runs in a worker thread, so it may read and write files. It may raise `BrainError`."""
    can: frozenset[Ability] = field(default=frozenset(), validator=_CAN)
    """`resume`: it takes `Session.resume`. `usage`: it reports cost with `Spent`.
    `compact`: its wire has `compact`."""
    install: str = field(default="", validator=TEXT)
    """The command that installs the CLI."""
    login: str = field(default="", validator=TEXT)
    """A sentence that says how to sign in to it."""
    login_files: Callable[[Mapping[str, str]], Sequence[Path]] = field(
        default=lambda env: (), validator=FUNCTION
    )
    """Files that change when the owner signs in. Only their dates and sizes are looked at."""
    patience: float = field(default=60, validator=_POSITIVE)
    """Seconds that the CLI waits for one of our tools before it gives up."""
    account: Callable[[Sequence[str], Mapping[str, str]], Account] = field(
        default=lambda command, env: Account(), validator=FUNCTION
    )
    """Given the command and its environment. Runs in a worker thread, for `cognix brains`."""
    probe: Probe | None = field(default=None, validator=_PROBE)
    """Without one the lock cannot be proved, and the brain runs only with `allow_unproven`."""
    agent: Callable[[Job], Launch] | None = field(default=None, validator=FUNCTION_OR_NONE)
    """Starts the CLI as a coding agent that asks before every write, command and fetch, whatever
    the owner's configuration allows. Runs in a worker thread, and may raise `BrainError`."""


@frozen(kw_only=True)
class BrainProtocol:
    """Lets the owner add a brain in `config.toml` with `protocol = "<name>"`."""

    name: str = field(validator=NAME)
    launch: Callable[[Session], Launch] = field(validator=FUNCTION)
    can: frozenset[Ability] = field(default=frozenset(), validator=_CAN)
