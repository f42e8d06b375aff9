"""Claude Code's stream-json protocol: the opening, the check of the lock, and each run."""

# Frames are an open set: whatever matches no case is ignored.
# mypy: disable-error-code="exhaustive-match"

import contextlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from cognix.plugin import (
    BrainError,
    Handshake,
    Identity,
    Json,
    JsonObject,
    Ready,
    Send,
    Signal,
    Spent,
    Wire,
)

from .run import Run, complaint

SERVER = "cognix"
_PREFIX = f"mcp__{SERVER}__"


class ClaudeWire(Wire):
    def __init__(self, tools: Sequence[str]) -> None:
        self._tools = tools
        self._step: str | None = None
        """The request of the opening that awaits its response."""
        self._run: Run | None = None
        self._interrupts = 0
        self._total_usd = 0.0
        self._resets_at: datetime | None = None

    def open(self) -> Iterator[Signal]:
        yield from self._begin("initialize")

    def prompt(self, text: str) -> Iterator[Signal]:
        self._run = Run()
        yield Send({"type": "user", "message": {"role": "user", "content": text}})

    def interrupt(self) -> Iterator[Signal]:
        if self._run:
            self._run.stopping = True
            self._interrupts += 1
            yield _request(f"interrupt-{self._interrupts}", subtype="interrupt")

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "control_request", "request_id": request}:
                refusal = {"subtype": "error", "request_id": request, "error": "Not allowed."}
                yield Send({"type": "control_response", "response": refusal})
            case {"type": "control_response", "response": dict(response)} if self._step:
                if response.get("request_id") == self._step:
                    yield from self._advance(response)
            case {"type": "result"} if self._step:
                raise BrainError(complaint(frame))
            case {"type": "system", "subtype": "init"}:
                yield from self._on_init(frame)
            case {"type": "rate_limit_event", "rate_limit_info": dict(info)}:
                self._on_rate_limit(info)
            case _ if self._run:
                yield from self._follow(self._run, frame)

    def _begin(self, step: str, **arguments: Json) -> Iterator[Signal]:
        self._step = step
        yield Handshake(step)
        yield _request(step, subtype=step, **arguments)

    def _advance(self, response: JsonObject) -> Iterator[Signal]:
        if response.get("subtype") != "success":
            what = "reach Cognix's tools" if self._step != "initialize" else "start"
            raise BrainError(f"It could not {what}: {response.get('error')}")
        body = response.get("response")
        if self._step == "initialize":
            yield Identity(models=tuple(_names(body, "models", "value")))
            # The CLI connects in the background, and this is the request that waits for it.
            yield from self._begin("mcp_reconnect", serverName=SERVER)
        elif self._step == "mcp_reconnect":
            yield from self._begin("mcp_status")
        else:
            self._require_our_tools(_names(_our_server(body, "mcpServers"), "tools", "name"))
            self._step = None
            yield Ready()

    def _on_init(self, frame: JsonObject) -> Iterator[Signal]:
        """Check the lock, which the CLI restates at the start of every run."""
        tools = frame.get("tools")
        if not isinstance(tools, list):
            raise BrainError("It did not say which tools it has, so its lock cannot be checked.")
        if extra := [name for name in map(str, tools) if not name.startswith(_PREFIX)]:
            raise BrainError(f"It has tools that Cognix did not give it: {', '.join(extra)}.")
        _our_server(frame, "mcp_servers")
        self._require_our_tools([name.removeprefix(_PREFIX) for name in tools])
        match frame:
            case {"session_id": str(session), "model": str(model)}:
                yield Identity(session=session, model=model)
        if self._run and self._run.stopping:
            yield from self.interrupt()  # one that came while the prompt was queued did nothing

    def _require_our_tools(self, offered: Sequence[str]) -> None:
        if missing := [tool for tool in self._tools if tool not in offered]:
            raise BrainError(f"It did not load Cognix's tools: {', '.join(missing)}.")

    def _on_rate_limit(self, info: JsonObject) -> None:
        # A passing 429 is "rejected" too, but names neither a limit nor a time.
        named = info.get("rateLimitType") or info.get("resetsAt")
        reached = info.get("status") == "rejected" and named and not info.get("isUsingOverage")
        self._resets_at = None
        if reached:
            with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
                self._resets_at = datetime.fromtimestamp(info["resetsAt"], UTC)
        if self._run:
            self._run.limited = bool(reached)

    def _follow(self, run: Run, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"type": "stream_event"}:
                yield from run.stream(frame)
            case {"type": "assistant"}:
                yield from run.message(frame)
            case {"type": "system", "subtype": "api_retry"}:
                yield from run.retry(frame)
                if run.refused:
                    yield from self.interrupt()
            case {"type": "result"}:
                self._run = None
                if (usd := self._cost(frame)) > 0:
                    yield Spent(usd)
                yield run.end(frame, self._resets_at)

    def _cost(self, result: JsonObject) -> float:
        before = self._total_usd
        match result:
            case {"total_cost_usd": float(total) | int(total)}:
                self._total_usd = total
        match result:
            # Better than the total, which after a resume includes the earlier processes' cost.
            case {"model_usage_since_last_result": dict(models)}:
                return sum(map(_model_cost, models.values()))
        return self._total_usd - before


def _request(request_id: str, **request: Json) -> Send:
    return Send({"type": "control_request", "request_id": request_id, "request": request})


def _model_cost(usage: Json) -> float:
    match usage:
        case {"costUSD": float(usd) | int(usd)}:
            return usd
    return 0


def _records(parent: Json, key: str) -> list[JsonObject]:
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _names(parent: Json, key: str, field: str) -> list[str]:
    return [str(record[field]) for record in _records(parent, key) if field in record]


def _our_server(parent: Json, key: str) -> JsonObject:
    """Return the state of our MCP server, which must be connected and the only one."""
    if extra := [name for name in _names(parent, key, "name") if name != SERVER]:
        raise BrainError(f"It has MCP servers that Cognix did not give it: {', '.join(extra)}.")
    for server in _records(parent, key):
        if server.get("status") == "connected":
            return server
    raise BrainError("It is not connected to Cognix's tools.")
