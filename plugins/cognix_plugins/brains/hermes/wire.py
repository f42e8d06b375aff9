"""ACP, and what our plugin inside Hermes adds: proof that it loaded, and word of retries."""

import json
from collections.abc import Iterator

from attrs import evolve

from cognix.plugin import (
    BrainError,
    Ended,
    Identity,
    Json,
    JsonObject,
    Paragraph,
    Retrying,
    Session,
    Signal,
    Text,
)

from .._shared import endings
from .._shared.fields import count, dig, objects, text
from ..acp import AcpWire

_REPORT = "cognix: "


class HermesWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(evolve(session, model=None), instructed=True)  # both are in its home
        self._locked = self._after_call = False
        self._limit: Ended | None = None
        self._load_error = ""

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if "result" in frame and not self._locked:
            if dig(frame, "result", "_meta", "cognix") != "locked":
                reason = "It did not load the plugin that turns its tools off."
                raise BrainError(f"{reason} {self._load_error}".strip())
            self._locked = True
        if models := dig(frame, "result", "models"):
            yield _identity(models)
        for signal in super().receive(frame):
            match signal:
                case Ended(outcome="interrupted") if self._limit:
                    yield self._limit
                case Paragraph():
                    self._after_call = True
                    yield signal
                case Text(words) if self._after_call:  # Hermes adds a blank line of its own
                    self._after_call = False
                    yield Text(words.lstrip("\n"))
                case _:
                    yield signal

    def prompt(self, text: str) -> Iterator[Signal]:
        self._limit = None
        return super().prompt(text)

    def overhear(self, line: str) -> Iterator[Signal]:
        if "Failed to load plugin 'cognix'" in line:
            self._load_error = line
        elif self.running and line.startswith(_REPORT):
            try:
                report = json.loads(line.removeprefix(_REPORT))
            except (ValueError, RecursionError):
                return
            if dig(report, "retryable"):
                yield from self._on_retry(report)

    def _on_retry(self, report: Json) -> Iterator[Signal]:
        reason = text(report, "error_message")
        if limit := endings.usage_limit(reason):  # it would wait, for up to ten minutes a try
            self._limit = limit
            yield from self.interrupt()
            return
        attempt, attempts = count(report, "retry_count") + 1, count(report, "max_retries") - 1
        if attempt <= attempts:
            yield Paragraph()  # the answer starts over
            yield Retrying(reason, attempt, attempts)


def _identity(models: Json) -> Identity:
    """Hermes' ids begin with the provider. Its names are what the provider calls a model."""
    names = {
        text(each, "modelId"): text(each, "name") for each in objects(models, "availableModels")
    }
    return Identity(model=names.get(text(models, "currentModelId")), models=tuple(names.values()))
