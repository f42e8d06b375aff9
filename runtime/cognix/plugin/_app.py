"""What the running service lends to its tool families."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Protocol

from attrs import frozen

from cognix._model.files import File, FileData
from cognix._model.json_values import JsonObject
from cognix._model.links import Screen


@frozen
class Passage:
    """A piece of one page of the docs, under one heading."""

    path: str
    heading: str
    text: str
    url: str | None = None
    """The real page at that heading, where there is one."""


@frozen
class Findings:
    """What a search of the docs found."""

    passages: Sequence[Passage]
    """Best first."""
    outline: str | None = None
    """The docs' pages to choose from, if the passages match weakly."""
    note: str | None = None
    """Why the passages may be incomplete, such as that indexing is under way."""


class Docs(Protocol):
    """The installed docs: the host's, and Cognix's own manual."""

    async def search(self, query: str, limit: int = 5) -> Sequence[Passage]:
        """The passages that best answer a question, best first."""

    async def find(self, phrasings: Sequence[str], limit: int = 5) -> Findings:
        """Search for up to five phrasings of one question together."""

    async def read(self, path: str) -> Sequence[Passage]:
        """All of one page, in order; nothing if there is no such page."""


class Settings(Protocol):
    """The owner's settings."""

    def read(self) -> JsonObject:
        """Every setting."""

    def check(self, changes: JsonObject) -> JsonObject:
        """The settings as they would be after `changes`. Raises `ToolError` if one is wrong."""

    def change(self, changes: JsonObject) -> None:
        """Check and save `changes`."""


class Texts(Protocol):
    """Stored texts, each a dict with `id`, `name`, `text` and `created_at`."""

    def all(self) -> Sequence[JsonObject]:
        """Every item, oldest first."""

    def get(self, item_id: str) -> JsonObject | None:
        """One item, if it is there."""

    def check(self, text: str, *, name: str = "") -> None:
        """Raise `ToolError` if `put` would refuse this."""

    def put(self, text: str, *, name: str = "", item_id: str | None = None) -> JsonObject:
        """Add an item, or replace the one with `item_id`. Raises `ToolError` past a limit."""

    def delete(self, item_id: str) -> bool:
        """Remove an item; false if it was not there."""


class Watches(Protocol):
    """The owner's watches, reminders and automations, each as the HTTP API gives it."""

    def kinds(self) -> Sequence[JsonObject]: ...

    def all(self) -> Sequence[JsonObject]: ...

    def get(self, watch_id: str) -> JsonObject | None: ...

    async def check(self, fields: JsonObject, watch_id: str | None = None) -> JsonObject:
        """The watch as `put` would leave it. Raises `ToolError`."""

    async def put(
        self, fields: JsonObject, watch_id: str | None = None, *, asked_at: datetime | None = None
    ) -> JsonObject:
        """Add a watch, or change these fields of the one with `watch_id`. Its time is read as of
        `asked_at`, so one that has passed since then fires late."""

    def delete(self, watch_id: str) -> bool: ...


class Agents(Protocol):
    """Coding agents on this machine, each as the HTTP API gives it. Raises `ToolError`."""

    def all(self) -> Sequence[JsonObject]: ...

    def get(self, agent_id: str) -> JsonObject | None: ...

    def output(self, agent_id: str) -> JsonObject:
        """The end of its last run: `{last_steps, text}`."""

    def options(self) -> JsonObject:
        """`{clis, folders, limit}`."""

    async def plan(
        self,
        task: str,
        *,
        cli: str | None,
        folder: str | None,
        name: str | None,
        follow_up: str | None = None,
    ) -> JsonObject:
        """What `create` would start: `{name, cli, command, downloads, folder, task, sandboxed}`."""

    async def create(self, plan: JsonObject, turn: str, *, on_copy: bool = False) -> JsonObject: ...

    def check_message(self, agent_id: str, text: str) -> None: ...

    async def message(self, agent_id: str, text: str, turn: str) -> JsonObject: ...

    async def stop(self, agent_id: str) -> JsonObject: ...

    def rename(self, agent_id: str, name: str) -> JsonObject: ...


class Files(Protocol):
    """The stored files. Each method gives None for one that is not there."""

    def get(self, file_id: str) -> File | None: ...

    def text(self, file_id: str) -> str | None:
        """What a brain may read of it, redacted. None too if it has no text."""

    def content(self, file_id: str) -> FileData | None:
        """Its bytes, for an upload. They are not for a brain."""


class Activity(Protocol):
    """Every change and refusal, each a dict with `id`, `at`, `title`, `verdict` and `can_undo`."""

    def today(self) -> date:
        """In the owner's time zone, as each day here is."""

    def get(self, action_id: str) -> JsonObject | None: ...

    def between(
        self, first: date | None, last: date | None, host: str | None, limit: int
    ) -> Sequence[JsonObject]:
        """The last ones of those days, oldest first."""


class App(Protocol):
    """The service, as a tool family sees it."""

    @property
    def docs(self) -> Docs: ...

    @property
    def settings(self) -> Settings: ...

    @property
    def memory(self) -> Texts:
        """Facts that the owner approved. Every brain is told all of them."""

    @property
    def artifacts(self) -> Texts:
        """Published files. Each item also has its `url`."""

    @property
    def watches(self) -> Watches: ...

    @property
    def agents(self) -> Agents: ...

    @property
    def files(self) -> Files: ...

    @property
    def activity(self) -> Activity: ...

    @property
    def screens(self) -> Sequence[Screen]: ...

    def status(self) -> JsonObject:
        """Live state: what `GET /status` gives."""

    def search_thread(self, query: str, limit: int = 10) -> Sequence[JsonObject]:
        """Earlier messages that match, best first, each `{id, role, created_at, text}`.

        It blocks, and may be called from a worker thread.
        """

    def message_text(self, message_id: str) -> str | None:
        """The whole text of one message, if there is such a message."""

    def export_thread(self) -> str:
        """The whole thread, as Markdown."""
