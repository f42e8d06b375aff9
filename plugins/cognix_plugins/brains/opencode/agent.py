"""OpenCode as a coding agent: its own tools, and a request before all but reading."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from cognix.plugin import BrainError, Job, JsonObject, Launch

from .._shared import project
from .._shared.fields import text
from ..acp import AgentWire, session_for
from ..acp.steps import Step
from . import owner
from .lock import private_env
from .wire import OpenCodeWire

_PLUGIN = Path(__file__).with_name("ask.js")
_FIRST_LINE = re.compile(r'\Atrue # ("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")\n')
"""What that plugin puts before each command. It names the folder."""
_PERMISSION = {
    "*": "deny",  # sub-agents too: their requests never reach an ACP client
    **dict.fromkeys(["glob", "grep", "list", "todowrite"], "allow"),
    **dict.fromkeys(["bash", "doom_loop", "edit", "external_directory"], "ask"),
    **dict.fromkeys(["webfetch", "websearch"], "ask"),
    "read": {"*": "allow", "*.env": "ask", "*.env.*": "ask"},
}
_POSTURE = {
    "default_agent": "cognix",
    "agent": {
        "cognix": {"mode": "primary", "permission": _PERMISSION},
        **{name: {"disable": True} for name in ("title", "build", "plan", "general", "explore")},
    },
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
    for source in _plugins(folders, job.env):
        raise BrainError(
            f"OpenCode would run the plugins in {source} without asking, and no setting stops "
            "that. Move them, or use another agent."
        )
    settings = owner.provider_settings(job.env)
    own = owner.folder(job.env, "XDG_CONFIG_HOME")
    files = project.instruction_files([own, *folders], "AGENTS.md", "CLAUDE.md")
    instructions = {"instructions": [*map(str, files), *_listed_instructions(folders, job.env)]}
    env = private_env(job.env, settings | _POSTURE | instructions, job.scratch)
    changed = {name: job.env.get(name) for name in env if env[name] != job.env.get(name)}
    env["COGNIX_SHELL_ENV"] = json.dumps(changed | {"COGNIX_SHELL_ENV": None})
    wire = OpenCodeAgentWire(OpenCodeWire(session_for(job, owner.chosen_model(settings))))
    return Launch(argv=job.command, env=env, wire=wire)


def _configs(folders: list[Path]) -> list[Path]:
    return [at / name for it in folders for at in (it, it / ".opencode") for name in owner.NAMES]


def _plugins(folders: list[Path], env: Mapping[str, str]) -> Iterator[Path]:
    for folder in folders:
        yield from (script.parent for script in folder.glob(".opencode/plugin*/*.[jt]s"))
    for path in _configs(folders):
        config = owner.read_config(path, env)
        if config.get("plugin") or config.get("plugins"):
            yield path


def _listed_instructions(folders: list[Path], env: Mapping[str, str]) -> Iterator[str]:
    """The files that the project's configuration names. An address would be fetched unasked."""
    for path in _configs(folders):
        listed = owner.read_config(path, env).get("instructions")
        base = path.parent.parent if path.parent.name == ".opencode" else path.parent
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, str) and "://" not in entry and "{" not in entry:
                yield str(base / entry)


class _OpenCodeStep(Step):
    def update(self, fields: JsonObject) -> None:
        super().update(fields | {"title": _FIRST_LINE.sub("", text(fields, "title")) or None})

    @property
    def arguments(self) -> JsonObject:
        given = super().arguments
        if line := _FIRST_LINE.match(command := text(given, "command")):
            return given | {"command": command[line.end() :], "cwd": json.loads(line[1])}
        return given

    def only_runs_in(self, folder: Path) -> bool:
        if self.command() and "cwd" not in self.arguments:
            raise BrainError("It did not load the plugin that makes it ask before every command.")
        return self.arguments == {"command": self.command(), "cwd": str(folder)}


class OpenCodeAgentWire(AgentWire):
    step_class = _OpenCodeStep
