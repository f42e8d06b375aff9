"""Pi's RPC mode.

`agent_end` does not end a run: Pi may go on to retry, or to compact the conversation and try
again. Only later versions say `agent_settled`. All announce what comes next before they read
another command, so at each possible end the wire asks for Pi's state, and the answer decides.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from attrs import define

from cognix.plugin import (
    BrainError,
    Ended,
    Handshake,
    Identity,
    Json,
    JsonObject,
    Occupancy,
    Paragraph,
    Ready,
    Retrying,
    Send,
    Signal,
    Spent,
    Text,
    Thinking,
    Wire,
)

from .._shared import endings
from .._shared.fields import amount, count, dig, objects, text

_DIALOGS = ("select", "confirm", "input", "editor")
_ABORT = Send({"type": "abort"})
_LOGGED_OUT = re.compile(r"401\b|No model selected|No models available")


@define
class _Run:
    ending: Ended | None = None
    """How it ends if the model's latest message was the last."""
    cut_short: Ended | None = None
    """How it ends because we aborted it."""
    erred: bool = False
    goes_on: bool = False
    """Pi has said that it will ask the model again, and has not yet begun."""
    check: str | None = None
    """The id of the request for Pi's state whose answer may end the run."""


class PiWire(Wire):
    def __init__(self, tools: Collection[str], *, resume: str | None = None) -> None:
        self._tools = tools
        self._resume = resume
        self._run: _Run | None = None
        self._checks = 0
        self._window: int | None = None

    def open(self) -> Iterable[Signal]:
        return _step("get_available_models")

    def prompt(self, text: str) -> Iterable[Signal]:
        self._run = _Run()
        return [Send({"type": "prompt", "message": text})]

    def interrupt(self) -> Iterator[Signal]:
        if self._run:
            self._run.cut_short = Ended("interrupted")
            yield _ABORT

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "response"}:
                yield from self._on_response(frame)
            case {"type": "extension_ui_request", "id": dialog, "method": kind} if kind in _DIALOGS:
                yield Send({"type": "extension_ui_response", "id": dialog, "cancelled": True})
            case {"type": "tool_execution_end", "toolName": str(tool), "isError": False}:
                if tool not in self._tools:
                    raise BrainError(f"It ran `{tool}`, which is not one of Cognix's tools.")
            case _:
                if self._run:
                    yield from self._on_event(self._run, frame)

    def overhear(self, line: str) -> Iterator[Signal]:
        if "No models available" in line:  # and then it exits
            yield _ending("No models available.")

    def _on_response(self, frame: JsonObject) -> Iterator[Signal]:
        run, data = self._run, frame.get("data")
        match frame:
            case {"success": False, "command": "prompt"} if run:
                self._run = None
                yield _ending(text(frame, "error").partition("\n")[0])  # the rest is for its TUI
            case {"success": False}:
                raise BrainError(f"It refused `{text(frame, 'command')}`: {text(frame, 'error')}")
            case {"id": "get_available_models"}:
                yield Identity(models=tuple(map(_name, objects(data, "models"))))
                yield from _step("get_state")
            case {"id": "get_state"}:
                session = text(data, "sessionId")
                if self._resume and session != self._resume:  # it starts anew without a word
                    raise BrainError("It no longer has the conversation.")
                self._window = count(data, "model", "contextWindow") or None
                yield Identity(session=session, model=_name(dig(data, "model")))
                yield Ready()
            case {"id": str(check)} if run and check == run.check:
                if not (run.goes_on or dig(data, "isStreaming") or dig(data, "isCompacting")):
                    self._run = None
                    yield run.cut_short or run.ending or Ended("failed", "It gave no answer.")
            case _:
                pass

    def _on_event(self, run: _Run, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "agent_start"}:
                run.goes_on, run.check = False, None
                if run.cut_short:  # an abort between two tries had nothing to stop
                    yield _ABORT
            case {"type": "message_update", "assistantMessageEvent": event}:
                yield from _content(event)
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                if usd := amount(message, "usage", "cost", "total"):
                    yield Spent(usd)
                if used := count(message, "usage", "totalTokens"):
                    yield Occupancy(used=used, window=self._window)
            case {"type": "auto_retry_start"}:
                run.goes_on = True
                tries = (count(frame, name) or None for name in ("attempt", "maxAttempts"))
                yield from _retry(run, Retrying(text(frame, "errorMessage"), *tries))
            case {"type": "auto_retry_end", "success": False}:
                run.goes_on = False
                yield self._check(run)
            case {"type": "compaction_end"} if run.ending:  # and not the one before a prompt
                # It also says `willRetry` after an answer that overflowed, and then does not.
                run.goes_on = run.erred and frame.get("willRetry") is True
                yield self._check(run)
            case {"type": "agent_end"}:
                # An error of Pi's own, such as a login that it cannot renew, is told only here.
                for message in objects(frame, "messages"):
                    if message.get("role") == "assistant":
                        run.ending = _last_word(message)
                        run.erred = message.get("stopReason") == "error"
                yield self._check(run)
            case {"type": "agent_settled"}:
                run.goes_on = False
                yield self._check(run)
            case _:
                pass

    def _check(self, run: _Run) -> Send:
        self._checks += 1
        run.check = f"check-{self._checks}"
        return Send({"type": "get_state", "id": run.check})


def _step(command: str) -> list[Signal]:
    return [Handshake(command), Send({"type": command, "id": command})]


def _name(model: Json) -> str:
    return f"{text(model, 'provider')}/{text(model, 'id')}"


def _content(event: Json) -> Iterator[Signal]:
    match event:
        case {"type": "text_start"}:
            yield Paragraph()
        case {"type": "text_delta", "delta": str(delta)}:
            yield Text(delta)
        case {"type": "thinking_delta", "delta": str(delta)}:
            yield Thinking(delta)
        case _:
            pass


def _retry(run: _Run, retrying: Retrying) -> Iterator[Signal]:
    """Pi retries any 429, even one that says that the plan is used up."""
    run.cut_short = run.cut_short or endings.usage_limit(retrying.reason)
    yield _ABORT if run.cut_short else retrying


def _last_word(message: Json) -> Ended:
    match text(message, "stopReason"):
        case "error":
            return _ending(text(message, "errorMessage"))
        case "aborted":
            return Ended("interrupted")
        case "length":
            return endings.from_stop_reason("max_tokens")
        case _:
            return Ended("completed")


def _ending(error: str) -> Ended:
    return Ended("logged_out", error) if _LOGGED_OUT.match(error) else endings.from_error(error)
