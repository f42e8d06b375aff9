"""ACP, and what our extension adds: omp itself reports an error as if it were the answer."""

import re
from collections.abc import Iterator
from typing import Literal

from attrs import evolve

from cognix.plugin import (
    BrainError,
    Ended,
    Json,
    JsonObject,
    Occupancy,
    Retrying,
    Session,
    Signal,
    Text,
)
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import count, ending_for_error, items, text

_NO_LOGIN = ("No model selected", "No API key")
_SHRUNK = re.compile(r"Tokens: \d+ -> (\d{1,12})")
_OUTCOMES: dict[int, Literal["logged_out", "limit"]] = {
    401: "logged_out",
    402: "limit",
    429: "limit",
}


class OmpWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(session, instructed=True, defuse_mentions=True)
        self._failure: Ended | None = None  # of the model's latest answer

    def prompt(self, text: str) -> Iterator[Signal]:
        self._failure = None
        return super().prompt(text)

    def compact(self) -> Iterator[Signal]:
        self._failure = None
        return self.command("/compact")

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        match frame.get("method"):
            case "_cognix/no_tools":
                raise BrainError("It could not connect to Cognix's tools.")
            case "_cognix/text_only":
                self.text_only_models = set(map(str, items(frame, "params", "models")))
            case "_cognix/answered":
                self._failure = _failure(frame.get("params"))
            case "_cognix/retry" if self.running:
                tries = (count(frame, "params", name) or None for name in ("attempt", "attempts"))
                yield Retrying(_summary(frame.get("params")), *tries)
            case _:
                yield from self._without_errors_as_answers(frame)

    def _without_errors_as_answers(self, frame: JsonObject) -> Iterator[Signal]:
        for signal in super().receive(frame):
            match signal:
                case Text(words) if self._failure and self._failure.reason in words:
                    pass
                case Ended(outcome="completed") if self.printed is not None:
                    yield from _compacted(self.printed, self.window)
                case Ended(outcome="completed") if self._failure:
                    yield self._failure
                case Ended(outcome="failed", reason=reason) if reason.startswith(_NO_LOGIN):
                    yield Ended("logged_out", reason.partition("\n")[0])
                case _:
                    yield signal


def _compacted(report: str, window: int | None) -> Iterator[Signal]:
    """It gives the new size only in words."""
    if sizes := _SHRUNK.search(report):
        yield Occupancy(used=int(sizes[1]), window=window)
    yield Ended("completed") if sizes else Ended("failed", report or "It gave no reason.")


def _summary(report: Json) -> str:
    return text(report, "error").strip().partition("\n")[0]


def _failure(report: Json) -> Ended | None:
    if not (reason := _summary(report)):
        return None
    ended = ending_for_error({"message": reason})
    return evolve(ended, outcome=_OUTCOMES.get(count(report, "status"), ended.outcome))
