"""OpenCode as a coding agent: its own tools, and a request before each read or act."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cognix.plugin import (
    BrainError,
    Edit,
    Ended,
    Job,
    JsonObject,
    Launch,
    Reading,
    Signal,
    Spent,
    Steered,
    is_private,
)
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import amount, dig, objects, text

from .._shared import project
from .._shared.config import owners_home
from .._shared.steering import as_message
from ..acp import AgentWire, session_for
from ..acp.steps import Step
from . import owner
from .lock import private_env
from .rules import Rules
from .wire import OpenCodeWire

_PLUGIN = Path(__file__).with_name("ask.js")
_HOLD = Path(__file__).with_name("hold.js")
_FIRST_LINE = re.compile(r'\Atrue # ("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")\n')
"""What that plugin puts before each command. It names the folder."""
_NOISE = re.compile(r'true # "(?:[^"\\\n]|\\.)*"\n|</?shell_metadata>\n?|\A\(no output\)\s*')
"""What OpenCode puts in a command's output for the model, and our first line, which it quotes."""
_NO_PLUGIN = "It did not load the plugin that guards its commands and searches."
_KILLED = -1
"""The exit status of a command that was ended, as for taking too long."""
_TOOLS = {
    **dict.fromkeys(["glob", "list", "todowrite"], "allow"),
    **dict.fromkeys(["bash", "doom_loop", "edit", "external_directory", "grep", "read"], "ask"),
    **dict.fromkeys(["webfetch", "websearch"], "ask"),
}
_SETTINGS = (".agents", ".claude", ".opencode", "opencode.json*", "tui.json*")
_OTHER_AGENTS = ("title", "build", "plan", "general", "explore")
_POSTURE = {
    "default_agent": "cognix",
    "experimental": {"continue_loop_on_deny": True},
    "formatter": False,  # these two run programs, and download them, unasked
    "lsp": False,
    "permission": {"*": "deny"},
    "plugin": [_PLUGIN.as_uri()],
    "share": "disabled",
    "snapshot": False,
}


def start(job: Job) -> Launch:
    folders = project.lineage(job.cwd)
    settings, rules = owner.provider_settings(job.env), Rules(job.env, job.cwd)
    own = owner.folder(job.env, "XDG_CONFIG_HOME")
    files = project.instruction_files([own, *folders], "AGENTS.md", "CLAUDE.md")
    files += (
        path
        for path in _listed_instructions(folders, job.env)
        if not (is_private(path, folders[0], job.env) or rules.guards(Reading(str(path))))
    )
    agents = {name: {"disable": True} for name in _OTHER_AGENTS}
    ours = {
        "agent": {"cognix": {"mode": "primary", "permission": _permission(rules)}, **agents},
        "instructions": [str(path) for path in files if not re.search(r"[][{*?]", path.name)],
    }
    env = private_env(job.env, settings | _POSTURE | ours, job.scratch)
    (job.scratch / "opencode/plugin").mkdir(exist_ok=True)
    shutil.copyfile(_HOLD, job.scratch / "opencode/plugin" / _HOLD.name)
    env |= {"COGNIX_SCRATCH": str(job.scratch), "COGNIX_KEEP": str(job.keep)}
    env["GIT_ALLOW_PROTOCOL"] = "none"  # or it clones each of the project's `references`
    changed = {name: job.env.get(name) for name in env if env[name] != job.env.get(name)}
    env["COGNIX_SHELL_ENV"] = json.dumps(changed | {"COGNIX_SHELL_ENV": None})
    wire = OpenCodeAgentWire(OpenCodeWire(session_for(job, owner.chosen_model(settings))))
    return Launch(argv=job.command, env=env, wire=wire, guards=rules.guards, settings=_SETTINGS)


def _permission(rules: Rules) -> JsonObject:
    tools = {tool: rules.permission(tool, default) for tool, default in _TOOLS.items()}
    if "ask" in tools["bash"].values():
        tools["bash"].pop("true", None)
        tools["bash"]["true"] = "ask"  # the first line of every command
    for tool in ("doom_loop", "todowrite", "webfetch", "websearch"):
        tools[f"{tool}*"] = tools.pop(tool)  # under its bare name, OpenCode takes no patterns
    return {"*": "deny", **tools}  # sub-agents too: their requests never reach an ACP client


def _listed_instructions(folders: list[Path], env: Mapping[str, str]) -> Iterator[Path]:
    """The files that the project's configuration names. An address would be fetched unasked."""
    for path in owner.project_files(folders):
        listed = owner.read_config(path, env).get("instructions")
        base = path.parent.parent if path.parent.name == ".opencode" else path.parent
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, str) and "://" not in entry and "{" not in entry:
                yield from project.matching(entry, base, owners_home(env))


def _with_plain_paths(arguments: JsonObject) -> JsonObject:
    """As the plugin hands them to the tool: `..` undoes the name before it, even a link's."""
    paths = {name: text(arguments, name) for name in ("filePath", "path")}
    return arguments | {name: os.path.normpath(path) for name, path in paths.items() if path}


class _OpenCodeStep(Step):
    _on_files = False
    """Whether it reads, searches or edits. A request about such a call does not say all of it."""
    _tool = ""
    _input: JsonObject | None = None

    def update(self, fields: JsonObject) -> None:
        self._on_files |= fields.get("kind") in ("edit", "read", "search")
        if self._on_files and self._input is None and fields.get("status") == "in_progress":
            given = fields.get("rawInput")
            self._tool = text(fields, "title")
            self._input = _with_plain_paths(given) if given and isinstance(given, dict) else None
        super().update(fields | {"title": _FIRST_LINE.sub("", text(fields, "title")) or None})

    @property
    def arguments(self) -> JsonObject:
        given = self._input or super().arguments
        if line := _FIRST_LINE.match(command := text(given, "command")):
            return given | {"command": command[line.end() :], "cwd": json.loads(line[1])}
        return given

    def edits(self) -> tuple[Edit, ...]:
        """A request has no diff for some files, such as one with a byte-order mark."""
        given, path = self._input, text(self._input, "filePath")
        if self._tool == "write":
            return (Edit(path, "", text(given, "content")),)
        described = super().edits() or self._edits
        if described or self._tool != "edit":
            return described
        everywhere = bool(dig(given, "replaceAll"))
        return (Edit(path, text(given, "oldString"), text(given, "newString"), everywhere),)

    def writes(self) -> list[str]:
        patched = objects(self.call, "rawInput", "files")
        if self._tool in ("edit", "write"):
            return [text(self._input, "filePath")]
        return [text(it, name) for it in patched for name in ("filePath", "movePath")]

    def output(self) -> str:
        output = super().output()
        return _NOISE.sub("", output) if self.command() else output

    def only_runs_in(self, folder: Path) -> bool:
        if self.command() and "cwd" not in self.arguments:
            raise BrainError(_NO_PLUGIN)
        return self.arguments == {"command": self.command(), "cwd": str(folder)}

    def reading(self) -> Reading | None:
        if self._tool == "read":
            return Reading(text(self._input, "filePath"))
        return Reading(text(self._input, "path"), search=True) if self._tool == "grep" else None

    def exit_status(self) -> int | None:
        metadata = dig(self.call, "rawOutput", "metadata")
        if not isinstance(metadata, dict) or "exit" not in metadata:
            return None
        return status if isinstance(status := metadata["exit"], int) else _KILLED

    def is_described(self) -> bool:
        return not self._on_files or self._input is not None

    def ruling(self) -> bool | None:
        """It asks twice about a read outside the repository, and one answer does for both."""
        return True if self.allowed and self.reading() else None

    def must_ask(self) -> bool:
        return super().must_ask() or bool(self.reading())


class OpenCodeAgentWire(AgentWire):
    """Also hears from the plugin in `ask.js`."""

    steers = tells_reasons = True

    def __init__(self, inner: AcpWire) -> None:
        super().__init__(inner, _OpenCodeStep)
        self._has_plugin = False
        self._told = self._taken = 0
        """How many messages have been left for the plugin, and how many of them are gone."""

    def steer(self, text: str) -> Iterator[Signal]:
        """A second prompt would be stored at once, even if no step came to read it."""
        self._leave_note(f"message-{self._told}", as_message(text))
        self._told += 1
        return iter(())

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        self._has_plugin |= frame.get("method") == "_cognix/loaded"
        if frame.get("method") == "_cognix/steered" and self._taken < self._told:
            self._taken += 1
            yield Steered()
        if frame.get("method") == "_cognix/spent" and (usd := amount(frame, "params", "usd")):
            yield Spent(usd)
        # OpenCode's own figure, at the end, is the sum of the plugin's.
        yield from (signal for signal in super().receive(frame) if not isinstance(signal, Spent))

    def permit_search(self, request: str, skipped: Sequence[str]) -> Iterator[Signal]:
        """The plugin filters the matches."""
        if not self._has_plugin:
            raise BrainError(_NO_PLUGIN)
        self._tell_plugin(request, list(skipped))
        return self.permit(request, True)

    def refuse(self, request: str, reason: str) -> Iterator[Signal]:
        """The plugin gives the model the reason."""
        self._tell_plugin(request, {"reason": reason})
        return self.permit(request, False)

    def _end(self, ended: Ended, *, stopped: bool) -> Iterator[Signal]:
        for signal in super()._end(ended, stopped=stopped):
            if isinstance(signal, Ended):
                for number in range(self._taken, self._told):
                    (self.inner.session.scratch / f"message-{number}").unlink(missing_ok=True)
                self._told = self._taken
            yield signal

    def _tell_plugin(self, request: str, about_call: object) -> None:
        if request in self._asked:
            call = self._asked[request][1].key
            self._leave_note(hashlib.sha256(call.encode()).hexdigest(), about_call)

    def _leave_note(self, name: str, content: object) -> None:
        """A file is the only way to the plugin, which must never see half of one."""
        draft = self.inner.session.scratch / "note"
        draft.unlink(missing_ok=True)  # a command could have left a link here
        with draft.open("x", encoding="utf-8") as file:
            json.dump(content, file)
        draft.replace(draft.with_name(name))
