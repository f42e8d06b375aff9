"""Pi's RPC mode.

`agent_end` does not end a run: Pi may go on to retry, or to compact the conversation and try
again. Only later versions say `agent_settled`. All announce what comes next before they read
another command, so at each possible end the wire asks for Pi's state, and the answer decides.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import define

from cognix.plugin import (
    BrainError,
    Ended,
    FileData,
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
from cognix.plugin.frames import (
    amount,
    count,
    dig,
    ending_for_error,
    ending_for_limit,
    ending_for_stop,
    items,
    objects,
    text,
)

_DIALOGS = ("select", "confirm", "input", "editor")
_ABORT = Send({"type": "abort"})
_LOGGED_OUT = re.compile(r"401\b|No model selected|No models available")


@define
class _Reply:
    """What is known so far of how the answer to one prompt will end."""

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
        self._reply: _Reply | None = None
        self._images: Sequence[FileData] = ()
        self._checks = 0
        self._window: int | None = None

    def open(self) -> Iterable[Signal]:
        return _step("get_available_models")

    def attach(self, images: Sequence[FileData]) -> None:
        self._images = images

    def prompt(self, text: str) -> Iterable[Signal]:
        self._reply = _Reply()
        frame: JsonObject = {"type": "prompt", "message": text}
        if self._images:
            frame["images"] = [
                {"type": "image", "mimeType": it.media_type, "data": it.as_base64()}
                for it in self._images
            ]
        self._images = ()
        return [Send(frame)]

    def interrupt(self) -> Iterator[Signal]:
        if self._reply:
            self._reply.cut_short = Ended("interrupted")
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
                if self._reply:
                    yield from self._on_event(self._reply, frame)

    def overhear(self, line: str) -> Iterator[Signal]:
        if "No models available" in line:  # and then it exits
            yield _ending("No models available.")

    def _on_response(self, frame: JsonObject) -> Iterator[Signal]:
        reply, data = self._reply, frame.get("data")
        match frame:
            case {"success": False, "command": "prompt"} if reply:
                self._reply = None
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
                self.sees_images = "image" in items(data, "model", "input")
                yield Identity(session=session, model=_name(dig(data, "model")))
                yield Ready()
            case {"id": str(check)} if reply and check == reply.check:
                if not (reply.goes_on or dig(data, "isStreaming") or dig(data, "isCompacting")):
                    self._reply = None
                    yield reply.cut_short or reply.ending or Ended("failed", "It gave no answer.")
            case _:
                pass

    def _on_event(self, reply: _Reply, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "agent_start"}:
                reply.goes_on, reply.check = False, None
                if reply.cut_short:  # an abort between two tries had nothing to stop
                    yield _ABORT
            case {"type": "message_update", "assistantMessageEvent": event}:
                yield from _content(event)
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                if usd := amount(message, "usage", "cost", "total"):
                    yield Spent(usd)
                if used := count(message, "usage", "totalTokens"):
                    yield Occupancy(used=used, window=self._window)
            case {"type": "auto_retry_start"}:
                reply.goes_on = True
                tries = (count(frame, name) or None for name in ("attempt", "maxAttempts"))
                yield from _retry(reply, Retrying(text(frame, "errorMessage"), *tries))
            case {"type": "auto_retry_end", "success": False}:
                reply.goes_on = False
                yield self._check(reply)
            case {"type": "compaction_end"} if reply.ending:  # and not the one before a prompt
                # It also says `willRetry` after an answer that overflowed, and then does not.
                reply.goes_on = reply.erred and frame.get("willRetry") is True
                yield self._check(reply)
            case {"type": "agent_end"}:
                # An error of Pi's own, such as a login that it cannot renew, is told only here.
                for message in objects(frame, "messages"):
                    if message.get("role") == "assistant":
                        reply.ending = _last_word(message)
                        reply.erred = message.get("stopReason") == "error"
                yield self._check(reply)
            case {"type": "agent_settled"}:
                reply.goes_on = False
                yield self._check(reply)
            case _:
                pass

    def _check(self, reply: _Reply) -> Send:
        self._checks += 1
        reply.check = f"check-{self._checks}"
        return Send({"type": "get_state", "id": reply.check})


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


def _retry(reply: _Reply, retrying: Retrying) -> Iterator[Signal]:
    """Pi retries any 429, even one that says that the plan is used up."""
    reply.cut_short = reply.cut_short or ending_for_limit(retrying.reason)
    yield _ABORT if reply.cut_short else retrying


def _last_word(message: Json) -> Ended:
    match text(message, "stopReason"):
        case "error":
            return _ending(text(message, "errorMessage"))
        case "aborted":
            return Ended("interrupted")
        case "length":
            return ending_for_stop("max_tokens")
        case _:
            return Ended("completed")


def _ending(error: str) -> Ended:
    return Ended("logged_out", error) if _LOGGED_OUT.match(error) else ending_for_error(error)
