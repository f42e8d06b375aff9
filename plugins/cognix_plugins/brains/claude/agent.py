"""Claude Code as a coding agent: its own tools, and a request before each read or act."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve

from cognix.plugin import (
    BrainError,
    Ended,
    Job,
    Json,
    JsonObject,
    Launch,
    Paragraph,
    Reading,
    Ready,
    Send,
    Signal,
    Spent,
    Steered,
    Work,
    is_private,
    visible,
)
from cognix.plugin.frames import dig, items, objects, text

from .._shared import project
from .._shared.steering import as_message
from . import calls, owner
from .lock import ISOLATION_FLAGS, STREAM_FLAGS, isolate, write_private
from .reply import Reply
from .rules import Rules
from .stream import StreamWire, control_request

_FLAGS = (
    f"--tools={','.join(calls.KINDS)}",
    "--disable-slash-commands",
    "--permission-mode=default",
    "--permission-prompt-tool=stdio",
)
_ENV = {
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",  # no `cd` moves the next command
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # each would start a run when it ends
}
_SETTINGS = (".claude", ".claude.json", ".claude-plugin", ".mcp.json")
_STEERING = {"interrupt_cancel_queued_v1", "msg_lifecycle_v1"}
_COST = "get_session_cost"
_DOLLARS = re.compile(r"\$(\d+\.\d+)")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_SEARCHES = "Grep leaves out ignored and secret-like files. To search one, give it as `path`."


def start(job: Job) -> Launch:
    settings, env = isolate(job.env, _ENV)
    rules = Rules(job.env, job.cwd)
    # A rule to ask also covers the commands that it would take for harmless.
    settings["permissions"] = {"ask": calls.ASKING, "deny": rules.denied}
    files = {
        "settings": json.dumps(settings),
        "append-system-prompt-file": _instructions(job, rules),
    }
    options = {
        **{flag: write_private(job.scratch / flag, content) for flag, content in files.items()},
        "resume": job.resume,
    }
    given = [f"--{flag}={value}" for flag, value in options.items() if value]
    argv = [*job.command, *STREAM_FLAGS, *ISOLATION_FLAGS, *_FLAGS, *given]
    return Launch(
        argv=argv,
        env=env,
        wire=ClaudeAgentWire(),
        guards=rules.guards,
        hidden=rules.sandboxed("denyRead"),
        read_only=rules.sandboxed("denyWrite"),
        settings=_SETTINGS,
    )


def _instructions(job: Job, rules: Rules) -> str:
    """Claude Code does not load these itself, since it would send any file that one imports."""
    lineage = project.lineage(job.cwd)
    files = project.instruction_files([owner.folder(job.env), *lineage], "CLAUDE.md", "AGENTS.md")
    own = job.cwd / ".claude"
    files += filter(project.is_prose, [own / "CLAUDE.md", *sorted(own.glob("rules/**/*.md"))])

    def is_open(path: Path) -> bool:
        guarded = rules.guards(Reading(str(path)))
        return project.is_text(path) and not (guarded or is_private(path, lineage[0], job.env))

    for file in files:  # which grows, so that an import may import
        if file.suffix == ".md":
            named = {(file.parent / name).resolve() for name in _IMPORT.findall(project.read(file))}
            files += filter(is_open, sorted(named - {*files}))
    return project.instructions(files) + _SEARCHES


class ClaudeAgentWire(StreamWire):
    steers = tells_reasons = True
    """An older version cannot be steered, which shows only as its first run begins."""

    def __init__(self) -> None:
        super().__init__()
        self._steps: dict[str, Work] = {}
        self._asked: dict[str, Json] = {}
        self._allowed: set[str] = set()
        self._counted: float | None = None
        """The session's cost when last asked. After a resume it does not start from nothing."""
        self._reported = 0.0
        """How much of this prompt's cost has been reported before its end."""
        self._unsent: list[str] | None = []
        """Steering words that wait for the run to begin. None once it has."""
        self._queued: set[str] = set()
        """The ids of those that it has and its model has not."""
        self._ending: Ended | None = None
        """Held while words are queued, since it starts a turn of its own with them."""

    def prompt(self, text: str) -> Iterator[Signal]:
        for memory in (self._steps, self._asked, self._allowed):
            memory.clear()
        self._counted, self._reported, self._unsent = None, 0, []
        yield control_request(_COST, subtype=_COST)
        yield from super().prompt(text)

    def steer(self, text: str) -> Iterator[Signal]:
        if self._unsent is not None:
            self._unsent.append(text)
        elif self.steers and self._reply and not self._reply.stopping:
            self._queued.add(key := str(uuid.uuid4()))
            message = {"role": "user", "content": as_message(text)}
            yield Send({"type": "user", "uuid": key, "message": message})

    def permit(self, request: str, allowed: bool) -> Iterator[Signal]:
        if not allowed:
            yield from self.refuse(request, "The owner did not allow it.")
        elif (call := self._asked.pop(request, None)) is not None:
            self._allowed.add(text(call, "tool_use_id"))
            yield _answer(request, behavior="allow", updatedInput=dig(call, "input"))

    def refuse(self, request: str, reason: str) -> Iterator[Signal]:
        if (call := self._asked.pop(request, None)) is not None:
            yield _answer(request, behavior="deny", message=reason)
            if step := self._steps.pop(text(call, "tool_use_id"), None):
                yield evolve(step, state="refused")

    def permit_search(self, request: str, skipped: Sequence[str]) -> Iterator[Signal]:
        if call := self._asked.get(request):
            self._asked[request] = call | {"input": calls.search_without(call["input"], skipped)}
        return self.permit(request, True)

    def _stop_options(self) -> JsonObject:
        return {"cancel_queued": True} if self._queued else {}

    def _on_init(self, frame: JsonObject) -> Iterator[Signal]:
        yield from super()._on_init(frame)
        self.steers = set(map(str, items(frame, "capabilities"))) >= _STEERING
        unsent, self._unsent = self._unsent or [], None
        for words in unsent:
            yield from self.steer(words)

    def _on_queue(self, key: str, state: str) -> Iterator[Signal]:
        if key not in self._queued or state == "queued":
            return
        self._queued.remove(key)
        if state == "started":
            self._ending = None
            yield Steered()
        elif self._ending and not self._queued:
            ending, self._ending, self._reply = self._ending, None, None
            yield ending

    def _on_response(self, response: JsonObject) -> Iterator[Signal]:
        yield from super()._on_response(response)
        dollars = _DOLLARS.search(text(response, "response", "text"))
        if response.get("request_id") == _COST and dollars and self._reply:
            before, self._counted = self._counted, float(dollars[1])
            if before is not None and self._counted > before:
                self._reported += self._counted - before
                yield Spent(self._counted - before)

    def _advance(self, response: JsonObject) -> Iterator[Signal]:
        self._step = None
        yield Ready()

    def _check(self, init: JsonObject) -> None:
        if (mode := init.get("permissionMode")) != "default":
            raise BrainError(f"It is in the mode `{mode}`, in which it may not ask.")
        if extra := [tool for tool in map(str, items(init, "tools")) if tool not in calls.KINDS]:
            raise BrainError(f"It has tools that Cognix did not give it: {', '.join(extra)}.")

    def _on_request(self, request: Json, call: Json) -> Iterator[Signal]:
        arguments = dig(call, "input")
        asks = text(call, "subtype") == "can_use_tool" and isinstance(arguments, dict)
        if asks and isinstance(request, str) and self._reply and not self._reply.stopping:
            self._asked[request] = call
            step, tool = text(call, "tool_use_id"), text(call, "tool_name")
            yield calls.permission(request, step, tool, arguments)
        else:
            yield from super()._on_request(request, call)

    def _follow(self, reply: Reply, frame: JsonObject) -> Iterator[Signal]:
        if frame.get("type") == "command_lifecycle":
            yield from self._on_queue(text(frame, "command_uuid"), text(frame, "state"))
        for signal in super()._follow(reply, frame):
            if isinstance(signal, Ended) and self._queued:
                self._ending, self._reply = signal, Reply()
                self._reply.stopping = reply.stopping
                self._counted, self._reported = None, 0
                yield Paragraph()
            else:
                yield signal
        # By itself it gives its cost only when the whole prompt is done.
        if frame.get("type") == "user" or text(frame, "event", "type") == "message_stop":
            yield control_request(_COST, subtype=_COST)
        for block in objects(frame, "message", "content"):
            match block:
                case {"type": "tool_use", "id": str(key), "name": str(tool), "input": dict(given)}:
                    self._steps[key] = calls.work(key, tool, given)
                    if tool in calls.KINDS.keys() - calls.ASKING:
                        self._allowed.add(key)
                    yield self._steps[key]
                case {"type": "tool_result", "tool_use_id": str(key)} if key in self._steps:
                    yield self._result(self._steps.pop(key), block)
                case _:
                    pass

    def _cost(self, result: JsonObject) -> float:
        return super()._cost(result) - self._reported

    def _result(self, step: Work, result: JsonObject) -> Work:
        failed = bool(result.get("is_error"))
        if not (failed or step.id in self._allowed):
            raise BrainError(f"It did not ask before this step: {visible(step.label[:80])}")
        pieces = [text(piece, "text") for piece in objects(result, "content")]
        output = text(result, "content") or "\n".join(pieces)
        return evolve(step, state="failed" if failed else "done", output=output)


def _answer(request: str, **decision: Json) -> Send:
    response = {"subtype": "success", "request_id": request, "response": decision}
    return Send({"type": "control_response", "response": response})
