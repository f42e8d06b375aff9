"""`cognix ask`: the answer on standard output, and all else on standard error."""

import asyncio
import io
import json
import signal
import sys
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from itertools import pairwise

from cognix.client import Card, Client, Message, NotRunningError, Snapshot
from cognix.plugin import JsonObject

from .._shared.api import item
from .attachments import Attachments
from .commands.history import explain_route, own_message
from .commands.watches import reminder
from .dialogs import agrees
from .notes import show_note
from .progress import progress_lines
from .review import review
from .screen import Screen
from .terminal import PROBLEMS, CommandError, Terminal
from .transcript import Transcript

_RECONNECT_SECONDS = 15
"""How long a service that went away has to come back."""
_WITHIN_A_TURN = ("message.text", "message.step", "action.step")
_INTERRUPTED = 128 + signal.SIGINT


class Question:
    """Sends one message, and prints its turn to the end."""

    def __init__(self, client: Client, *, as_json: bool = False) -> None:
        self._answers = Screen(io.StringIO() if as_json else sys.stdout)
        one_screen = self._answers.is_terminal and sys.stderr.isatty()
        self._term = Terminal(client, self._answers if one_screen else Screen(sys.stderr))
        self._as_json = as_json
        self._turn = ""
        self._interrupted = False
        self._watch_changed = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._prompt: tuple[str, asyncio.Task[None]] | None = None

    async def ask(
        self,
        text: str,
        edits: str | None = None,
        *,
        as_typed: bool = False,
        attachments: Attachments | None = None,
    ) -> int:
        """Returns the exit status."""
        body: JsonObject = {"text": text, "enqueue": True, "files": []}
        if as_typed:
            body["as_typed"] = True
        if edits:
            body["edits"] = (await own_message(self._term, edits)).id
            body["files"] += await self._term.files_of(body["edits"])
        if attachments:
            body["files"] += await attachments.store(self._term.client)
        return await self._run("/messages", body)

    async def remind(self, words: str) -> int:
        """Set a reminder. A turn that completes without setting one counts as a failure."""
        return await self.ask(reminder(words)) or (0 if self._watch_changed else 1)

    async def explain(self, notice_id: str) -> int:
        return await self._run(await explain_route(self._term, notice_id), None)

    async def _run(self, route: str, body: JsonObject | None) -> int:
        for warning in (await self._term.read_status())["health"]["warnings"]:
            self._term.screen.warn(warning)
        before = await self._term.thread()
        pressed = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, pressed.set)
        sent = await self._term.post(route, body)
        self._turn = sent["turn"]
        if self._turn == before.turn and await self._led_to_card(sent["id"]):
            return 1
        self._spawn(self._stop_when(pressed))
        if sent["queued"]:
            self._term.screen.hint(_why_queued(self._term, before))
        try:
            reply = await self._follow(before.cursor)
        except TimeoutError:
            raise NotRunningError("The service did not come back.") from None
        if reply and self._as_json:
            print(json.dumps(await self._term.get(item("messages", reply.id))))
        if self._interrupted:
            return _INTERRUPTED
        if reply is None:
            raise CommandError("The question was taken out of the queue.")
        return 0 if reply.outcome == "completed" else 1

    async def _led_to_card(self, message_id: str) -> bool:
        """A typed yes begins no turn. Print the note that answers it, with the card."""
        for asked, note in pairwise((await self._term.thread(20)).messages):
            if asked.id == message_id and note.kind == "card_waits":
                await show_note(self._term, note)
                return True
        return False

    async def _follow(self, cursor: int) -> Message | None:
        """Print the turn, and return its reply if it ever had one."""
        transcript = Transcript(self._term, only_turn=self._turn, answers=self._answers)
        last: Snapshot | None = None
        events = self._term.client.events(cursor)
        async with asyncio.timeout(None) as deadline, aclosing(events):
            async for event in events:
                await transcript.apply(event)
                self._watch_changed |= event.name == "watch.changed"
                if not transcript.connected:
                    deadline.reschedule(asyncio.get_running_loop().time() + _RECONNECT_SECONDS)
                    continue
                deadline.reschedule(None)
                self._update_prompt(transcript)
                self._term.screen.live(" · ".join(progress_lines(transcript.mirror, "Ctrl-C")))
                # A plan that is stopped outlasts its turn by a step, and its receipt has the Undo.
                planning = any(it.turn == self._turn for it in transcript.mirror.plans.values())
                if last is None and not planning and event.name not in _WITHIN_A_TURN:
                    last = await self._thread_if_over()
                if last is not None and event.cursor >= last.cursor:
                    return transcript.last_reply
        raise AssertionError("events never end")

    async def _thread_if_over(self) -> Snapshot | None:
        with suppress(NotRunningError):
            if not (thread := await self._term.thread()).is_open(self._turn):
                return thread
        return None

    def _update_prompt(self, transcript: Transcript) -> None:
        """Keep one prompt open for whatever the turn waits on, and none once that is settled."""
        status = transcript.mirror.status
        signing_in = status.turn == self._turn and status.state == "waiting_credential"
        subject = "sign-in" if signing_in else next(iter(transcript.cards), None)
        if self._prompt and self._prompt[0] != subject:
            self._prompt[1].cancel()
            self._prompt = None
        if subject and not self._prompt:
            work = self._sign_in() if signing_in else self._decide(transcript.cards[subject])
            self._prompt = subject, self._spawn(work)

    async def _decide(self, card: Card) -> None:
        if not self._term.interactive:
            self._term.screen.hint(f"Waiting for `cognix confirm {card.id}` or `cognix deny`.")
            return
        decision = await review(self._term, card)
        if decision.confirmed:
            chosen = {"skip": decision.skip, "option": decision.option}
            await asyncio.shield(self._term.decide(card.id, "confirm", **chosen))
        else:
            await asyncio.shield(self._term.decide(card.id, "deny", reason=decision.reason))

    async def _sign_in(self) -> None:
        if self._term.interactive and await agrees("\nSigned in, and ready to try again?"):
            await asyncio.shield(self._term.post("/credential/retry"))
        else:
            await asyncio.shield(self._stop())

    async def _stop_when(self, pressed: asyncio.Event) -> None:
        await pressed.wait()
        self._interrupted = True
        asyncio.get_running_loop().remove_signal_handler(signal.SIGINT)  # a second one leaves
        await self._stop()

    async def _stop(self) -> None:
        """End the turn, whether it runs or still waits in the queue."""
        await self._term.post("/stop", {"turn": self._turn})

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
            self._term.screen.warn(str(problem))


def _why_queued(term: Terminal, thread: Snapshot) -> str:
    if thread.held_until:
        return f"Queued until the usage limit lifts, at {term.time(thread.held_until)}."
    return {
        "waiting_approval": "Queued behind a card. `cognix confirm` shows it.",
        "waiting_credential": "Queued behind a turn that waits for a sign-in. `cognix` shows it.",
    }.get(thread.state, "Cognix is busy, so your question is queued.")
