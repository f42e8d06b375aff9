"""What a source of notices declares, and what it reports."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

from attrs import field, frozen

from cognix._model.json_values import Json, JsonObject
from cognix._model.links import Screen

from ._tools import parameters
from ._validators import FUNCTION, FUNCTION_OR_NONE, NAME, TEXT, list_of, matching, must_be


@frozen(kw_only=True)
class Report:
    """How one thing stands now. The engine decides whether that is worth a notice."""

    subject: str
    """What it is about, such as an agent's id. A later report on it replaces this one."""
    state: str
    """Any text. Without an `id`, the same state twice in a row is no news."""
    text: str = ""
    """One plain line for the owner. With none, the report only resolves an earlier problem."""
    tone: Literal["problem", "recovery", "news"] = "news"
    """A `problem` stands until its subject has another state. A `recovery` is told only after a
    problem. `news` with no `id` is told only after an earlier state: the first is the baseline."""
    detail: str = ""
    link: Screen | None = None
    kind: str = ""
    """From a feed: the kind of watch that wants it, such as `agent.waiting`."""
    name: str = ""
    """From a feed: what the owner calls the subject. A watch's `name` picks by it."""
    id: str | None = None
    """Makes this an event, which counts once however often it arrives."""
    about: tuple[str, ...] = ()
    """The ids by which the app knows the thing. A trigger's run gets them, and they show whether
    such a run made this news itself."""
    refers_to: tuple[tuple[str, str], ...] = ()
    """The kind and the id of each thing that it points at, as a log's entry does: `("task", "3")`.
    A run that changed one of them may have caused this news. An empty kind is any kind."""


class Notebook(Protocol):
    """What one watch remembers between polls. It is saved with their notices, or not at all."""

    is_new: bool
    """Whether the watch is being added, so that what is reported is only an example."""
    shared: dict[str, Any]
    """Not saved. The watches of one source get the same one as they are polled, one by one."""

    def read(self, keys: Iterable[str]) -> dict[str, str]:
        """The values of those keys that have one."""

    def write(self, values: Mapping[str, str]) -> None: ...


_SCHEMA = must_be("a JSON Schema with `properties`", lambda it: it and "properties" in it)
_MINUTES = must_be("a whole number above 0", lambda it: isinstance(it, int) and it > 0)


async def _accept(fields: JsonObject) -> None:
    pass


@frozen(kw_only=True)
class ReadyWatch:
    """A watch that needs only a few plain answers, such as "A new issue" in some repository."""

    name: str = field(validator=NAME)
    title: str = field(validator=TEXT)
    fields: Callable[[JsonObject], JsonObject] = field(validator=FUNCTION)
    """The watch's fields, given the answers."""
    parameters: JsonObject = field(factory=parameters, validator=_SCHEMA)
    """A JSON Schema for the answers."""
    host: str | None = None
    """Cognix sets it."""


@frozen(kw_only=True)
class WatchKind:
    """Something that the owner can ask to have watched. Each function gets the watch's fields."""

    name: str = field(validator=matching("letters, digits, `_` and `.`", r"[A-Za-z0-9_.]+"))
    description: str = field(validator=TEXT)
    title: Callable[[JsonObject], str] = field(validator=FUNCTION)
    """What one watch is called in the list, such as "CI on acme/shop"."""
    parameters: JsonObject = field(factory=parameters, validator=_SCHEMA)
    """A JSON Schema for the fields."""
    check: Callable[[JsonObject], Awaitable[None]] = field(default=_accept, validator=FUNCTION)
    """Raises `ToolError` to refuse a watch whose fields fit the schema."""
    poll: Callable[[JsonObject], Awaitable[Sequence[Report]]] | None = field(
        default=None, validator=FUNCTION_OR_NONE
    )
    """Reads the source, or raises `ToolError` with the reason. None if a feed reports it."""
    track: Callable[[JsonObject, Notebook], Awaitable[Sequence[Report]]] | None = field(
        default=None, validator=FUNCTION_OR_NONE
    )
    """In place of `poll`, for a source that remembers by itself: each of its reports is news. It
    is first called as the watch is added, with a blank notebook. What it gives then is only shown,
    as an example. The notebook is wiped when any field changes but `name`."""
    every_minutes: int = field(default=5, validator=_MINUTES)
    label: str = ""
    """What the owner picks it by, such as "A build fails". A field's is its schema's `title`."""
    shared_by: Sequence[str] = field(default=(), validator=list_of(str))
    """With `track`: the fields that name the source. Watches alike in these are polled together."""
    ready: Callable[[], Sequence[ReadyWatch]] = field(default=lambda: (), validator=FUNCTION)

    @property
    def is_polled(self) -> bool:
        return bool(self.poll or self.track)


Publish: TypeAlias = Callable[[Sequence[Report], Json], Awaitable[None]]
"""Takes reports and the cursor after them, and returns once both are saved together."""

Feed: TypeAlias = Callable[[Json, Publish], Awaitable[None]]
"""Follows a change feed from a cursor (None at first) until it fails; it is then called again.
It publishes as soon as it is connected, with no reports if there are none."""
