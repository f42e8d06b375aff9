"""A call of one of Claude Code's own tools, as a step and as a request."""

from typing import Literal

from cognix.plugin import Edit, JsonObject, Permission, Work

from .._shared.fields import text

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
ASKING = [tool for tool, kind in KINDS.items() if kind != "read"]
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


def permission(request: str, tool: str, arguments: JsonObject) -> Permission:
    plain = tool == "Bash" and arguments.keys() <= {"command", "description", "timeout"}
    return Permission(
        id=request,
        tool=tool,
        arguments=arguments,
        command=text(arguments, "command") if plain else None,
        edits=_edits(tool, arguments),
    )


def _edits(tool: str, arguments: JsonObject) -> tuple[Edit, ...]:
    if KINDS.get(tool) != "edit":
        return ()
    path = text(arguments, "file_path") or text(arguments, "notebook_path")
    after = {"Edit": "new_string", "NotebookEdit": "new_source", "Write": "content"}[tool]
    return (Edit(path, text(arguments, "old_string"), text(arguments, after)),)
