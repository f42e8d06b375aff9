"""The rules by which the owner and the project restrict OpenCode. Those that allow stay out.

In OpenCode the last rule that matches wins, so a project could undo a denial of the owner's. Here
a denial stands unless the side that made it has also made the exception.
"""

import fnmatch
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import TypeAlias

from cognix.plugin import Json, JsonObject, Reading
from cognix.plugin.frames import dig, text

from .._shared import project
from .._shared.config import owners_home, parse_settings, parse_yaml, read_text
from . import owner

_Rule: TypeAlias = tuple[str, str]
"""A pattern, and `allow`, `ask` or `deny`."""
_FRONT_MATTER = re.compile(r"\A---\s*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_PLAIN_VALUE = re.compile(r"^(\w+):[ \t]+(?![\"'{\[|>])(.*:.*)$", re.MULTILINE)
_ANYTHING = "\0" * 100
"""Text that only a `*` matches."""
_EDITING = ("edit", "multiedit", "patch", "write")


class Rules:
    def __init__(self, env: Mapping[str, str], folder: Path) -> None:
        self._home = owners_home(env)
        lineage = project.lineage(folder)
        self._worktree = lineage[0]
        owners = [
            *_configs(owner.config_files(env), env),
            _spelled_out(owner.inline_config(env)),
            {"permission": owner.inline_config(env, "OPENCODE_PERMISSION")},
        ]
        projects = _configs(owner.project_files(lineage), env)
        chosen = [text(reduce(owner.merge, it, {}), "default_agent") for it in (owners, projects)]
        agents = list(dict.fromkeys([chosen[0] or "build", chosen[1], "cognix"]))
        self._sides = [
            _tables(reduce(owner.merge, configs, {}), agents)
            for configs in (owners, projects, owners + projects)
        ]
        self._reads = [self._rules(tables, "read") for tables in self._sides]
        self._asks_to_search = any(
            action == "ask" for tables in self._sides for _, action in self._rules(tables, "grep")
        )

    def permission(self, tool: str, default: str) -> dict[str, str]:
        """OpenCode's rules for one tool: `default`, but for what either side restricts."""
        sides = [self._rules(tables, tool) for tables in self._sides]
        if any(action == "ask" for rules in sides for _, action in rules):
            default = "ask"
        denials = [pattern for rules in sides for pattern, action in rules if action == "deny"]
        ordered = [("*", default), *((pattern, "deny") for pattern in denials)]
        # Each exception is followed by the denials that it is not an exception to.
        for pattern in sorted(
            {it for rules in sides for it, _ in rules}, key=lambda it: (len(it), it)
        ):
            sample = pattern.replace("*", _ANYTHING)
            narrower = [it for it in denials if not _matches(sample, it)]
            if narrower != denials and all(_action(rules, sample) != "deny" for rules in sides):
                ordered += [(pattern, default), *((it, "deny") for it in narrower)]
        table: dict[str, str] = {}
        for pattern, action in ordered:
            key = pattern.replace("{file:", "?file:")  # OpenCode would put that file's text here
            table.pop(key, None)  # so that it moves to the end
            table[key] = action
        return table

    def guards(self, reading: Reading) -> bool:
        """Whether either side denies this read, or has OpenCode ask about it."""
        if reading.search and self._asks_to_search:
            return True
        path = os.path.relpath(reading.path, self._worktree)
        return any(_action(rules, path) != "allow" for rules in self._reads)

    def _rules(self, tables: Sequence[JsonObject], tool: str) -> list[_Rule]:
        return [
            (re.sub(r"^(~(?=/|$)|\$HOME)", lambda _: str(self._home), str(pattern)), str(action))
            for table in tables
            for name, rules in table.items()
            if _matches(tool, str(name))
            for pattern, action in (rules if isinstance(rules, dict) else {"*": rules}).items()
        ]


def _action(rules: Sequence[_Rule], subject: str) -> str:
    return next((action for it, action in reversed(rules) if _matches(subject, it)), "allow")


def _matches(subject: str, pattern: str) -> bool:
    """`*` is any text and `?` any character. `git *` also matches `git`."""
    forms = {pattern, pattern.removesuffix(" *")}
    return any(fnmatch.fnmatchcase(subject, form.replace("[", "[[]")) for form in forms)


def _tables(config: Json, agents: Sequence[str]) -> list[JsonObject]:
    """The tables of permissions that apply to these agents, in OpenCode's order."""
    holders = [config, *(dig(config, key, name) for name in agents for key in ("agent", "mode"))]
    tables = []
    for holder in holders:
        switches, rules = dig(holder, "tools"), dig(holder, "permission")
        table = {
            "edit" if tool in _EDITING else tool: "allow" if on else "deny"
            for tool, on in (switches.items() if isinstance(switches, dict) else ())
        }
        tables.append(table | (rules if isinstance(rules, dict) else {"*": rules} if rules else {}))
    return tables


def _configs(files: Sequence[Path], env: Mapping[str, str]) -> list[JsonObject]:
    folders = dict.fromkeys(path.parent for path in files)
    agents = (it for folder in folders if _holds_agents(folder, env) for it in _agent_files(folder))
    return [*(_spelled_out(owner.read_config(path, env)) for path in files), *agents]


def _spelled_out(config: JsonObject) -> JsonObject:
    """A bare `"permission": "deny"` as a table, so that a later file adds to it."""
    action = text(config, "permission")
    return config | {"permission": {"*": action}} if action else config


def _holds_agents(folder: Path, env: Mapping[str, str]) -> bool:
    named = (owner.folder(env, "XDG_CONFIG_HOME"), Path(env.get("OPENCODE_CONFIG_DIR", "")))
    return folder.name == ".opencode" or folder in named


def _agent_files(folder: Path) -> Iterator[JsonObject]:
    """Each agent that is defined in Markdown, as the configuration that it stands for."""
    for kind in ("agent", "agents", "mode", "modes"):
        for path in sorted((folder / kind).rglob("*.md")):
            front = _FRONT_MATTER.match(read_text(path))
            if front and re.search(r"\b(permission|tools)\b", front[1]):
                # OpenCode takes `description: Use: this`, which YAML does not.
                source = _PLAIN_VALUE.sub(lambda it: f"{it[1]}: {json.dumps(it[2])}", front[1])
                fields = parse_settings(source, parse_yaml, origin=path)
                name = text(fields, "name") or str(path.relative_to(folder / kind).with_suffix(""))
                yield {"agent": {name: fields}}
