"""The client's side of the Agent Client Protocol, version 1."""

import itertools
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from cognix.plugin import (
    BrainError,
    Ended,
    FileData,
    Handshake,
    Identity,
    Json,
    JsonObject,
    Launch,
    Occupancy,
    Paragraph,
    Ready,
    Send,
    Session,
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
    ending_for_stop,
    objects,
    text,
)

from ._calls import Calls

_VERSION = 1
_METHOD_NOT_FOUND = -32601
_BRIDGE = Path(__file__).with_name("_bridge.py")

_Then: TypeAlias = Callable[[Json], Iterable[Signal]]
_HANDLE = re.compile(r"(.+) \$(\d+\.\d+)", re.DOTALL)
_MENTION = re.compile(
    r"""
    (?<![a-z0-9_])                          # not in an email address
    @
    (?![a-z0-9][a-z0-9_/-]*[.,:;!?)`]?      # not a plain name: the working folder is empty
       (?:[ \n]|\Z))
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


class AcpWire(Wire):
    """One ACP session, in which the agent gets our MCP server and nothing else.

    ACP has no system prompt, so the instructions lead the first prompt. Pass `instructed=True`
    if the agent was given them some other way. Pass `defuse_mentions=True` if it attaches the file
    behind any `@path` in a prompt: such an `@` is then replaced with one that only looks the same.
    """

    _calls_class = Calls

    def __init__(
        self, session: Session, *, instructed: bool = False, defuse_mentions: bool = False
    ) -> None:
        self.session = session
        self._instructed = instructed or not session.instructions
        self._defuse_mentions = defuse_mentions
        self._ids = itertools.count(1)
        self._awaited: tuple[int, _Then] | None = None
        self._meter = _Meter(session.resume or "")
        self._prompted = self.running = self.stopping = False
        self._calls = self._calls_class(session.tools)
        self._aborted_with: Ended | None = None
        self._images: Sequence[FileData] = ()
        self.text_only_models: Collection[str] = ()
        """Those that cannot see pictures. ACP says only whether the agent can take one."""
        self.window: int | None = None
        self.printed: str | None = None
        """What the latest run has said, if it is a `command`. That is no answer to show."""

    @property
    def session_id(self) -> str:
        return self._meter.session_id

    def open(self) -> Iterator[Signal]:
        offer = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
        params = {"protocolVersion": _VERSION, "clientCapabilities": offer}
        yield from self._step("initialize", params, self._open_session)

    def attach(self, images: Sequence[FileData]) -> None:
        self._images = images

    def prompt(self, text: str) -> Iterator[Signal]:
        if self._defuse_mentions:
            text = _MENTION.sub("\N{FULLWIDTH COMMERCIAL AT}", text)
        if not (self._instructed or self._prompted):
            text = f"<instructions>\n{self.session.instructions}\n</instructions>\n\n{text}"
        self._prompted, self.printed = True, None
        yield from self._run(text)

    def command(self, line: str) -> Iterator[Signal]:
        """Start a run with one of the agent's own commands, such as `/compact`."""
        self.printed = ""
        return self._run(line)

    def _run(self, text: str) -> Iterator[Signal]:
        self.running, self._aborted_with = True, None
        self._calls = self._calls_class(self.session.tools)
        blocks = [{"type": "text", "text": text}]
        blocks += [
            {"type": "image", "mimeType": it.media_type, "data": it.as_base64()}
            for it in self._images
        ]
        self._images = ()
        params = {"sessionId": self._meter.session_id, "prompt": blocks}
        yield self._request("session/prompt", params, self._finish)

    def interrupt(self) -> Iterator[Signal]:
        if self.running and not self.stopping:
            self.stopping = True
            yield _send(method="session/cancel", params={"sessionId": self._meter.session_id})

    def abort(self, ending: Ended) -> Iterator[Signal]:
        """Interrupt the run, and have it end as `ending` says in place of `interrupted`."""
        self._aborted_with = ending
        return self.interrupt()

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if "method" not in frame:
            yield from self._on_response(frame)
        elif frame["method"] == "session/update":
            yield from self._on_update(dig(frame, "params", "update"))
        elif frame.get("id") is None:
            return
        elif frame["method"] == "session/request_permission":
            yield self._decide(frame)
        else:
            error = {"code": _METHOD_NOT_FOUND, "message": "Method not found"}
            yield _send(id=frame["id"], error=error)

    def mcp_servers(self, can: Json) -> list[JsonObject]:
        """The servers for a session, given the agent's capabilities."""
        server = _over_http if dig(can, "mcpCapabilities", "http") else _over_stdio
        return [server(self.session)] if self.session.mcp_url else []

    def meta(self, method: str) -> JsonObject:
        """What a subclass adds to a request, in the field that ACP keeps for extensions."""
        return {}

    def _request(self, method: str, params: JsonObject, then: _Then) -> Send:
        if meta := self.meta(method):
            params = {**params, "_meta": meta}
        self._awaited = (next(self._ids), then)
        return _send(id=self._awaited[0], method=method, params=params)

    def _step(self, method: str, params: JsonObject, then: _Then) -> Iterator[Signal]:
        yield Handshake(method)
        yield self._request(method, params, then)

    def _on_response(self, frame: JsonObject) -> Iterator[Signal]:
        if self._awaited is None or frame.get("id") != self._awaited[0]:
            return
        (_, then), self._awaited = self._awaited, None
        if frame.get("error") is None:
            yield from then(frame.get("result"))
        else:
            yield self._end(ending_for_error(frame["error"]))

    def _open_session(self, greeting: Json) -> Iterator[Signal]:
        if (version := dig(greeting, "protocolVersion")) not in (_VERSION, None):
            raise BrainError(f"It speaks version {version} of ACP, and Cognix speaks {_VERSION}.")
        can = dig(greeting, "agentCapabilities")
        self.sees_images = dig(can, "promptCapabilities", "image") is True
        params = {"cwd": str(self.session.cwd), "mcpServers": self.mcp_servers(can)}
        earlier = {"sessionId": self._meter.session_id, **params}
        if not self.session.resume:
            yield from self._step("session/new", params, self._choose_model)
        elif dig(can, "sessionCapabilities", "resume") not in (None, False):
            yield from self._step("session/resume", earlier, self._choose_model)
        elif dig(can, "loadSession"):
            yield from self._step("session/load", earlier, self._choose_model)
        else:
            yield Ended("failed", "It cannot resume a session.")

    def _choose_model(self, opened: Json) -> Iterator[Signal]:
        self._meter.session_id = text(opened, "sessionId") or self._meter.session_id
        if not self._meter.session_id:
            raise BrainError("Its answer to `session/new` has no `sessionId`.")
        option, wanted = _model_option(opened), self.session.model
        yield from _identify(option)
        if (wanted or text(option, "currentValue")) in self.text_only_models:
            self.sees_images = False
        if not wanted or wanted == option.get("currentValue"):
            yield from self._ready()
        elif option:
            params = {
                "sessionId": self._meter.session_id,
                "configId": option["id"],
                "value": wanted,
            }
            yield from self._step(
                "session/set_config_option", params, lambda _: self._ready(model=wanted)
            )
        else:
            yield Ended("failed", f"It offers no choice of model, so it cannot use {wanted}.")

    def _ready(self, model: str | None = None) -> Iterator[Signal]:
        yield Identity(session=self._meter.handle, model=model)
        yield Ready()

    def _finish(self, result: Json) -> Iterator[Signal]:
        yield self._end(ending_for_stop(text(result, "stopReason")))

    def _end(self, ended: Ended) -> Ended:
        if self.stopping and ended.outcome in ("completed", "failed"):
            ended = Ended("interrupted")
        self.running = self.stopping = False
        return (
            self._aborted_with if self._aborted_with and ended.outcome == "interrupted" else ended
        )

    def _on_update(self, update: Json) -> Iterator[Signal]:
        words = text(update, "content", "text")
        match text(update, "sessionUpdate"):
            case "usage_update":
                if spent := self._meter.read(dig(update, "cost")):
                    yield Identity(session=self._meter.handle)
                    yield Spent(spent)
                if used := count(update, "used"):
                    self.window = count(update, "size") or None
                    yield Occupancy(used=used, window=self.window)
            case "config_option_update":
                yield from _identify(_model_option(update))
            case _ if not (self._prompted or self.running):
                pass  # history that `session/load` replays
            case "agent_message_chunk" if self.printed is not None:
                self.printed += words
            case "agent_message_chunk" if words and self.running:
                yield Text(words)
            case "agent_thought_chunk" if words and self.running:
                yield Thinking(words)
            case "tool_call":
                self._calls.watch(update)
                if self.running:
                    yield Paragraph()
            case "tool_call_update":
                self._calls.watch(update)
            case _:
                pass

    def _decide(self, request: JsonObject) -> Send:
        call = dig(request, "params", "toolCall")
        if self.running and not self.stopping and isinstance(call, dict):
            return answer_permission(
                request, "allow_once" if self._calls.permit(call) else "reject_once"
            )
        return answer_permission(request, None)


def answer_permission(
    request: JsonObject, kind: Literal["allow_once", "reject_once"] | None
) -> Send:
    """Answer a request for permission. Never with an "always", which would outlive the call."""
    outcome = {"outcome": "cancelled"}
    for option in objects(request, "params", "options"):
        if kind and option.get("kind") == kind and text(option, "optionId"):
            outcome = {"outcome": "selected", "optionId": option["optionId"]}
            break
    return _send(id=request["id"], result={"outcome": outcome})


def _send(**fields: Json) -> Send:
    return Send({"jsonrpc": "2.0", **fields})


def _over_http(session: Session) -> JsonObject:
    headers = [{"name": "Authorization", "value": f"Bearer {session.mcp_token}"}]
    return {"type": "http", "name": "cognix", "url": session.mcp_url, "headers": headers}


def _over_stdio(session: Session) -> JsonObject:
    return {
        "name": "cognix",
        "command": sys.executable,
        "args": ["-I", "-S", str(_BRIDGE), session.mcp_url],
        "env": [{"name": "COGNIX_MCP_TOKEN", "value": session.mcp_token}],
    }


def _model_option(holder: Json) -> JsonObject:
    for option in objects(holder, "configOptions"):
        if text(option, "id") and "model" in (option.get("category"), option["id"]):
            return option
    return {}


def _identify(option: JsonObject) -> Iterator[Identity]:
    if option:
        groups = (objects(entry, "options") or [entry] for entry in objects(option, "options"))
        values = (text(choice, "value") for group in groups for choice in group)
        yield Identity(
            model=text(option, "currentValue") or None, models=tuple(filter(None, values))
        )


class _AnyCalls(Calls):
    def watch(self, update: JsonObject) -> None:
        pass

    def permit(self, request: JsonObject) -> bool:
        return True


class ControlWire(AcpWire):
    """The wire for a probe's control: it allows every call, and sends each prompt bare."""

    _calls_class = _AnyCalls

    def __init__(self, session: Session) -> None:
        super().__init__(session, instructed=True)


def launch_unlocked(session: Session) -> Launch:
    """A `Probe.unlocked` that starts the agent as it is, with a `ControlWire`."""
    return Launch(argv=session.command, env=session.env, wire=ControlWire(session))


class _Meter:
    """A session's id and total.

    An agent reports the total only after a turn, so a new process could not tell the cost of its
    first turn from all that came before. The total therefore travels with the id, in `handle`.
    """

    def __init__(self, handle: str) -> None:
        match = _HANDLE.fullmatch(handle)
        self.session_id = match[1] if match else handle
        self._total = float(match[2]) if match else 0.0

    @property
    def handle(self) -> str:
        return f"{self.session_id} ${self._total:.9f}" if self._total else self.session_id

    def read(self, cost: Json) -> float:
        """Take the `cost` of a usage update, and return the dollars spent since the last."""
        if dig(cost, "currency") != "USD" or not (total := amount(cost, "amount")):
            return 0
        before, self._total = self._total, round(total, 9)
        return self._total - before if self._total >= before else self._total  # it began again
