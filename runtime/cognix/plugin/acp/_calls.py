"""Tells calls of our MCP tools from calls of the agent's own.

ACP gives a call a title and a kind, but no name. The agent picks the kind; the model often
writes the title. So only a whole title counts, and only with a kind that fits.
"""

from collections.abc import Iterable

from attrs import define, field

from cognix.plugin import BrainError, JsonObject, visible
from cognix.plugin.frames import dig, objects, text

_SPELLINGS = (
    "cognix_{}",
    "cognix__{}",
    "cognix.{}",
    "cognix/{}",
    "mcp_cognix_{}",
    "mcp__cognix__{}",
    "mcp.cognix.{}",
    "Tool: cognix/{}",
    "{} (cognix MCP Server)",
)
_READING = frozenset({"read", "search", "fetch"})
_CHANGING = frozenset({"edit", "delete", "move", "execute"})


@define
class _Call:
    title: str = ""
    """The first one given: agents replace it with a summary once the call is over."""
    kinds: set[str] = field(factory=set)
    """All that were given, so that a later update cannot take one back."""
    acts: bool = False
    """Whether it ever showed a command, a diff or a terminal."""
    refused: bool = False


class Calls:
    """The tool calls that an agent has reported in one run."""

    def __init__(self, tools: Iterable[str]) -> None:
        self._tools = frozenset(tools)
        self._titles = {spelling.format(tool) for tool in self._tools for spelling in _SPELLINGS}
        self._calls: dict[str, _Call] = {}

    def watch(self, update: JsonObject) -> None:
        """Take note of a call's progress, and raise if a native tool has run."""
        call = self._note(update)
        if update.get("status") != "completed" or call.refused:
            return
        ours = call.title in self._titles or call.title in self._tools
        if native := call.kinds & (_CHANGING if ours else _CHANGING | _READING):
            raise BrainError(
                f"It ran a tool of its own ({min(native)}: {visible(call.title[:80])}), "
                "and a brain may use only Cognix's tools."
            )

    def permit(self, request: JsonObject) -> bool:
        """Decide whether a call that the agent asks about is unmistakably one of ours."""
        call = self._note(request)
        call.refused = not (
            call.title in self._titles
            and text(request, "title") in ("", call.title)
            and call.kinds <= {"other"}
            and not call.acts
        )
        return not call.refused

    def _note(self, update: JsonObject) -> _Call:
        key = text(update, "toolCallId")
        if not key or key not in self._calls or update.get("sessionUpdate") == "tool_call":
            self._calls[key] = _Call()
        call = self._calls[key]
        call.title = call.title or text(update, "title")
        if kind := text(update, "kind"):
            call.kinds.add(kind)
        call.acts |= dig(update, "rawInput", "command") is not None
        call.acts |= any(item.get("type") != "content" for item in objects(update, "content"))
        return call
