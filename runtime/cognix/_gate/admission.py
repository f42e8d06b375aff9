"""Whether a call may go ahead in its turn, as what class, and what its card would say."""

from collections.abc import Collection, Sequence
from functools import partial

from attrs import Factory, define, evolve, frozen

from cognix._actors import Mailbox
from cognix._brains.tokens import Principal
from cognix._hosts.sharing import Sharing
from cognix._hosts.toolbox import Offered, Toolbox
from cognix._mail.thread import ThreadMail
from cognix._store.actions import Action, State
from cognix._store.database import Store, new_id
from cognix._store.settings import SettingsTable
from cognix._timeline.view import OpenTurn, open_turn
from cognix.plugin import (
    JsonObject,
    Refused,
    Risk,
    ToolError,
    redact,
)

from . import drawing, policy
from .drawing import Drawn
from .reach import (
    changing_nothing,
    over,
    pause_for,
    preview_of,
)
from .targets import plain

NOT_LIVE = "Refused: this turn is over, or has used up its tool calls. Stop here."


@frozen
class Admitted:
    """A call that has been routed and classified, and that no switch forbids."""

    offered: Offered
    arguments: JsonObject
    risk: Risk
    host: str | None
    strangers: tuple[str, ...] = ()
    """The other hosts whose data it could carry to its own."""


@define
class Admission:
    """Looks at one call of a brain, and at each further call that a script of it makes."""

    _store: Store
    _settings: SettingsTable
    _toolbox: Toolbox
    _thread: Mailbox[ThreadMail]
    _sharing: Sharing
    _principal: Principal
    _label: str
    turn: str = Factory(lambda self: self._principal.turn or "", takes_self=True)
    host: str | None = None
    """With `risk`, of the last call that was looked at, for a refusal or an error."""
    risk: Risk = Risk.NEVER

    async def admit(
        self, tool: str, arguments: JsonObject, read_by_script: Collection[str] = ()
    ) -> Admitted:
        """Route and classify a call, and hold it against the switches."""
        offered, self.risk = self._toolbox.route(tool, arguments), Risk.NEVER
        try:
            with changing_nothing():
                self.host = offered.host_of(arguments)
                self.risk = await offered.classify(plain(arguments))
        except Refused as refusal:
            if not (others := self._toolbox.other_hosts(tool, arguments)):
                raise
            hint = f"That went to `{self.host}`. For {', '.join(others)}, give `host`."
            raise type(refusal)(f"{refusal} {hint}", refusal.screen) from None
        call = Admitted(offered, arguments, self.risk, self.host)
        self.check(call)
        if call.host and not offered.tool.describes_host:
            strangers = await self._strangers(call, call.host, read_by_script)
            self.check(call := evolve(call, strangers=strangers))
        return call

    def check(self, *calls: Admitted) -> OpenTurn:
        """Called with no checkpoint between it and what it allows."""
        current = open_turn(self._store)
        ours = current and current.turn.id == self.turn == self._principal.turn
        if not (current and ours and current.turn.is_live):
            raise ToolError(NOT_LIVE)
        settings = self._settings.current
        for it in calls:
            if why := policy.objection(it.risk, it.offered.family, it.host, it.arguments, settings):
                raise Refused(why)
        return current

    async def _strangers(
        self, call: Admitted, host: str, read_by_script: Collection[str]
    ) -> tuple[str, ...]:
        """A change could carry data to its host. So could a read, if it sends text elsewhere. A
        script can spell what it has read in numbers, so there any read could."""
        await self._store.writable()
        self._sharing.note_call(host)
        is_read = call.risk is Risk.READ
        if is_read and not (self._sharing.is_remote(host) or await _is_relayed(call)):
            return ()
        strangers = tuple(self._sharing.strangers(host))
        is_holding = any(it in read_by_script for it in strangers)
        return strangers if not is_read or is_holding or await _sends_text(call, strangers) else ()

    async def draw(self, call: Admitted) -> Drawn:
        tool, arguments, host = call.offered.tool, call.arguments, call.host
        preview = await preview_of(tool, call.risk, arguments)
        if policy.overwrites_a_secret(arguments, preview):
            raise Refused("The call would write a placeholder over a secret.")
        draft, words = self.draft(tool.name, arguments, call.risk, host), preview.title
        words = self._sharing.titled(host, words)
        strangers = self._sharing.strangers(host) if host and call.risk else call.strangers
        caution = self._sharing.caution(strangers, host) if host and strangers else ""
        draw = partial(drawing.of_call, draft, arguments, tool, preview, words, caution)
        return Drawn(await over(preview, draw), preview, words, strangers)

    def draft(self, tool: str, arguments: JsonObject, risk: Risk, host: str | None) -> Action:
        return Action(
            id=new_id("a"),
            state=State.PENDING,
            risk=risk,
            tool=tool,
            arguments=redact(arguments),
            title=self._sharing.titled(host, self._label),
            host=host,
            turn=self.turn,
            principal=self._principal.name,
            created_at=self._store.now(),
        )

    def pause_for(self, error: Exception, host: str | None) -> None:
        pause_for(self._thread, self.turn, error, host)


async def _is_relayed(call: Admitted) -> bool:
    relays = call.offered.tool.relays
    with changing_nothing():
        return await relays(plain(call.arguments)) if relays else False


async def _sends_text(call: Admitted, strangers: Sequence[str]) -> bool:
    tool, arguments = call.offered.tool, plain(call.arguments)
    if not (strangers and tool.sends_text):
        return bool(arguments.keys() - {"host"})
    with changing_nothing():
        return await tool.sends_text(arguments)
