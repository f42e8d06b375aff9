"""A call of one of Claude Code's own tools, as a step and as a request."""

import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from cognix.plugin import Edit, JsonObject, Permission, Reading, Work
from cognix.plugin.frames import text

KINDS: dict[str, Literal["read", "edit", "run", "other"]] = {
    "Bash": "run",
    "Edit": "edit",
    "Glob": "read",
    "Grep": "read",
    "NotebookEdit": "edit",
    "Read": "read",
    "WebFetch": "other",
    "WebSearch": "other",
    "Write": "edit",
}
"""Every tool that the agent has."""
ASKING = [tool for tool in KINDS if tool != "Glob"]
"""`Glob` gives only the names of files."""
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query")


def work(key: str, tool: str, arguments: JsonObject) -> Work:
    subject = next(filter(None, (text(arguments, name) for name in _SUBJECTS)), "")
    return Work(
        id=key,
        label=text(arguments, "description") or f"{tool} {subject}".strip(),
        kind=KINDS.get(tool, "other"),
        input=subject,
        edits=_edits(tool, arguments),
    )


def permission(request: str, step: str, tool: str, arguments: JsonObject) -> Permission:
    plain = tool == "Bash" and arguments.keys() <= {"command", "description", "timeout"}
    return Permission(
        id=request,
        tool=tool,
        arguments=arguments,
        command=text(arguments, "command") if plain else None,
        edits=_edits(tool, arguments),
        writes=(text(arguments, "notebook_path"),) if tool == "NotebookEdit" else (),
        reads=_reading(tool, arguments),
        step=step,
    )


def search_without(arguments: JsonObject, skipped: Sequence[str]) -> JsonObject:
    """The arguments of a `Grep`, with a glob against each path. In ripgrep the last glob wins."""
    # Claude Code splits the globs at spaces and commas, so odd characters become wildcards.
    names = (re.sub(r"[^\w./-]", lambda it: "?" if it[0].isascii() else "*", it) for it in skipped)
    globs = " ".join([text(arguments, "glob"), *(f"!/{name}" for name in names)]).strip()
    if path := _searched(arguments):  # so that it cannot trim a space or expand a `~`
        arguments = arguments | {"path": f"{path}/." if path.startswith("/") else f"./{path}/."}
    return arguments | {"glob": globs} if globs else arguments


def _searched(arguments: JsonObject) -> str:
    """A request gives a search's path as the model wrote it, and not as Claude Code reads it."""
    path = text(arguments, "path")
    return path and unicodedata.normalize("NFC", os.path.normpath(path))


def _reading(tool: str, arguments: JsonObject) -> Reading | None:
    if tool == "Read":
        return Reading(text(arguments, "file_path"))
    return Reading(_searched(arguments), search=True) if tool == "Grep" else None


def _edits(tool: str, arguments: JsonObject) -> tuple[Edit, ...]:
    path = text(arguments, "file_path")
    if tool == "Edit":
        before, after = text(arguments, "old_string"), text(arguments, "new_string")
        everywhere = bool(arguments.get("replace_all"))
        takes_line_break = not after and not before.endswith("\n")
        return (Edit(path, before, after, everywhere, takes_line_break),)
    return (Edit(path, "", text(arguments, "content")),) if tool == "Write" else ()
