"""The rules by which the owner and the project restrict Claude Code. Those that allow stay out."""

import fnmatch
import glob
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from cognix.plugin import Reading
from cognix.plugin.frames import dig, items

from .._shared import project
from .._shared.config import owners_home, read_settings
from . import owner

_RULE = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
_FILE_TOOLS = ("Edit", "Glob", "Grep", "MultiEdit", "NotebookEdit", "Read", "Write")
_READING_TOOLS = ("Read", "Grep")


class Rules:
    def __init__(self, env: Mapping[str, str], folder: Path) -> None:
        self._folder, self._home = folder, owners_home(env)
        own = owner.folder(env)
        files = {own / "settings.json": own} | {
            at / ".claude" / name: at
            for at in project.lineage(folder)
            for name in ("settings.json", "settings.local.json")
            if at / ".claude" != own
        }
        self._settings = [(base, read_settings(path, json.loads)) for path, base in files.items()]
        self.denied = list(self._listed("deny"))
        self._restricting = [
            (tool, self._glob(pattern).lower())
            for tool, pattern in map(_parts, [*self.denied, *self._listed("ask")])
            if any(fnmatch.fnmatch(name, tool) for name in _READING_TOOLS)
        ]

    def guards(self, reading: Reading) -> bool:
        """Whether a rule may cover this read. Its requests do not say which rule made it ask."""
        tools, path = _READING_TOOLS if reading.search else ("Read",), reading.path.lower()
        return any(
            fnmatch.fnmatch(path, wide) or fnmatch.fnmatch(path, f"{wide}/*")
            for tool, wide in self._restricting
            if any(fnmatch.fnmatch(name, tool) for name in tools)
        )

    def sandboxed(self, key: str) -> list[Path]:
        """The paths that Claude Code's own sandbox would deny to commands under this key."""
        enabled = any(dig(settings, "sandbox", "enabled") for _, settings in self._settings)
        return [
            path
            for base, settings in self._settings
            for pattern in items(settings, "sandbox", "filesystem", key)
            for path in project.matching(str(pattern), base, self._home)
            if enabled
        ]

    def _listed(self, key: str) -> Iterator[str]:
        """A path such as `/secrets` starts from the rule's own file, so it is spelled out."""
        for base, settings in self._settings:
            for rule in map(str, items(settings, "permissions", key)):
                match = _RULE.fullmatch(rule)
                tool, path = match.groups() if match and match[1] in _FILE_TOOLS else ("", "")
                start = re.sub(r"[][*?\\]", r"\\\g<0>", str(base).rstrip("/"))
                if path.startswith("!"):
                    continue  # in one list, it would make an exception to another file's rule
                if re.match("/(?!/)", path):
                    yield f"{tool}(/{start}{path})"
                    continue
                yield rule
                if base in self._folder.parents and re.match(r"(?![/~]).*/", path):
                    yield f"{tool}(/{start}/{path.removeprefix('./')})"

    def _glob(self, pattern: str) -> str:
        """A gitignore pattern as one for `fnmatch` that matches at least as much."""
        if pattern.startswith("//"):
            whole = pattern[1:]
        elif pattern.startswith("~/"):
            whole = f"{glob.escape(str(self._home))}{pattern[1:]}"
        else:
            whole = f"{glob.escape(str(self._folder))}/*{pattern.removeprefix('./')}"
        return re.sub(r"\\.", "?", whole).replace("**/", "*").removesuffix("/**").rstrip("/")


def _parts(rule: str) -> tuple[str, str]:
    """A rule's tool and its pattern. A bare tool covers every path."""
    return (match[1], match[2]) if (match := _RULE.fullmatch(rule)) else (rule, "//*")
