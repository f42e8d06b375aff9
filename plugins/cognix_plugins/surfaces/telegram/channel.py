"""The channel in the service. It has one token and one poll at a time."""

import trio
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from cognix.plugin import Attachment, ConfigError, Link

from .api import open_bot
from .chat import Chat, Complaints
from .config import Config
from .connection import Connection
from .inbox import Inbox
from .outbox import Outbox
from .pairing import Pairing
from .preview import Preview
from .runs import Runs
from .state import State

RECHECK_SECONDS = 5.0


class Channel:
    def __init__(self, link: Link, config: Config) -> None:
        self._link = link
        self._config = config
        self._pairing: Pairing | None = None
        self._life = trio.CancelScope()

    def attachment(self) -> Attachment:
        if self._config.owner_id:  # now, so that the outbox has what recovery writes
            self._link.subscribe(True)
        routes = [Route("/pairing", self._renew, methods=["POST"]), Route("/pairing", self._show)]
        return Attachment(run=self._run, is_channel=True, routes=routes)

    async def _run(self) -> None:
        while True:
            self._life = trio.CancelScope()
            with self._life:
                try:
                    await self._live(self._config.read_token())
                except ConfigError as error:
                    self._link.complain(str(error))
                    await trio.sleep(RECHECK_SECONDS)

    async def _live(self, token: str) -> None:
        link, config = self._link, self._config
        async with open_bot(config.api_url, token) as bot, link.connect() as client:
            state, complaints = State(link, bot.id, config.owner_id), Complaints(link)
            conn = Connection(client, bot, Chat(bot, state, complaints), state, complaints)
            runs = Runs(conn)
            preview = Preview(conn, runs.hear)
            async with trio.open_nursery() as tasks:
                tasks.start_soon(link.deliver, Outbox(conn, preview, runs, tasks).deliver)
                tasks.start_soon(preview.run)
                tasks.start_soon(runs.keep_up)
                tasks.start_soon(conn.send_asides)
                await Inbox(conn, link, tasks, self._pairing).run(lambda: config.holds(token))
                tasks.cancel_scope.cancel()

    async def _renew(self, request: Request) -> JSONResponse:
        """Start afresh from the token's file, with a new code in place of any other."""
        self._pairing = None if self._config.owner_id else Pairing()
        self._life.cancel()
        return JSONResponse({"code": self._pairing and self._pairing.code}, 201)

    async def _show(self, request: Request) -> JSONResponse:
        state = self._pairing.state if self._pairing else "expired"
        owner = self._pairing and self._pairing.paired_with
        return JSONResponse({"state": state, "owner": owner, "config": self._config.summary()})
