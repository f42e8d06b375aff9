"""The rules by which the owner and the project restrict Codex. Those that allow stay out."""

import ast
import fnmatch
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from cognix.plugin import BrainError, Json, JsonObject
from cognix.plugin.frames import dig, text

from .._shared import project
from .._shared.config import owners_home, read_settings, read_text
from . import owner

_DENYING = ("deny", "forbidden", "none")
_WORKSPACE = (":workspace_roots", ":project_roots")


class Rules:
    def __init__(self, env: Mapping[str, str], folder: Path) -> None:
        self._folder, self._home = folder, owners_home(env)
        places = [owner.folder(env), *(at / ".codex" for at in project.lineage(folder))]
        files = (path for place in places for path in sorted(place.glob("rules/*.rules")))
        self._calls = [call for path in files for call in _denying_calls(path)]
        configs = [read_settings(place / "config.toml", tomllib.loads) for place in places]
        self._profiles = list(_chosen_profiles(configs))
        self.command_environment = _table(configs[0], "shell_environment_policy")
        """The owner's alone, since a project's could set the variables that load code."""

    def forbidden_commands(self) -> str:
        """The `forbidden` rules, as a rules file."""
        return "".join(
            prefix_rule(call["pattern"], "forbidden") for call in self._calls if "pattern" in call
        )

    def names_a_denied_host(self, command: str) -> bool:
        patterns = [text(call, "host") for call in self._calls] + [
            host
            for profile in self._profiles
            for host, access in _table(profile, "network", "domains").items()
            if access in _DENYING
        ]
        patterns += [it.removeprefix("**.") for it in patterns]
        words = re.findall(r"[\w-]+(?:\.[\w-]+)+", command.lower())
        return any(fnmatch.filter(words, pattern.lower()) for pattern in patterns if pattern != "*")

    def unreadable(self) -> list[Path]:
        return [path for path, access in self._paths() if access in _DENYING]

    def read_only(self) -> list[Path]:
        return [path for path, access in self._paths() if access == "read"]

    def _paths(self) -> Iterator[tuple[Path, Json]]:
        for profile in self._profiles:
            for key, value in _table(profile, "filesystem").items():
                if key.startswith(":") and key not in _WORKSPACE:
                    continue  # whole parts of the machine, which Codex itself needs
                for inner, access in (value if isinstance(value, dict) else {".": value}).items():
                    pattern = inner if key in _WORKSPACE else f"{key}/{inner}"
                    for path in project.matching(pattern, self._folder, self._home):
                        yield path, access


def prefix_rule(pattern: Json, decision: str) -> str:
    return (
        f'prefix_rule(pattern={json.dumps(pattern, ensure_ascii=False)}, decision="{decision}")\n'
    )


def _table(holder: Json, *path: str) -> JsonObject:
    found = dig(holder, *path)
    return found if isinstance(found, dict) else {}


def _chosen_profiles(configs: list[JsonObject]) -> Iterator[JsonObject]:
    """Each file's part of every permission profile that a file chooses, or that one extends."""
    names = [text(config, "default_permissions") for config in configs]
    names += [text(it, "profiles", text(it, "profile"), "default_permissions") for it in configs]
    seen = set()
    while names:
        if (name := names.pop()) not in seen:
            seen.add(name)
            for profile in (_table(config, "permissions", name) for config in configs):
                names.append(text(profile, "extends"))
                yield profile


def _denying_calls(path: Path) -> list[JsonObject]:
    """The arguments of each rule that denies. The file is Starlark, whose syntax is Python's.

    Codex drops every rule, ours too, if one file is wrong. So it gets only what was understood.
    """
    source = read_text(path)
    if not re.search("forbidden|deny", source):
        return []
    try:
        calls = [it for it in _calls(ast.parse(source).body, {}) if it.get("decision") in _DENYING]
        if not all(_is_pattern(it["pattern"]) for it in calls if "host" not in it):
            raise ValueError
    except (SyntaxError, ValueError, LookupError, TypeError, RecursionError):
        raise BrainError(
            f"The rules in {path} cannot be read, so they could not be kept. Write each as a plain "
            "call of `prefix_rule`."
        ) from None
    return calls


def _is_pattern(pattern: Json) -> bool:
    """A list of words, each of which may be a list of alternatives."""
    choices = [it if isinstance(it, list) else [it] for it in pattern]
    are_words = all(choices) and all(isinstance(word, str) for it in choices for word in it)
    return isinstance(pattern, list) and bool(pattern) and are_words


def _calls(statements: list[ast.stmt], names: JsonObject) -> Iterator[JsonObject]:
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value):
                names[name] = _value(value, names)
            case ast.For(target=ast.Name(name), iter=values, body=body):
                for each in _value(values, names):
                    yield from _calls(body, names | {name: each})
            case ast.Expr(ast.Call(ast.Name("host_executable"))) | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Call(ast.Name("prefix_rule" | "network_rule"), given, named)):
                nodes = dict(zip(("pattern", "decision"), given, strict=False))
                nodes |= {str(keyword.arg): keyword.value for keyword in named}
                yield {key: _value(node, names) for key, node in nodes.items()}
            case _:
                raise ValueError


def _value(node: ast.expr, names: JsonObject) -> Json:
    match node:
        case ast.Name(name):
            return names[name]
        case ast.List(elements):
            return [_value(element, names) for element in elements]
        case _:
            return ast.literal_eval(node)
