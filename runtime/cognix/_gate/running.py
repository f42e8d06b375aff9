"""Carries out an action or its Undo, and tells the log what really happened."""

import contextlib
import logging
import math
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import trio
from attrs import define

from cognix._actors import Mailbox
from cognix._home.host_config import MAIN
from cognix._hosts.sharing import Sharing
from cognix._hosts.toolbox import Offered, Toolbox
from cognix._mail.thread import ThreadMail
from cognix._model.errors import describe
from cognix._model.json_values import dumps, storable
from cognix._store import actions
from cognix._store.actions import Action, State
from cognix._store.database import Store, new_id
from cognix._store.settings import SettingsTable
from cognix._timeline import answers, cards
from cognix._timeline.sign_in import wanted
from cognix._timeline.turn import SignInNeeded
from cognix.plugin import (
    Call,
    Conflict,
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
from .action import Input
from .action_log import ActionLog
from .targets import plain

log = logging.getLogger(__name__)

TOOL_SECONDS = 30.0
_OTHER_CARDS_SECONDS = 3.0


class Stale(Exception):
    """The card no longer describes what would happen."""


def explain(error: Exception) -> str:
    if isinstance(error, trio.TooSlowError):
        return f"It took more than {TOOL_SECONDS:g} seconds."
    return describe(error)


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


def pause_for(thread: Mailbox[ThreadMail], turn: str, error: ToolError, host: str | None) -> None:
    if isinstance(error, CredentialNeeded):
        why = explain(error)
        is_named = host in (None, MAIN) or f"`{host}`" in why
        thread.post(SignInNeeded(turn, wanted(why if is_named else f"{host}: {why}", error.files)))


async def preview_of(tool: Tool, risk: Risk, arguments: JsonObject) -> Preview:
    """A read has a card only when it could carry data elsewhere, and that shows what it sends."""
    if risk is Risk.READ or not tool.preview:
        return Preview(title=cards.label(tool.name, arguments), after=arguments, reversible=False)
    return await tool.preview(plain(arguments))


@define
class Execution:
    """One effect of an action whose intent is already saved."""

    _store: Store
    _settings: SettingsTable
    _toolbox: Toolbox
    _card_life: timedelta
    _thread: Mailbox[ThreadMail]
    _sharing: Sharing
    _log: ActionLog
    _action: Action

    async def execute(self, fresh: Preview | None) -> None:
        """`fresh` is the preview of a call that needed no card, and so needs no second look."""
        try:
            await self._store.writable()
            if self._action.agent:  # the agent does it, once it hears
                staleness = self._log.staleness.get(self._action.id)
                if staleness and (reason := await staleness()):
                    raise Stale(reason)
                await self._conclude(Input.SUCCEED)
            elif self._action.undoes:
                await self._undo_as_confirmed(self._action.undoes)
            elif fresh:
                await self._call(fresh)
            else:
                await self._call_as_confirmed()
        except Stale as stale:
            await self._conclude(Input.GO_STALE, reason=str(stale))
        except Refused as refusal:
            await self._conclude(Input.REFUSE, reason=explain(refusal), link=refusal.screen)
        except ToolError as error:
            pause_for(self._thread, self._action.turn, error, self._action.host)
            await self._conclude(Input.FAIL, reason=explain(error))
        except Exception as error:
            await self._lose_track(error)

    async def revert(self) -> None:
        action = self._action
        try:
            await self._store.writable()
            if preview := await self._preview_undo(action):
                await self._ask(preview)
            else:
                await self._undo(action)
                await self._conclude(Input.SUCCEED, undo=None, reason=None, link=None)
        except ToolError as error:
            await self._conclude(Input.FAIL, reason=f"Undo did not go through. {explain(error)}")
        except Exception as error:
            await self._lose_track(error)

    async def _call_as_confirmed(self) -> None:
        """The cards of one turn are one job, so what this one does spoils none of the others.

        Those that are fresh just before it runs are drawn again just after.
        """
        async with self._log.one_at_a_time(self._action.turn):
            self._action = actions.get(self._store, self._action.id) or self._action
            others = actions.of_turn(self._store, self._action.turn)
            waiting = [it for it in others if it.is_open and it.expires_at and it.subject]
            previews = await self._previews([it for it in waiting if it.id != self._action.id])
            fresh = [it for it, now in previews if not targets.staleness(it, now)]
            await self._call(await self._check_again(self._offered(self._action)))
            for card, now in await self._previews(fresh):
                with contextlib.suppress(sqlite3.OperationalError):  # it would only go stale
                    self._log.redraw(card.id, **targets.with_subject(card, now))

    async def _previews(self, cards: Sequence[Action]) -> list[tuple[Action, Preview]]:
        """Each card whose target can be read in good time, with that as it is now."""
        found = []

        async def read(card: Action) -> None:
            with contextlib.suppress(ToolError), changing_nothing():
                if preview := self._offered(card).tool.preview:
                    found.append((card, await preview(plain(card.arguments))))

        with trio.move_on_after(_OTHER_CARDS_SECONDS):
            async with trio.open_nursery() as tasks:
                for card in cards:
                    tasks.start_soon(read, card)
        return found

    async def _call(self, preview: Preview) -> None:
        action, offered = self._action, self._offered(self._action)
        call = Call(
            plain(action.arguments),
            preview.before,
            action.after,
            action.turn,
            action.created_at,
            preview.subject,
        )
        with trio.fail_after(TOOL_SECONDS):
            result = await offered.tool.run(call)
        size = len(dumps([result.content, result.undo]))
        await self._conclude(
            Input.SUCCEED, **await off_the_loop(size, _outcome, action, offered.tool, result)
        )

    async def _check_again(self, offered: Offered) -> Preview:
        """The class, the target and the switches may all have changed while the card waited."""
        action, host = self._action, offered.host_of(self._action.arguments)

        def check(risk: Risk) -> None:
            settings = self._settings.current
            if objection := policy.objection(
                risk, offered.family, host, action.arguments, settings
            ):
                raise Refused(objection)

        with changing_nothing():
            risk = await offered.classify(plain(action.arguments))
        check(max(risk, action.risk))
        if risk > action.risk:
            raise Stale(f"Its class has risen to {risk:d} since the card was drawn.")
        with changing_nothing():
            preview = await preview_of(offered.tool, action.risk, action.arguments)
        await self._compare(preview)
        if action.reversible and not preview.reversible:
            raise Stale("The card promised an Undo, and now there would be none.")
        check(action.risk)
        return preview

    async def _compare(self, preview: Preview) -> None:
        with changing_nothing(math.inf):
            size = len(dumps([preview.before, preview.subject]))
            reason = await off_the_loop(size, targets.staleness, self._action, preview)
        if reason:
            raise Stale(reason)

    async def _ask(self, preview: Preview) -> None:
        """Raise the card of an Undo. That puts this action back to `applied`."""
        action, now = self._action, self._store.now()
        card = Action(
            id=new_id("a"),
            state=State.PENDING,
            risk=Risk.CONSEQUENTIAL,
            tool=action.tool,
            arguments=plain(redact(preview.call or {"undo": action.id})),
            title="",
            host=action.host,
            turn="",
            principal=action.principal,
            created_at=now,
            expires_at=now + self._card_life,
            reversible=False,
            note=storable(redact(preview.note)),
            beside=True,
            undoes=action.id,
        )
        with changing_nothing(math.inf):
            size = len(dumps([preview.before, preview.subject]))
            words = self._sharing.titled(action.host, preview.title)
            card = await off_the_loop(size, targets.drawn, card, preview, words)
        await self._store.writable()
        with changing_nothing():
            self._log.open(card, Input.ASK)

    async def _undo_as_confirmed(self, action_id: str) -> None:
        undone = actions.get(self._store, action_id)
        assert undone
        try:
            if preview := await self._preview_undo(undone):
                await self._compare(preview)
            await self._undo(undone)
        except Conflict as conflict:
            raise Stale(explain(conflict)) from None
        await self._conclude(Input.SUCCEED)

    async def _preview_undo(self, action: Action) -> Preview | None:
        tool = self._offered(action).tool
        with changing_nothing():
            return await tool.preview_undo(action.undo) if tool.preview_undo else None

    async def _undo(self, action: Action) -> None:
        if not (undo := self._offered(action).tool.undo):
            raise ToolError("This tool can no longer undo.")
        with trio.fail_after(TOOL_SECONDS):
            await undo(action.undo)

    def _offered(self, action: Action) -> Offered:
        offered = self._toolbox.find(action.tool, action.host)
        if (host := offered.host_of(action.arguments)) and not self._settings.current.is_on(host):
            raise Refused(f"The host `{host}` is switched off.")
        return offered

    async def _conclude(self, happened: Input, **changes: Any) -> None:
        await self._log.conclude(self._action.id, happened, **changes)

    async def _lose_track(self, error: Exception) -> None:
        log.error("%s may or may not have happened", self._action.id, exc_info=error)
        reason = f"{explain(error)} Check whether it happened; it will not be tried again."
        await self._conclude(Input.LOSE_TRACK, reason=reason)


def _outcome(action: Action, tool: Tool, result: Result) -> dict[str, Any]:
    """The fields of an action that follow from its result."""
    undo = plain(result.undo)
    if not (tool.undo and policy.can_keep_undo(undo, action)):
        undo = None
    notes = [redact(result.note), "It cannot be undone." if undo is None and action.risk else ""]
    return {
        "result": plain(answers.bounded(result.content)),
        "undo": undo,
        "link": result.link,
        "reason": storable(" ".join(filter(None, notes))) or None,
    }
