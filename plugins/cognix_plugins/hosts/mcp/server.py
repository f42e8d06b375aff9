"""A server's life: it starts at first use, ends when idle, and starts again after a failure."""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

import trio
from attrs import Factory, define

from cognix.plugin import (
    CredentialNeeded,
    HostConfig,
    JsonObject,
    OutcomeUnknown,
    ToolError,
    downloads_code,
)

from .files import Files, Tools

if TYPE_CHECKING:
    from .connection import Connection

IDLE_SECONDS = 600.0
START_SECONDS = 120.0
"""A first start may download much. It goes on after the call that caused it has given up."""
LIST_SECONDS = 18.0
CALL_SECONDS = 28.0

_SPARE_SECONDS = 1.0
"""Of a caller's own deadline, so that it hears why from here."""
_ATTACH_SECONDS = 2.0
_ONE_CALL_SECONDS = 1.0
"""The gate's steps for one call share a list of tools that is no older than this."""


@define
class _Run:
    """One connection, from its start until it is retired and its last call has returned."""

    scope: trio.CancelScope = Factory(trio.CancelScope)
    settled: trio.Event = Factory(trio.Event)
    connection: Connection | None = None
    failure: ToolError | None = None
    tools: Tools = Factory(dict)
    listed_at: float = -math.inf
    users: int = 0
    is_retired: bool = False

    @property
    def is_usable(self) -> bool:
        ended = self.connection and self.connection.has_ended
        return not (self.is_retired or self.scope.cancel_called or ended)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self.users += 1
        self.schedule_end()
        try:
            yield
        finally:
            self.users -= 1
            self.schedule_end()

    def schedule_end(self) -> None:
        if self.settled.is_set():
            idle = IDLE_SECONDS if self.is_usable else 0
            self.scope.deadline = math.inf if self.users else trio.current_time() + idle


class Server:
    """It works inside `running`, which holds the task of each connection."""

    def __init__(self, config: HostConfig, files: Files) -> None:
        self._config, self._files = config, files
        self._tasks: trio.Nursery | None = None
        self._run: _Run | None = None
        self._has_begun = trio.Event()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with trio.open_nursery() as self._tasks:
                self._has_begun.set()
                yield
                self._tasks.cancel_scope.cancel()
        except* ToolError as errors:
            raise errors.exceptions[0] from None
        finally:
            self._tasks = self._run = None

    @property
    def is_up(self) -> bool:
        return bool(self._run and self._run.is_usable)

    def distrust_list(self) -> None:
        """Have the next `tools` ask the server."""
        if self._run:
            self._run.listed_at = -math.inf

    async def tools(self, patience: float = LIST_SECONDS) -> Tools:
        """The tools as they are now. A server need not say that they changed, so it is asked."""
        with trio.move_on_after(_ATTACH_SECONDS):  # a watch may ask as its host is being attached
            await self._has_begun.wait()
        had_started = self.is_up and self._run and self._run.settled.is_set()
        with _within(patience):
            if had_started:  # and may have lost its session, or died, since
                with contextlib.suppress(ToolError):
                    return await self._list(self._current())
            return await self._list(self._current())
        run = self._run
        words = run.connection.last_words if run and run.connection else ""
        if run and not run.settled.is_set():
            raise ToolError(f"The MCP server is still starting. Try again in a minute.{words}")
        raise ToolError(f"The MCP server did not list its tools in time.{words}")

    async def call(self, name: str, definition: JsonObject, arguments: JsonObject) -> JsonObject:
        """Call the tool that has this definition. `ToolError` means that it did not run."""
        tools, run = await self.tools(), self._run
        if tools.get(name) != definition:
            raise ToolError(f"{name} changed just now, so it was not called.")
        assert run
        assert run.connection
        with run.in_use():
            try:
                with _within(CALL_SECONDS):
                    return await run.connection.call(name, arguments)
            finally:
                self.distrust_list()
            run.is_retired = True
        raise OutcomeUnknown(f"The MCP server did not answer {name} in time.")

    async def _list(self, run: _Run) -> Tools:
        with run.in_use():
            await run.settled.wait()
            if run.failure:
                raise run.failure
            assert run.connection
            age = trio.current_time() - run.listed_at
            if run.connection.list_changed or age > _ONE_CALL_SECONDS:
                try:
                    run.tools, run.listed_at = await run.connection.tools(), trio.current_time()
                except CredentialNeeded:
                    raise
                except (ToolError, trio.Cancelled):
                    run.is_retired = True
                    raise
            return run.tools

    def _current(self) -> _Run:
        if self._run and self._run.is_usable:
            return self._run
        if not self._tasks:
            raise ToolError("The host is starting or has been removed. Try again.")
        if warning := download_warning(self._config, self._files):
            self._files.note_warning()
            raise ToolError(f"{warning} It was not started now, and will be at its next use.")
        if self._run:
            self._run.schedule_end()
        self._run = _Run()
        self._tasks.start_soon(self._hold, self._run)
        return self._run

    async def _hold(self, run: _Run) -> None:
        failure = ToolError(f"The MCP server did not start within {START_SECONDS:g} seconds.")
        run.scope.relative_deadline = START_SECONDS
        try:
            with run.scope:
                run.connection = (await trio.to_thread.run_sync(import_client))(self._config)
                async with run.connection.open():
                    run.settled.set()
                    run.schedule_end()
                    await trio.sleep_forever()
        except ToolError as error:
            failure = error
        finally:
            run.failure, run.is_retired = failure, True
            run.settled.set()


def download_warning(config: HostConfig, files: Files) -> str | None:
    """What the owner must be told before a command first runs, if they have not been."""
    command = config.options.command
    if downloads_code(command) and not files.was_warned():
        return f"The command of `{config.name}` ({command[0]}) downloads code, and runs it as you."
    return None


def import_client() -> type[Connection]:
    from .connection import Connection

    return Connection


def _within(seconds: float) -> trio.CancelScope:
    latest = trio.current_effective_deadline() - _SPARE_SECONDS
    return trio.move_on_at(min(trio.current_time() + seconds, latest))
