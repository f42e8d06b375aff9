"""One tool call of a coding agent, put together from its updates."""

from pathlib import Path
from typing import Literal

from cognix.plugin import BrainError, Edit, JsonObject, Permission, Reading, Work, visible
from cognix.plugin.frames import dig, objects, text

_KINDS: dict[str, Literal["read", "edit", "run"]] = {
    "read": "read",
    "search": "read",
    "edit": "edit",
    "delete": "edit",
    "move": "edit",
    "execute": "run",
}
_STATES: dict[str, Literal["running", "done", "failed"]] = {"completed": "done", "failed": "failed"}


class Step:
    """A subclass reads what its agent keeps in `rawInput`, which ACP leaves open."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.call: JsonObject = {}
        self.allowed: bool | None = None
        """The answer to its latest request."""
        self._edits: tuple[Edit, ...] = ()
        self._writes: tuple[str, ...] = ()

    @property
    def arguments(self) -> JsonObject:
        given = dig(self.call, "rawInput")
        return given if isinstance(given, dict) else {} if given is None else {"input": given}

    def update(self, fields: JsonObject) -> None:
        self.call |= {name: value for name, value in fields.items() if value is not None}
        self._edits = self.edits() or self._edits  # a result replaces the content that had them
        self._writes = tuple(dict.fromkeys(filter(None, [*self._writes, *self.writes()])))

    def edits(self) -> tuple[Edit, ...]:
        return tuple(
            Edit(text(item, "path"), text(item, "oldText"), text(item, "newText"))
            for item in objects(self.call, "content")
            if item.get("type") == "diff"
        )

    def writes(self) -> list[str]:
        """The files that it changes. The diffs leave out some, such as the source of a move."""
        if _KINDS.get(text(self.call, "kind")) != "edit":
            return []
        return [text(place, "path") for place in objects(self.call, "locations")]

    def command(self) -> str:
        return text(self.arguments, "command") if self.call.get("kind") == "execute" else ""

    def only_runs_in(self, folder: Path) -> bool:
        """Whether to run the command in `folder` is all that the call asks."""
        return self.arguments.keys() <= {"command", "description"}

    def output(self) -> str:
        pieces = (text(item, "content", "text") for item in objects(self.call, "content"))
        return "\n".join(filter(None, pieces))

    def reading(self) -> Reading | None:
        """What it reads, if that is all that it does."""
        return None

    def exit_status(self) -> int | None:
        return None

    def is_described(self) -> bool:
        """Whether enough is known of the call to ask about it. If not, a later update will do."""
        return True

    def ruling(self) -> bool | None:
        """The answer to its request, if there is no need to ask anyone."""
        return None

    def must_ask(self) -> bool:
        return self.call.get("kind") in ("delete", "edit", "execute", "fetch", "move")

    def check(self) -> None:
        """Raise if it went ahead with no request, as a later version of the agent might."""
        if self.must_ask() and self.call.get("status") == "completed" and self.allowed is None:
            raise BrainError(f"It did not ask before this step: {visible(self.work().label[:80])}")

    def work(self) -> Work:
        state = _STATES.get(text(self.call, "status"), "running")
        if state == "done" and self.exit_status():
            state = "failed"
        return Work(
            id=self.key,
            label=text(self.call, "title") or self.command() or "A tool",
            kind=_KINDS.get(text(self.call, "kind"), "other"),
            state="refused" if self.allowed is False else state,
            input=self.command(),
            output=self.output(),
            edits=self._edits,
            exit_status=self.exit_status(),
        )

    def permission(self, request: str, folder: Path) -> Permission:
        plain = self.only_runs_in(folder) and not self._edits
        return Permission(
            id=request,
            tool=text(self.call, "kind") or "other",
            arguments={"title": text(self.call, "title"), **self.arguments},
            command=(self.command() or None) if plain else None,
            edits=self._edits,
            writes=self._writes,
            reads=self.reading(),
            step=self.key,
        )
