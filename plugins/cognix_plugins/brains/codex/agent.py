"""Codex as a coding agent: a shell and patches, and a request before each."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cognix.plugin import Job, JsonObject, Launch, Signal
from cognix.plugin.frames import dig, objects, text

from .._shared import project
from ..acp import SteeringWire, session_for
from ..acp.steps import Step
from . import owner
from .catalog import chosen_entry, known
from .lock import FEATURES_OFF, confine, usable_settings
from .relay import STEERED
from .rules import Rules, prefix_rule
from .wire import CodexWire

_RELAY = Path(__file__).with_name("relay.py")
_FEATURES = dict.fromkeys(FEATURES_OFF, False) | {
    "shell_tool": True,
    "unified_exec_tty": False,  # what is typed into an approved shell would need no approval
}
_DIRECT: JsonObject = {
    "experimental_supported_tools": [],
    "input_modalities": ["text"],
    "multi_agent_version": None,
    "tool_mode": None,
}
"""Laid over a model's entry: no sub-agents, no JavaScript around its calls, and no images, since
Zed's adapter would show the model any image file without asking."""
_CODER: JsonObject = {
    "apply_patch_tool_type": "freeform",
    "base_instructions": "You are a coding agent. Do the task in the current folder: look with "
    "the shell, change files with apply_patch, check your work, and end with a short account.",
    "shell_type": "shell_command",
}
"""The rest of the entry of a model that the adapter does not list."""
_TAKEN_FOR_SAFE = """
    base64 cat cd cut echo expr false find git grep head id ls nl numfmt paste pwd rev rg sed seq
    stat tac tail tr true uname uniq wc which whoami
"""
"""Zed's adapter runs these unasked, also inside a second shell, unless a rule says otherwise."""
_SHELLS = ("bash", "sh", "zsh")
_SYSTEM = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_SETTINGS = (".agents", ".codex", ".codex-plugin")
_GIT = "GIT_CONFIG_PARAMETERS"
"""Codex runs `git status` unasked, and so the project's filters. Git stops at a value that it
cannot read, and only commands get the owner's back."""
_SHOWN = ("additionalPermissions", "additional_permissions", "changes", "cwd", "reason", "url")


def start(job: Job) -> Launch:
    settings, folders = usable_settings(job.env), project.lineage(job.cwd)
    rules = Rules(job.env, job.cwd)
    config = settings | {
        "features": _FEATURES,
        # In a project that it does not trust, Codex asks, and loads nothing from `.codex`.
        "projects": {str(it.resolve()): {"trust_level": "untrusted"} for it in folders},
        # In a sandbox of its own, a command that the owner has approved would fail to write.
        "sandbox_mode": "danger-full-access",
        "shell_environment_policy": _with_git(rules.command_environment, job),
        "tools": {"experimental_request_user_input": {"enabled": False}},
    }
    listed = known(job.command, job.env, settings)
    unlisted = [entry | _CODER for entry in chosen_entry(listed, settings) if not listed]
    models = [entry | _DIRECT for entry in listed + unlisted]
    env = confine(job, config, models) | {"CODEX_PATH": str(_write_relay(job)), _GIT: "off"}
    files = project.instruction_files(
        [owner.folder(job.env), *folders], "AGENTS.override.md", "AGENTS.md"
    )
    _replace(job.keep / "AGENTS.md", project.instructions(files))
    _empty(job.keep / "rules")
    asking = prefix_rule([[*_TAKEN_FOR_SAFE.split(), *_SHELLS]], "prompt")
    _replace(job.keep / "rules/cognix.rules", asking + rules.forbidden_commands())
    inner = CodexWire(session_for(job, text(settings, "model") or None))
    return Launch(
        # The newer adapter ignores this, and is told by the relay.
        argv=[*job.command, "-c", 'approval_policy="untrusted"'],
        env=env,
        wire=CodexAgentWire(inner, partial(CodexStep, rules=rules)),
        hidden=rules.unreadable(),
        read_only=rules.read_only(),
        settings=_SETTINGS,
    )


def _with_git(policy: JsonObject, job: Job) -> JsonObject:
    theirs = policy.get("set")
    given = {_GIT: job.env.get(_GIT, "")} | (theirs if isinstance(theirs, dict) else {})
    return policy | {"set": given}


def _write_relay(job: Job) -> Path:
    command = shlex.join([sys.executable, "-I", "-S", str(_RELAY), *job.command, "cli"])
    (script := job.scratch / "codex").write_text(f'#!/bin/sh\nexec {command} "$@"\n', "utf-8")
    script.chmod(0o700)
    return script


def _empty(folder: Path) -> None:
    """A command of an earlier run could have left a rule that allows, or a link."""
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()


def _replace(path: Path, content: str) -> None:
    path.unlink(missing_ok=True)  # an earlier run could have left a link here
    path.write_text(content, "utf-8")


class CodexAgentWire(SteeringWire):
    """Only the newer adapter steers. Zed's ends its turn at a denial, so a prompt says why."""

    tells_reasons = True

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if text(frame, "params", "update", "messageId") == STEERED:
            frame = frame | {"params": {"update": {"sessionUpdate": "user_message_chunk"}}}
        return super().receive(frame)


class CodexStep(Step):
    def __init__(self, key: str, rules: Rules) -> None:
        super().__init__(key)
        self._rules = rules
        self._printed = ""

    @property
    def arguments(self) -> JsonObject:
        """Less Codex's ids, and its offers to allow more than this call."""
        given = super().arguments
        shown = {name: given[name] for name in _SHOWN if given.get(name)}
        if self.call.get("kind") == "edit":  # a diff alone shows neither a move nor a deletion
            shown["paths"] = [text(it, "path") for it in objects(self.call, "locations")]
            if kinds := [
                kind for it in objects(self.call, "content") if (kind := text(it, "_meta", "kind"))
            ]:
                shown["changes"] = kinds
        elif command := _command(given.get("command")):
            shown["command"] = command
        else:
            return given
        return shown

    def update(self, fields: JsonObject) -> None:
        super().update(fields)
        self._printed += text(fields, "_meta", "terminal_output_delta", "data")

    def writes(self) -> list[str]:
        changes = dig(self.call, "rawInput", "changes")
        return [*super().writes(), *(changes if isinstance(changes, dict) else ())]

    def command(self) -> str:
        return text(self.arguments, "command")

    def only_runs_in(self, folder: Path) -> bool:
        only = self.arguments.keys() <= {"command", "cwd", "reason"}
        return only and text(self.arguments, "cwd") == str(folder)

    def output(self) -> str:
        streams = (text(self.call, "rawOutput", name) for name in ("stdout", "stderr"))
        return "".join(streams) or self._printed

    def exit_status(self) -> int | None:
        ends = (dig(self.call, "rawOutput"), dig(self.call, "_meta", "terminal_exit"))
        return next((it for end in ends if isinstance(it := dig(end, "exit_code"), int)), None)

    def ruling(self) -> bool | None:
        return False if self._rules.names_a_denied_host(self.command()) else None

    def must_ask(self) -> bool:
        """It reads through its shell, and calls such a command a read or a search."""
        return super().must_ask() or self.call.get("kind") in ("read", "search")


def _command(given: object) -> str:
    """The newer adapter gives a script. Zed's gives a shell's arguments, and the model may choose
    the shell, so only the system's goes without saying."""
    match given:
        case str():
            return given
        case [str(shell), "-c" | "-lc", str(script)] if (
            Path(shell).name in _SHELLS and str(Path(shell).parent) in _SYSTEM
        ):
            return script
        case list():
            return shlex.join(map(str, given))
        case _:
            return ""
