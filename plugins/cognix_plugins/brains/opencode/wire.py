"""ACP, and what OpenCode says only in its log: retries, limits and a lost MCP server."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator

from cognix.plugin import (
    BrainError,
    Ended,
    Identity,
    JsonObject,
    Paragraph,
    Retrying,
    Session,
    Signal,
)
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import ending_for_limit, text

_RETRIES = 5
_FIELD = re.compile(r'(?:^| )([\w.]+)=("(?:[^"\\]|\\.)*"|\S*)')
_ERROR_CLASS = re.compile(r"^\w*Error: ")
_BUSY = re.compile(r"rate.?limit|too many requests|overloaded|try again", re.IGNORECASE)


class OpenCodeWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(session, instructed=True)
        self._message = ""  # the id of the message that the model is writing
        self._summary: str | None = None  # the id of the latest that is a summary for itself
        self._tries = 0
        self._error = ""

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if text(frame, "params", "update", "messageId") == self._summary:
            return
        for signal in super().receive(frame):
            models = signal.models if isinstance(signal, Identity) else None
            if models is not None and (provider := self._missing_provider(models)):
                # Left alone, it would send the thread to a hosted model of its own choice.
                yield Ended("logged_out", f"It is not signed in to {provider}.")
                return
            yield signal

    def overhear(self, line: str) -> Iterable[Signal]:
        entry = _fields(line)
        match entry.get("message"):
            case "server unavailable" if entry.get("key") == "cognix":
                raise BrainError("It could not connect to Cognix's tools.")
            case "process" if entry.get("level") == "INFO":
                self._message, self._tries, self._error = entry.get("messageID", ""), 0, ""
            case "stream" if self.running:
                yield from self._on_try(entry)
            case "stream error" if self.running:
                yield from self._on_error(entry)
            case _:
                pass

    def _missing_provider(self, models: Iterable[str]) -> str:
        providers = {model.partition("/")[0] for model in models}
        wanted, slash, _ = (self.session.model or "").partition("/")
        if slash and wanted not in providers:
            return wanted
        return "" if providers else "any provider"

    def _on_try(self, entry: dict[str, str]) -> Iterator[Signal]:
        if entry.get("agent") == "compaction":
            self._summary = self._message or None
        if self._tries:
            yield Paragraph()  # the answer starts over
            yield Retrying(self._error or "The connection was lost.", self._tries, _RETRIES)
        self._tries += 1
        self._error = ""

    def _on_error(self, entry: dict[str, str]) -> Iterator[Signal]:
        """The log does not say whether a retry follows, or when; that may be hours away."""
        cause = entry.get("error.error") or entry.get("error.error.message", "")
        self._error = _ERROR_CLASS.sub("", cause)
        if limit := ending_for_limit(self._error):
            yield from self.abort(limit)
        elif _BUSY.search(self._error) and self._tries <= _RETRIES:
            yield Retrying(self._error, self._tries, _RETRIES)


def _fields(line: str) -> dict[str, str]:
    """The `key=value` pairs of a log entry. A value with a space in it is a JSON string."""
    if not line.startswith("timestamp="):
        return {}
    fields = dict(_FIELD.findall(line))
    for key, value in fields.items():
        if value.startswith('"'):
            with contextlib.suppress(ValueError):
                fields[key] = json.loads(value)
    return fields
