"""What the gate does with the tool of a stored call: check it again, make it, and take it back."""

import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeVar

import trio
from attrs import frozen

from cognix._actors import Mailbox
from cognix._home.host_config import MAIN
from cognix._hosts.toolbox import Offered, Toolbox
from cognix._mail.thread import ThreadMail
from cognix._model.errors import describe
from cognix._model.json_values import dumps, storable
from cognix._store.actions import Action
from cognix._store.settings import SettingsTable
from cognix._timeline import answers, cards
from cognix._timeline.sign_in import wanted
from cognix._timeline.turn import SignInNeeded
from cognix.plugin import (
    Call,
    CredentialNeeded,
    JsonObject,
    Preview,
    Refused,
    Result,
    Risk,
    Tool,
    ToolError,
    off_the_loop,
    redact,
)

from . import policy, targets
from .targets import plain

log = logging.getLogger(__name__)

T = TypeVar("T")
U = TypeVar("U")

TOOL_SECONDS = 30.0
_AT_ONCE = 4


class Stale(Exception):
    """The card no longer describes what would happen."""


def explain(error: Exception) -> str:
    if isinstance(error, trio.TooSlowError):
        return f"It took more than {TOOL_SECONDS:g} seconds."
    return describe(error)


def doubt(error: Exception) -> str:
    """The reason for an outcome that is unknown."""
    log.error("A change may or may not have happened", exc_info=error)
    return f"{explain(error)} Check whether it happened; it will not be tried again."


@contextlib.contextmanager
def changing_nothing(seconds: float = TOOL_SECONDS) -> Iterator[None]:
    """Around a plugin's code that only reads: however it fails, nothing has happened."""
    try:
        with trio.fail_after(seconds):
            yield
    except ToolError:
        raise
    except Exception as error:
        log.exception("A tool failed")
        raise ToolError(explain(error)) from error


def pause_for(thread: Mailbox[ThreadMail], turn: str, error: Exception, host: str | None) -> None:
    if isinstance(error, CredentialNeeded):
        why = explain(error)
        is_named = host in (None, MAIN) or f"`{host}`" in why
        thread.post(SignInNeeded(turn, wanted(why if is_named else f"{host}: {why}", error.files)))


async def preview_of(tool: Tool, risk: Risk, arguments: JsonObject) -> Preview:
    """A read has a card only when it could carry data elsewhere, and that shows what it sends."""
    if risk is Risk.READ or not tool.preview:
        return Preview(title=cards.label(tool.name, arguments), after=arguments, reversible=False)
    with changing_nothing():
        return await tool.preview(plain(arguments))


async def over(preview: Preview, work: Callable[[], T]) -> T:
    """Work whose cost follows the size of a preview."""
    with changing_nothing(math.inf):
        return await off_the_loop(
            len(dumps([preview.before, preview.after, preview.subject])), work
        )


async def look_at_each(
    steps: Mapping[int, T], look: Callable[[T], Awaitable[U]]
) -> tuple[dict[int, U], tuple[int, Exception] | None]:
    """Look at a few steps at a time. Gives what was found, and the first that is not in order."""
    found: dict[int, U] = {}
    faults: dict[int, Exception] = {}
    waiting = iter(steps.items())

    async def work() -> None:
        for position, step in waiting:
            if faults:
                return
            try:
                found[position] = await look(step)
            except (ToolError, Stale) as fault:
                faults[position] = fault

    async with trio.open_nursery() as tasks:
        for _ in range(_AT_ONCE):
            tasks.start_soon(work)
    return dict(sorted(found.items())), min(faults.items(), default=None)


@frozen
class Reach:
    """The tools and the switches as they are now, which may not be as they were at the card."""

    _settings: SettingsTable
    _toolbox: Toolbox

    def offered(self, action: Action) -> Offered:
        offered = self._toolbox.find(action.tool, action.host)
        if (host := offered.host_of(action.arguments)) and not self._settings.current.is_on(host):
            raise Refused(f"The host `{host}` is switched off.")
        return offered

    async def check_again(
        self, action: Action, excused: Callable[[Preview], bool] = lambda now: False
    ) -> Preview:
        """The preview as it is now. Raises `Stale`, unless what has moved is `excused`."""
        offered = self.offered(action)
        with changing_nothing():
            risk = await offered.classify(plain(action.arguments))
        self.check_switches(action, max(risk, action.risk))
        if risk > action.risk:
            raise Stale("It has been given a stricter class since the card was drawn.")
        preview = await preview_of(offered.tool, action.risk, action.arguments)
        reason = await over(preview, lambda: targets.staleness(action, preview))
        if reason and not await over(preview, lambda: excused(preview)):
            raise Stale(reason)
        if action.reversible and not preview.reversible:
            raise Stale("The card promised an Undo, and now there would be none.")
        self.check_switches(action, action.risk)
        return preview

    def check_switches(self, action: Action, risk: Risk) -> None:
        offered, arguments = self.offered(action), action.arguments
        host, settings = offered.host_of(arguments), self._settings.current
        if objection := policy.objection(risk, offered.family, host, arguments, settings):
            raise Refused(objection)

    async def call(self, action: Action, preview: Preview) -> tuple[Result, dict[str, Any]]:
        """Make the call. Gives its result, and the fields of its action that follow from that."""
        tool = self.offered(action).tool
        call = Call(
            plain(action.arguments),
            preview.before,
            action.after,
            action.turn,
            action.created_at,
            preview.subject,
            option=action.option,
        )
        with trio.fail_after(TOOL_SECONDS):
            result = await tool.run(call)
        size = len(dumps([result.content, result.undo]))
        return result, await off_the_loop(size, _outcome, action, tool, result)

    async def preview_undo(self, action: Action) -> Preview | None:
        tool = self.offered(action).tool
        with changing_nothing():
            return await tool.preview_undo(action.undo) if tool.preview_undo else None

    async def undo(self, action: Action, card: Action | None = None) -> None:
        """Take an action back. With `card`, only as the owner confirmed it there."""
        now = await self.preview_undo(action) if card else None
        if card and now and (reason := await over(now, lambda: targets.staleness(card, now))):
            raise Stale(reason)
        if not (undo := self.offered(action).tool.undo):
            raise ToolError("This tool can no longer undo.")
        with trio.fail_after(TOOL_SECONDS):
            await undo(action.undo)


def _outcome(action: Action, tool: Tool, result: Result) -> dict[str, Any]:
    undo = plain(result.undo)
    if not (tool.undo and policy.can_keep_undo(undo, action)):
        undo = None
    notes = [redact(result.note), "It cannot be undone." if undo is None and action.risk else ""]
    return {
        "result": plain(answers.bounded(result.content)),
        "undo": undo,
        "link": result.link,
        "unfinished": result.unfinished,
        "reason": storable(" ".join(filter(None, notes))) or None,
    }
