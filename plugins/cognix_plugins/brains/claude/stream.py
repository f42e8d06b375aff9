"""Claude Code's stream-json protocol, as a brain and a coding agent both use it."""

# Frames are an open set: whatever matches no case is ignored.
# mypy: disable-error-code="exhaustive-match"

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime

from cognix.plugin import (
    BrainError,
    FileData,
    Handshake,
    Identity,
    Json,
    JsonObject,
    Send,
    Signal,
    Spent,
    Wire,
)
from cognix.plugin.frames import amount, objects

from .reply import Reply, complaint
from .usage import Gauge, allowances, reset_time

_CONTEXT = "get_context_usage"


class StreamWire(Wire):
    sees_images = True

    def __init__(self) -> None:
        self._step: str | None = None
        """The request of the opening that awaits its response."""
        self._reply: Reply | None = None
        self._images: Sequence[FileData] = ()
        self._gauge = Gauge()
        self._interrupts = 0
        self._total_usd = 0.0
        self._resets_at: datetime | None = None

    def open(self) -> Iterator[Signal]:
        yield from self._begin("initialize")

    def attach(self, images: Sequence[FileData]) -> None:
        self._images = images

    def prompt(self, text: str) -> Iterator[Signal]:
        self._reply = Reply()
        images, self._images = list(map(_image, self._images)), ()
        content = [*images, {"type": "text", "text": text}] if images else text
        yield Send({"type": "user", "message": {"role": "user", "content": content}})

    def interrupt(self) -> Iterator[Signal]:
        if self._reply:
            self._reply.stopping = True
            self._interrupts += 1
            key = f"interrupt-{self._interrupts}"
            yield control_request(key, subtype="interrupt", **self._stop_options())

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "control_request", "request_id": request}:
                yield from self._on_request(request, frame.get("request"))
            case {"type": "control_response", "response": dict(response)}:
                yield from self._on_response(response)
            case {"type": "result"} if self._step:
                raise BrainError(complaint(frame))
            case {"type": "system", "subtype": "init"}:
                yield from self._on_init(frame)
            case {"type": "rate_limit_event", "rate_limit_info": dict(info)}:
                self._on_rate_limit(info)
                yield from allowances(info)
            case _ if self._reply:
                self._gauge.watch(frame)
                yield from self._follow(self._reply, frame)

    @abstractmethod
    def _advance(self, response: JsonObject) -> Iterator[Signal]:
        """A step of the opening has succeeded. Begin the next, or end the opening."""

    @abstractmethod
    def _check(self, init: JsonObject) -> None:
        """Raise unless the CLI is as we started it. It says how it is at the start of each run."""

    def _stop_options(self) -> JsonObject:
        return {}

    def _begin(self, step: str, **arguments: Json) -> Iterator[Signal]:
        self._step = step
        yield Handshake(step)
        yield control_request(step, subtype=step, **arguments)

    def _measure(self) -> Send:
        """`summary` is worked out in the CLI, with no request to the provider."""
        return control_request(_CONTEXT, subtype=_CONTEXT, detail="summary")

    def _on_request(self, request: Json, call: Json) -> Iterator[Signal]:
        refusal = {"subtype": "error", "request_id": request, "error": "Not allowed."}
        yield Send({"type": "control_response", "response": refusal})

    def _on_response(self, response: JsonObject) -> Iterator[Signal]:
        if response.get("request_id") == _CONTEXT:
            self._gauge.calibrate(response.get("response"))
        elif self._step and response.get("request_id") == self._step:
            if response.get("subtype") != "success":
                what = "reach Cognix's tools" if self._step != "initialize" else "start"
                raise BrainError(f"It could not {what}: {response.get('error')}")
            if self._step == "initialize":
                yield Identity(models=tuple(names(response.get("response"), "models", "value")))
            yield from self._advance(response)

    def _on_init(self, frame: JsonObject) -> Iterator[Signal]:
        self._check(frame)
        match frame:
            case {"session_id": str(session), "model": str(model)}:
                yield Identity(session=session, model=model)
        if self._reply and self._reply.stopping:
            yield from self.interrupt()  # one that came while the prompt was queued did nothing

    def _on_rate_limit(self, info: JsonObject) -> None:
        # A passing 429 is "rejected" too, but names neither a limit nor a time.
        named = info.get("rateLimitType") or info.get("resetsAt")
        reached = info.get("status") == "rejected" and named and not info.get("isUsingOverage")
        self._resets_at = reset_time(info) if reached else None
        if self._reply:
            self._reply.limited = bool(reached)

    def _follow(self, reply: Reply, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "stream_event"}:
                yield from reply.stream(frame)
            case {"type": "assistant"}:
                yield from reply.message(frame)
            case {"type": "system", "subtype": "api_retry"}:
                yield from reply.retry(frame)
                if reply.refused:
                    yield from self.interrupt()
            case {"type": "system", "subtype": "compact_boundary"}:
                reply.compacted = True
            case {"type": "result"}:
                self._reply = None
                if (usd := self._cost(frame)) > 0:
                    yield Spent(usd)
                yield from self._gauge.read()
                yield reply.end(frame, self._resets_at)

    def _cost(self, result: JsonObject) -> float:
        before = self._total_usd
        self._total_usd = amount(result, "total_cost_usd") or before
        # Better than the total, which after a resume includes the earlier processes' cost.
        if isinstance(models := result.get("model_usage_since_last_result"), dict):
            return sum(amount(usage, "costUSD") for usage in models.values())
        return self._total_usd - before


def _image(image: FileData) -> JsonObject:
    source = {"type": "base64", "media_type": image.media_type, "data": image.as_base64()}
    return {"type": "image", "source": source}


def control_request(request_id: str, **request: Json) -> Send:
    return Send({"type": "control_request", "request_id": request_id, "request": request})


def names(parent: Json, key: str, field: str) -> list[str]:
    return [str(record[field]) for record in objects(parent, key) if field in record]
