"""The owner's side of a server: its classes, what they have yet to see, and what is wrong."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

import trio

from cognix.plugin import ClassLine, ConfigError, HostConfig, Risk, ToolError

from ..openapi.tables import key, option
from .files import Files, Tools
from .source import McpSource


class McpClasses:
    """To give a tool a class is to accept it, as `lines` last showed it."""

    def __init__(self, source: McpSource) -> None:
        self._source = source
        self._shown: Tools = {}

    async def lines(self) -> Sequence[ClassLine]:
        with _as_tool_error():
            offer = (await self._source.load_afresh()).offer
        from .catalog import class_lines  # the source's worker thread has imported it

        self._shown = offer.tools
        return class_lines(offer)

    async def change(self, classes: Mapping[str, Risk]) -> None:
        source = self._source
        with _as_tool_error():
            offer = (await source.load_afresh()).offer
            names = {str(it): it.name for it in offer.for_owner.spec.operations}
            for operation in classes:
                if (name := names.get(operation)) is None:
                    raise ToolError(f"The server has no tool {operation[:200]}.")
                if self._shown.get(name, offer.tools[name]) != offer.tools[name]:
                    raise ToolError(f"{operation} has changed again. Reload, and look at it.")
            tools = {names[it]: offer.tools[names[it]] for it in classes}
            await trio.to_thread.run_sync(_accept, source.config, source.files, classes, tools)


def _accept(config: HostConfig, files: Files, classes: Mapping[str, Risk], tools: Tools) -> None:
    """The class is written first: a tool must never be accepted under its old, lower one."""
    from ..openapi.editing import set_classes

    if not config.classes:
        raise ToolError(f"{key(config, 'classes')} is missing. Name a file for the classes there.")
    set_classes(config.classes, classes)
    files.pin(tools)


async def find_problems(source: McpSource) -> list[str]:
    """It really lists the tools."""
    try:
        offer = (await source.load_afresh()).offer
    except (ConfigError, ToolError) as error:
        return [str(error)]
    problems = list(offer.for_owner.classes.warnings)
    if offer.unseen:
        problems.append(
            f"{len(offer.unseen)} of {len(offer.tools)} tools are new or changed, and are refused. "
            f"`cognix classes check{option('--host', source.config)}` shows them."
        )
    return problems


@contextlib.contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except (ConfigError, OSError) as error:
        raise ToolError(str(error)) from None
