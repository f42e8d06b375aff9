"""What goes to the brain with a message, so that it need not spend a request on asking for it."""

import contextlib
import logging

import trio
from attrs import frozen

from cognix._actors import Mailbox
from cognix._docs.threaded import ThreadedDocs
from cognix._home.host_config import MAIN
from cognix._hosts.hosts import Hosts
from cognix._mail.driver import Answer, Brief
from cognix._mail.thread import PassagesSent, ThreadMail
from cognix._store.settings import SettingsTable
from cognix.plugin import Passage, ToolError, redact

log = logging.getLogger(__name__)

_SECONDS = 5.0


@frozen
class Briefing:
    _settings: SettingsTable
    _docs: ThreadedDocs
    _hosts: Hosts
    _thread: Mailbox[ThreadMail]

    async def gather(self, order: Answer) -> Brief:
        """It only saves a request, so what fails or is slow is left out."""
        passages, overview, families = list[Passage](), "", self._settings.current.families
        is_new = order.question.role == "owner" and not (order.results or order.sign_in)
        with trio.move_on_after(_SECONDS):
            try:
                if families.get("docs", True) and is_new:
                    passages = list(await self._docs.confident(order.question.text))
                overview = await self._overview()
            except Exception:
                log.exception("A message goes to the brain without its briefing")
        if passages:
            await self._thread.send(PassagesSent(order.turn, passages))
        found = [{"path": it.path, "heading": it.heading, "text": it.text} for it in passages]
        return Brief(redact(found), redact(overview), self._docs.language())

    async def _overview(self) -> str:
        """Only that of the host which a call means by default, however many there are."""
        settings = self._settings.current
        with_tools = [it for it in self._hosts.values() if it.host.families]
        if not with_tools or (with_tools[0].name != MAIN and with_tools[1:]):
            return ""
        opened = with_tools[0]
        is_on = all(settings.families.get(it.name, True) for it in opened.host.families)
        with contextlib.suppress(ToolError):  # its first call will say why
            if opened.host.overview and is_on and settings.is_on(opened.name):
                return await opened.host.overview()
        return ""
