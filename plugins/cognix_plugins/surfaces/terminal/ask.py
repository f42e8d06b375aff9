"""`cognix ask`: the answer on standard output, and all else on standard error."""

import asyncio
import io
import json
import signal
import sys
from collections.abc import Coroutine
from contextlib import aclosing, suppress

from cognix.client import Client, NotRunningError
from cognix.plugin import JsonObject

from . import cards
from .desk import Desk
from .dialogs import agrees
from .mistakes import PROBLEMS, Mistake
from .screen import Screen
from .transcript import Transcript
from .verbs.history import own_message
from .verbs.notices import explain_route
from .verbs.watches import reminder

_PATIENCE_SECONDS = 15
"""How long a service that went away has to come back."""
_INTERRUPTED = 128 + signal.SIGINT


class Question:
    """One message, followed to the end of its turn."""

    def __init__(self, client: Client, *, as_json: bool = False) -> None:
        self._answers = Screen(io.StringIO() if as_json else sys.stdout)
        one_screen = self._answers.is_terminal and sys.stderr.isatty()
        self._desk = Desk(client, self._answers if one_screen else Screen(sys.stderr))
        self._as_json = as_json
        self._sent: JsonObject = {}
        self._interrupted = False
        self._watch_changed = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._prompt: tuple[str, asyncio.Task[None]] | None = None

    async def ask(self, text: str, edits: str | None = None, *, as_typed: bool = False) -> int:
        """Returns the exit status."""
        body: JsonObject = {"text": text, "enqueue": True}
        if as_typed:
            body["as_typed"] = True
        if edits:
            body["edits"] = (await own_message(self._desk, edits))["id"]
        return await self._run("/messages", body)

    async def remind(self, words: str) -> int:
        """A brain that only asks for the time has completed too, yet it has set nothing."""
        return await self.ask(reminder(words)) or (0 if self._watch_changed else 1)

    async def explain(self, notice_id: str) -> int:
        return await self._run(await explain_route(self._desk, notice_id), None)

    async def _run(self, route: str, body: JsonObject | None) -> int:
        for warning in (await self._desk.read_status())["health"]["warnings"]:
            self._desk.screen.warn(warning)
        before = await self._desk.get("/thread", limit=1)
        pressed = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, pressed.set)
        self._sent = await self._desk.post(route, body)
        self._spawn(self._stop_when(pressed))
        if self._sent["queued"]:
            self._desk.screen.hint(_why_queued(self._desk, before))
        try:
            reply = await self._follow(before["cursor"])
        except TimeoutError:
            raise NotRunningError("The service did not come back.") from None
        if reply and self._as_json:
            print(json.dumps(reply))
        if self._interrupted:
            return _INTERRUPTED
        if reply is None:
            raise Mistake("The question was taken out of the queue.")
        return 0 if reply["outcome"] == "completed" else 1

    async def _follow(self, cursor: int) -> JsonObject | None:
        """Print the turn, and return its reply if it ever had one."""
        turn = self._sent["turn"]
        transcript = Transcript(self._desk, only_turn=turn, answers=self._answers)
        last: JsonObject | None = None
        events = self._desk.client.events(cursor)
        async with asyncio.timeout(None) as patience, aclosing(events):
            async for event in events:
                await transcript.apply(event)
                self._watch_changed |= event.name == "watch.changed"
                if not transcript.connected:
                    patience.reschedule(asyncio.get_running_loop().time() + _PATIENCE_SECONDS)
                    continue
                patience.reschedule(None)
                self._attend(transcript)
                if last is None and event.name not in ("message.text", "message.step"):
                    last = await self._thread_if_over()
                if last is not None and event.cursor >= last["cursor"]:
                    return transcript.last_reply
        raise AssertionError("events never end")

    async def _thread_if_over(self) -> JsonObject | None:
        with suppress(NotRunningError):
            thread: JsonObject = await self._desk.get("/thread", limit=1)
            if self._sent["turn"] not in [thread["turn"], *(e["turn"] for e in thread["queue"])]:
                return thread
        return None

    def _attend(self, transcript: Transcript) -> None:
        """Keep one prompt open for whatever the turn waits on, and none once that is settled."""
        mine = transcript.now["turn"] == self._sent["turn"]
        signing_in = mine and transcript.now["state"] == "waiting_credential"
        matter = "sign-in" if signing_in else next(iter(transcript.cards), None)
        if self._prompt and self._prompt[0] != matter:
            self._prompt[1].cancel()
            self._prompt = None
        if matter and not self._prompt:
            work = self._sign_in() if signing_in else self._decide(transcript.cards[matter])
            self._prompt = matter, self._spawn(work)

    async def _decide(self, card: JsonObject) -> None:
        if not self._desk.interactive:
            self._desk.screen.hint(f"Waiting for `cognix confirm {card['id']}` or `cognix deny`.")
            return
        decision = "confirm" if await agrees(f"\n{card['title']}: run it?") else "deny"
        await asyncio.shield(cards.decide(self._desk, card["id"], decision))

    async def _sign_in(self) -> None:
        if self._desk.interactive and await agrees("\nSigned in, and ready to try again?"):
            await asyncio.shield(self._desk.post("/credential/retry"))
        else:
            await asyncio.shield(self._stop())

    async def _stop_when(self, pressed: asyncio.Event) -> None:
        await pressed.wait()
        self._interrupted = True
        asyncio.get_running_loop().remove_signal_handler(signal.SIGINT)  # a second one leaves
        await self._stop()

    async def _stop(self) -> None:
        """End the turn, whether it runs or still waits in the queue."""
        await self._desk.post("/stop", {"turn": self._sent["turn"]})

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._report)
        return task

    def _report(self, task: asyncio.Task[None]) -> None:
        try:
            task.result()
        except asyncio.CancelledError:
            pass
        except PROBLEMS as problem:
            self._desk.screen.warn(str(problem))


def _why_queued(desk: Desk, thread: JsonObject) -> str:
    if thread["held_until"]:
        return f"Queued until the usage limit lifts, at {desk.time(thread['held_until'])}."
    return {
        "waiting_approval": "Queued behind a card. `cognix confirm` shows it.",
        "waiting_credential": "Queued behind a turn that waits for a sign-in. `cognix` shows it.",
    }.get(thread["state"], "Cognix is busy, so your question is queued.")
