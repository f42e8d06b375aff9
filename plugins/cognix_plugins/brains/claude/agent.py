"""Claude Code as a coding agent: its own tools, and a request before all but reading."""

import json
from collections.abc import Iterator

from attrs import evolve

from cognix.plugin import (
    BrainError,
    Job,
    Json,
    JsonObject,
    Launch,
    Ready,
    Send,
    Signal,
    Work,
    visible,
)

from .._shared import project
from .._shared.fields import dig, items, objects, text
from . import calls, owner
from .lock import ISOLATION_FLAGS, STREAM_FLAGS, isolate, write_private
from .run import Run
from .stream import StreamWire

_FLAGS = (
    f"--tools={','.join(calls.KINDS)}",
    "--disable-slash-commands",
    "--permission-mode=default",
    "--permission-prompt-tool=stdio",
)
_ENV = {
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",  # no `cd` moves the next command
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # each would start a run when it ends
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "0",
}


def start(job: Job) -> Launch:
    settings, env = isolate(job.env, _ENV)
    # A rule to ask also covers the commands that it would take for harmless.
    settings["permissions"] = {"ask": calls.ASKING, "deny": owner.denials(job.env, job.cwd)}
    files = {"settings": json.dumps(settings), "append-system-prompt-file": _instructions(job)}
    options = {
        **{flag: write_private(job.scratch / flag, content) for flag, content in files.items()},
        "add-dir": job.cwd,  # loads its CLAUDE.md and rules, and not its settings
        "resume": job.resume,
    }
    given = [f"--{flag}={value}" for flag, value in options.items() if value]
    argv = [*job.command, *STREAM_FLAGS, *ISOLATION_FLAGS, *_FLAGS, *given]
    return Launch(argv=argv, env=env, wire=ClaudeAgentWire())


def _instructions(job: Job) -> str:
    """Those that it finds only when it loads the owner's settings."""
    folders = [owner.folder(job.env), *project.lineage(job.cwd)]
    files = project.instruction_files(folders, "CLAUDE.md", "AGENTS.md")
    return project.instructions(path for path in files if path != job.cwd / "CLAUDE.md")


class ClaudeAgentWire(StreamWire):
    def __init__(self) -> None:
        super().__init__()
        self._steps: dict[str, Work] = {}
        self._asked: dict[str, Json] = {}
        self._allowed: set[str] = set()

    def prompt(self, text: str) -> Iterator[Signal]:
        for memory in (self._steps, self._asked, self._allowed):
            memory.clear()
        return super().prompt(text)

    def permit(self, request: str, allowed: bool) -> Iterator[Signal]:
        if (call := self._asked.pop(request, None)) is None:
            return
        key = text(call, "tool_use_id")
        if allowed:
            self._allowed.add(key)
            yield _answer(request, behavior="allow", updatedInput=dig(call, "input"))
        else:
            yield _answer(request, behavior="deny", message="The owner did not allow it.")
            if step := self._steps.pop(key, None):
                yield evolve(step, state="refused")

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
        if asks and isinstance(request, str) and self._run and not self._run.stopping:
            self._asked[request] = call
            yield calls.permission(request, text(call, "tool_name"), arguments)
        else:
            yield from super()._on_request(request, call)

    def _follow(self, run: Run, frame: JsonObject) -> Iterator[Signal]:
        yield from super()._follow(run, frame)
        for block in objects(frame, "message", "content"):
            match block:
                case {"type": "tool_use", "id": str(key), "name": str(tool), "input": dict(given)}:
                    self._steps[key] = calls.work(key, tool, given)
                    yield self._steps[key]
                case {"type": "tool_result", "tool_use_id": str(key)} if key in self._steps:
                    yield self._result(self._steps.pop(key), block)
                case _:
                    pass

    def _result(self, step: Work, result: JsonObject) -> Work:
        failed = bool(result.get("is_error"))
        if not (failed or step.kind == "read" or step.id in self._allowed):
            raise BrainError(f"It did not ask before this step: {visible(step.label[:80])}")
        pieces = [text(piece, "text") for piece in objects(result, "content")]
        output = text(result, "content") or "\n".join(pieces)
        return evolve(step, state="failed" if failed else "done", output=output)


def _answer(request: str, **decision: Json) -> Send:
    response = {"subtype": "success", "request_id": request, "response": decision}
    return Send({"type": "control_response", "response": response})
