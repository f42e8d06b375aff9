"""The door through which a script makes its calls: reads run, and changes are collected."""

import math
from collections.abc import Awaitable, Callable, Collection

import trio
from attrs import Factory, define

from cognix._timeline import cards
from cognix.plugin import (
    Call,
    Extent,
    Json,
    JsonObject,
    Refused,
    Result,
    Risk,
    ToolError,
    redact,
)

from .admission import Admission, Admitted
from .reach import changing_nothing
from .targets import plain

MAX_READS = 1000
MAX_STEPS = 1000
MAX_DELETIONS = 10


@define
class ScriptGateway:
    """The `Gateway` of one script. After a refusal it makes no call, and the plan is refused."""

    _admission: Admission
    _tools: Collection[str]
    _keep_files: Callable[[Result], Awaitable[Result]]
    changes: list[Admitted] = Factory(list)
    lines: list[str] = Factory(list)
    """One for each call, for the script's step."""
    refusal: Refused | None = None
    _hosts_read: set[str] = Factory(set)

    @property
    def reads(self) -> int:
        return len(self.lines) - len(self.changes)

    async def call(self, tool: str, arguments: JsonObject, extent: Extent = "whole") -> Json:
        if self.refusal:
            raise self.refusal
        if tool not in self._tools:
            raise ToolError(f"A script cannot call `{tool}`.")
        if self.reads >= MAX_READS:
            raise ToolError(f"A script may make {MAX_READS:,} reads. Read lists, not each item.")
        label = cards.in_words(arguments)
        try:
            admitted = await self._admission.admit(tool, arguments, self._hosts_read)
            if admitted.risk is Risk.READ:
                content, summary = await self._read(admitted, extent)
            else:
                content, summary = None, self._collect(admitted, extent)
        except ToolError as error:
            self.refusal = error if isinstance(error, Refused) else None
            self._admission.pause_for(error, self._admission.host)
            self.lines.append(f"{label}: {cards.brief(str(error))}")
            raise (self.refusal or ToolError(redact(str(error)))) from None
        self.lines.append(f"{label}: {cards.brief(summary)}")
        return content

    async def _read(self, admitted: Admitted, extent: Extent) -> tuple[Json, str]:
        if admitted.strangers:
            raise ToolError(
                f"That read could carry data from {', '.join(admitted.strangers)} to "
                f"{admitted.host}, so it needs a card. Make it by itself, outside a script."
            )
        self._hosts_read |= {admitted.host} if admitted.host else set()
        with changing_nothing(math.inf):  # the script has a limit of its own
            call = Call(plain(admitted.arguments), turn=self._admission.turn, extent=extent)
            result = await self._keep_files(await admitted.offered.tool.run(call))
            content = await trio.to_thread.run_sync(redact, result.content, abandon_on_cancel=True)
        return content, result.summary or "done"

    def _collect(self, admitted: Admitted, extent: Extent) -> str:
        if extent == "pages":
            raise ToolError(f"That is class {admitted.risk:d}, and only a read can be paged.")
        if len(self.changes) >= MAX_STEPS:
            raise ToolError(f"A plan may have {MAX_STEPS:,} steps. Do the job in parts.")
        self.changes.append(admitted)
        return "joins the plan"
