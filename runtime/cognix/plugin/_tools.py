"""What a tool family declares, and what its tools give back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from attrs import field, frozen

from cognix._model.errors import ToolError
from cognix._model.files import File, FileData
from cognix._model.json_values import Json, JsonObject
from cognix._model.links import Screen, Source, Thing

from ._validators import NAME, list_of


class Risk(IntEnum):
    """What the gate does with a call."""

    READ = 0
    """Runs, as a quiet step."""
    REVERSIBLE = 1
    """Runs, and leaves a receipt with Undo."""
    CONSEQUENTIAL = 2
    """Runs only when the owner confirms its card."""
    NEVER = 3
    """Is refused."""


Extent: TypeAlias = Literal["brief", "whole", "pages"]
"""How much a read gives: what a model should get, all of its reply, or every item of its list."""


class Gateway(Protocol):
    """Lets a tool make further calls, each of which passes the gate."""

    async def call(self, tool: str, arguments: JsonObject, extent: Extent = "whole") -> Json:
        """The redacted content of a class 0 call. A change gives None, and joins the plan that
        the gate puts to the owner once the tool has returned. Raises `ToolError`."""


@frozen
class Call:
    """One call of a tool, with arguments that already fit its schema."""

    arguments: JsonObject
    before: Json = None
    """For a change: `Preview.before`, read again just now."""
    after: Json = None
    """For a change: `Preview.after`, as its card showed it."""
    turn: str = ""
    """The turn that made the call."""
    asked_at: datetime | None = None
    """For a change: when its card was drawn."""
    subject: Json = None
    """For a change: `Preview.subject`, read again just now."""
    extent: Extent = "brief"
    gateway: Gateway | None = None
    """For a tool that `plans`."""
    option: str | None = None
    """For a change: the one of `Preview.options` with which the owner confirmed it."""


@frozen(kw_only=True)
class Preview:
    """What a change would do, read from its target and never from the model's words."""

    title: str
    """What will happen, and in which app, in the tool's own words: "Edit an issue in Gitea"."""
    thing: Thing | None = None
    """What it happens to. The card adds its title, in quotes, and links to it."""
    before: Json = None
    """The part of the target that the call changes. A card goes stale if this moves."""
    after: Json = None
    subject: Json = None
    """The thing that the call acts on. The card shows it, and goes stale if any of it moves."""
    basis: Json = None
    """What else the card rests on, such as which server it is. Not shown; it too makes it stale."""
    readable: tuple[Json, Json] | None = None
    """`before` and `after` as the card shows them, such as with names beside ids."""
    deletes: bool = False
    """Whether it deletes a thing. A plan may hold only a few such steps."""
    link: Screen | None = None
    """A screen that the waiting card leads to."""
    reversible: bool = True
    """False if this call has no way back. A class 1 call then gets a card."""
    note: str = ""
    """What else the owner should know before they confirm."""
    call: JsonObject | None = None
    """For the card of an Undo: the exact call that it will make."""
    options: Mapping[str, str] = field(factory=dict)
    """Further ways to confirm, each a name and its button's label. Only the owner can pick one."""


@frozen
class Result:
    """What a tool found or did. The gate bounds and redacts `content` for the brain."""

    content: Json
    summary: str = ""
    """A few words for the step's line, such as "3 results"."""
    sources: Sequence[Source] = ()
    link: Screen | None = None
    gap: str | None = None
    """A question that the docs could not answer."""
    undo: Json = None
    """For a change: what `Tool.undo` needs to take it back. It is stored, so no secrets."""
    note: str = ""
    """For a change: what its receipt must add to "Done" to be true."""
    subject: Json = None
    """For a change: `Preview.subject` as the change left it, if that was read. A plan excuses
    what moved there as its own doing."""
    files: Sequence[FileData] = ()
    """For a read: files for the owner. The gate stores them, and tells the brain their ids."""
    pictures: Sequence[File] = ()
    """For a read: stored pictures to show the brain, as those among `files` are."""
    unfinished: bool = False
    """For a change: the app only took it on, so its receipt says "Accepted" and not "Done"."""


class Refused(ToolError):
    """The call is class 3. `screen` is where the owner can do it by hand."""

    def __init__(self, reason: str, screen: Screen | None = None) -> None:
        super().__init__(reason)
        self.screen = screen


class Misspelt(Refused):
    """The call names nothing that has a class. The brain may correct it and try again."""


class Conflict(ToolError):
    """The target changed since the action, so Undo would overwrite someone's work."""


class CredentialNeeded(ToolError):
    """The host wants a sign-in. The message says where; a change to a file means it is done."""

    def __init__(self, where: str, files: Sequence[Path] = ()) -> None:
        super().__init__(where)
        self.files = files


@frozen(kw_only=True)
class Tool:
    """Something that a brain can ask the gate to do.

    When a change fails with anything but `ToolError`, nobody knows whether it happened: its
    action reads "outcome unknown" and is never retried.
    """

    name: str
    description: str
    parameters: JsonObject
    """A JSON Schema for the arguments."""
    risk: Risk | Callable[[JsonObject], Risk | Awaitable[Risk]]
    """The class, or a function from the arguments to it, which may raise `ToolError`."""
    run: Callable[[Call], Awaitable[Result]]
    preview: Callable[[JsonObject], Awaitable[Preview]] | None = None
    """Needed unless the class is fixed at 0 or 3. It must change nothing."""
    undo: Callable[[Json], Awaitable[None]] | None = None
    """Needed if the class can be 1. It takes `Result.undo`, and may raise `Conflict`."""
    preview_undo: Callable[[Json], Awaitable[Preview | None]] | None = None
    """Called before `undo`, which waits for a card of its own if this gives a preview. It must
    change nothing, and may raise `Conflict`."""
    describes_host: bool = False
    """For a host's read that gives a list about its API, best first, and none of its data. A call
    that names no host runs on all of them."""
    sends_text: Callable[[JsonObject], Awaitable[bool]] | None = None
    """For a host's read: whether this call sends it text that the model chose. Without this
    function, any argument counts as such text."""
    relays: Callable[[JsonObject], Awaitable[bool]] | None = None
    """For a read of a host on this machine: whether the host passes this call on to another."""
    on_host: Callable[[JsonObject], bool] | None = None
    """For a tool that `Host.adapt` changed: whether this call reaches the host. Else all do."""
    plans: Sequence[str] = ()
    """For a class 0 tool: the tools that it may call through `Call.gateway`. It is on offer only
    while the first of them is."""


@frozen
class ToolFamily:
    """Tools that the owner switches on and off together."""

    name: str = field(validator=NAME)
    tools: Sequence[Tool] = field(validator=list_of(Tool))
    """Each is checked as it is loaded, so that a slip in one costs only that tool."""


def parameters(*, optional: Sequence[str] = (), **properties: JsonObject) -> JsonObject:
    """The JSON Schema of an object with exactly these properties, required unless `optional`."""
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if name not in optional],
        "additionalProperties": False,
    }
