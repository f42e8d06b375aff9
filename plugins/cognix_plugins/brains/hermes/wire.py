"""ACP, and what our plugin inside Hermes adds: proof that it loaded, and word of retries."""

import json
from collections.abc import Iterator

from attrs import evolve

from cognix.plugin import (
    BrainError,
    Identity,
    Json,
    JsonObject,
    Paragraph,
    Retrying,
    Session,
    Signal,
    Text,
)
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import (
    count,
    dig,
    ending_for_limit,
    objects,
    text,
)

INSTALL = "pipx install --force 'hermes-agent[acp,mcp]==0.19.0'"
"""The version that the plugin was tested in."""

_NOT_LOADED = "Failed to load plugin 'cognix'"
_REPORT = "cognix: "


class HermesWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(evolve(session, model=None), instructed=True)  # both are in its home
        self._locked = self._after_call = False

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if "result" in frame and not self._locked:
            if dig(frame, "result", "_meta", "cognix") != "locked":
                raise BrainError(_not_locked())
            self._locked = True
        if models := dig(frame, "result", "models"):
            yield _identity(models)
        if dig(frame, "result", "_meta", "sees_images") is False:
            self.sees_images = False  # it would have some other model describe each picture
        for signal in super().receive(frame):
            match signal:
                case Paragraph():
                    self._after_call = True
                    yield signal
                case Text(words) if self._after_call:  # Hermes adds a blank line of its own
                    self._after_call = False
                    yield Text(words.lstrip("\n"))
                case _:
                    yield signal

    def overhear(self, line: str) -> Iterator[Signal]:
        if _NOT_LOADED in line:
            raise BrainError(_not_locked(line))
        if self.running and line.startswith(_REPORT):
            try:
                report = json.loads(line.removeprefix(_REPORT))
            except (ValueError, RecursionError):
                return
            if dig(report, "retryable"):
                yield from self._on_retry(report)

    def _on_retry(self, report: Json) -> Iterator[Signal]:
        reason = text(report, "error_message")
        if limit := ending_for_limit(reason):  # it would wait, for up to ten minutes a try
            yield from self.abort(limit)
            return
        attempt, attempts = count(report, "retry_count") + 1, count(report, "max_retries") - 1
        if attempt <= attempts:
            yield Paragraph()  # the answer starts over
            yield Retrying(reason, attempt, attempts)


def _not_locked(cause: str = "") -> str:
    cause = cause.partition(_NOT_LOADED)[2].rstrip(".")
    reason = f"It did not load the plugin that turns its tools off{cause}."
    return f"{reason} For the version that Cognix supports, run: {INSTALL}"


def _identity(models: Json) -> Identity:
    """Hermes' ids begin with the provider. Its names are what the provider calls a model."""
    names = {
        text(each, "modelId"): text(each, "name") for each in objects(models, "availableModels")
    }
    return Identity(model=names.get(text(models, "currentModelId")), models=tuple(names.values()))
