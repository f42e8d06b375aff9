"""A chat without its keyboard: lines in, the thread out."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from cognix.client import ApiError, Event, Message, as_record
from cognix.plugin import Json, JsonObject

from .._shared.api import item
from .._shared.as_typed import NOTHING_KEPT
from .attachments import Attachments
from .commands import HANDLERS
from .commands.history import explain_route, own_message
from .commands.status import brain_title
from .commands.watches import reminder
from .reply import own_screen
from .screen import one_line, styled
from .terminal import PROBLEMS, CommandError, Terminal, start_service, unknown
from .transcript import Transcript
from .usage import USAGE
from .words import split_word, typed_paths

COMMAND = re.compile(r"/[\w?-]*(\s|$)")
"""A line that starts with a path, such as /etc/hosts, is a message."""

SENDING = re.compile(r"/(?:queue|edit\s+\S+|astyped|remind)\s+\S", re.IGNORECASE)
"""A command that carries a message."""

_RECENT_MESSAGES = 6
_BUSY = ("busy", "waiting_approval", "waiting_credential")
_ALIASES = {
    "": "help",
    "?": "help",
    "exit": "quit",
    "watches": "watch",
    "agent": "agents",
    "compact": "summarize",
}
_NO_APP = (
    "No app is connected yet. To connect one, run `cognix connect URL` in a shell, or ask here: "
    "how do I connect an app?"
)
_KEYS = (
    "Enter sends · Alt-Enter, Ctrl-J or \\ then Enter adds a line · Up and Ctrl-R recall\n"
    "Esc stops · Ctrl-C clears the line, or stops · Ctrl-D leaves"
)


class Session:
    """Carries out the lines that the owner types, and prints the thread's events."""

    def __init__(self, term: Terminal) -> None:
        self.term = term
        self.transcript = Transcript(term)
        self.attachments = Attachments()
        self.over = False
        self.on_change: Callable[[], None] = lambda: None
        self.on_offer: Callable[[str], None] = term.screen.show
        """Gets a line for the owner to change and send."""
        self._changed = asyncio.Event()
        self._own_messages: set[str] = set()
        self._own_turns: set[str | None] = set()
        self._unsent: dict[tuple[str, str], str] = {}
        self._refused_as_busy = ""
        self._commands: dict[str, Callable[[str], Awaitable[None]]] = {
            "attach": self._attach,
            "continue": lambda _: self._send("Continue."),
            "queue": self._queue,
            "unqueue": self._unqueue,
            "edit": self._edit,
            "astyped": self._send_as_typed,
            "remind": self._remind,
            "explain": self._explain,
            "retry": self._retry,
            "cancel": lambda _: self._end_sign_in("cancel"),
            "help": self._help,
            "quit": self._quit,
        }

    async def open(self) -> None:
        with suppress(ApiError):
            await self.term.post("/warm")
        state = await self.term.read_status()
        if not self.term.interactive:
            await self.transcript.load(limit=1, quietly=True)
            return
        about = f" · {brain_title(state)} · {state['host']['title']} · /help"
        self.term.screen.show(styled(("Cognix", "bold"), (about, "dim")), mark="◆", style="cyan")
        await self.show_presence()
        await self.transcript.load(limit=_RECENT_MESSAGES)
        has_app = any(host["kind"] != "local" for host in state["hosts"])
        if not (has_app or (await self.term.get("/thread?limit=1"))["messages"]):
            self.term.screen.hint(_NO_APP)
        for warning in state["health"]["warnings"]:
            self.term.screen.warn(warning)

    async def show_presence(self) -> None:
        """Tell the service that the owner is here, which brings the digest of what they missed."""
        with suppress(*PROBLEMS):
            await self.term.post("/presence")

    async def follow(self) -> None:
        """Print the thread's events, for ever."""
        async with aclosing(self.term.client.events(self.transcript.cursor)) as events:
            async for event in events:
                try:
                    await self.transcript.apply(event)
                    await self._open_requested_screen(event)
                except PROBLEMS as problem:
                    self.term.screen.warn(str(problem))
                self._changed.set()
                self.on_change()

    async def submit(self, line: str, *, enqueue: bool = False) -> bool:
        """Carry out a line. False if it came to nothing, and the owner should have it back."""
        try:
            if COMMAND.match(line):
                await self._run(*split_word(line))
            else:
                await start_service()
                again = bool(self._refused_as_busy) and line.startswith(self._refused_as_busy)
                await self._send_own(line.strip(), enqueue=enqueue or again)
        except PROBLEMS as problem:
            self.term.screen.warn(str(problem), group="refusal")
            busy = isinstance(problem, ApiError) and problem.code in _BUSY
            self._refused_as_busy = line if busy and not COMMAND.match(line) else ""
            if self._refused_as_busy:
                self.term.screen.hint("Press Enter again to queue it.", group="refusal")
            return False
        self._refused_as_busy = ""
        return True

    async def settle(self) -> None:
        """Wait until the thread is idle or needs the owner, and all of that is printed."""
        while True:
            self._changed.clear()
            thread = await self.term.thread()
            next_up = thread.state == "idle" and thread.queue and not thread.held_until
            at_rest = thread.state != "working" and not next_up
            if at_rest and self.transcript.cursor >= thread.cursor:
                return
            await self._changed.wait()

    async def _run(self, command: str, words: str) -> None:
        name = _ALIASES.get(command[1:], command[1:].lower())
        if name not in USAGE:
            error = unknown("command", command, [f"/{each}" for each in USAGE], "/help")
            raise CommandError(f"{error}\nTo send it as a message, put a space before it.")
        if words and not USAGE[name][0]:
            raise self.term.usage_error(name)
        if name not in ("help", "quit"):
            await start_service()
        if name in HANDLERS:
            await HANDLERS[name](self.term, words)
        else:
            await self._commands[name](words)

    async def _attach(self, words: str) -> None:
        if words == "none":
            self.attachments.clear()
        elif words:
            self.attachments.add(typed_paths(words))
        names = ", ".join(self.attachments.names)
        self.term.screen.hint(f"Your next message takes {names or 'no files'}.")

    async def _send_own(self, text: str, **fields: Json) -> None:
        """Send the owner's own words, with what they attached."""
        kept = await self.term.files_of(fields["edits"]) if "edits" in fields else []
        files = [*kept, *await self.attachments.store(self.term.client)]
        await self._send(text, files=files, **fields)
        self.attachments.clear()

    async def _send(self, text: str, *, enqueue: bool = False, **fields: Json) -> None:
        # Sent again after a lost answer, a text keeps its id, so the thread holds it once.
        key = (text, repr(fields))
        message_id = self._unsent.setdefault(key, f"m_{secrets.token_hex(6)}")
        self.term.originals.keep(message_id, text)
        self._own_messages.add(message_id)
        body = {"id": message_id, "text": text, "enqueue": enqueue, **fields}
        sent = await self.term.post("/messages", body)
        del self._unsent[key]
        await self._tell_if_queued(sent)

    async def _tell_if_queued(self, sent: JsonObject) -> None:
        if sent["queued"]:
            is_held = (await self.term.thread()).held_until
            held = " A usage limit holds the queue: /retry tries it now." if is_held else ""
            self.term.screen.hint(f"Queued. /unqueue takes it back.{held}")

    async def _open_requested_screen(self, event: Event) -> None:
        """Open the screen that the owner asked for here in words, as in "open settings"."""
        if event.name not in ("message.added", "message.finished"):
            return
        message = as_record(Message, event.data)
        if message.id in self._own_messages:
            self._own_turns.add(message.turn)
        elif message.turn in self._own_turns and message.outcome:
            self._own_turns.remove(message.turn)
            screens = [own_screen(link) for link in message.links]
            if message.brain is None and len(screens) == 1 and screens[0]:
                await HANDLERS[screens[0]](self.term, "")

    async def _queue(self, words: str) -> None:
        if words:
            await self._send_own(words, enqueue=True)
            return
        entries = (await self.term.thread()).queue
        self.term.screen.table(
            ((str(number), one_line(entry.text)) for number, entry in enumerate(entries, 1)),
            empty="The queue is empty.",
        )

    async def _unqueue(self, words: str) -> None:
        entries = (await self.term.thread()).queue
        if not entries:
            raise CommandError("The queue is empty.")
        numbered = {str(number): entry for number, entry in enumerate(entries, 1)}
        if (entry := numbered.get(words) if words else entries[-1]) is None:
            raise CommandError(f"The queue has no entry {words}. /queue lists them.")
        await self.term.delete(item("queue", entry.id))
        self.term.screen.show(f"Taken out of the queue: {entry.text}")

    async def _edit(self, words: str) -> None:
        message_id, text = split_word(words)
        message = await own_message(self.term, message_id or "last")
        if text:
            await self._send_own(text, enqueue=True, edits=message.id)
        else:
            self.on_offer(f"/edit {message.id} {message.text}")

    async def _send_as_typed(self, words: str) -> None:
        if words:
            await self._send_own(words, enqueue=True, as_typed=True)
        elif offered := self.term.originals.offered():
            message_id, text = offered
            await self._send_own(text, enqueue=True, as_typed=True, edits=message_id)
            self.term.originals.forget(message_id)
        else:
            raise CommandError(NOTHING_KEPT)

    async def _remind(self, words: str) -> None:
        if not words:
            raise self.term.usage_error("remind")
        await self._send(reminder(words), enqueue=True)

    async def _explain(self, words: str) -> None:
        route = await explain_route(self.term, words)
        await self._tell_if_queued(await self.term.post(route))

    async def _retry(self, words: str) -> None:
        thread = await self.term.thread()
        if thread.held_until and thread.state != "waiting_credential":
            await self.term.post("/limit/retry")
        else:
            await self._end_sign_in("retry")

    async def _end_sign_in(self, how: str) -> None:
        if (await self.term.thread()).state != "waiting_credential":
            raise CommandError("Nothing is waiting for a sign-in.")
        await self.term.post(f"/credential/{how}")

    async def _help(self, words: str) -> None:
        self.term.screen.table(
            (f"/{name} {arguments}", summary) for name, (arguments, summary) in USAGE.items()
        )
        self.term.screen.hint(_KEYS)

    async def _quit(self, words: str) -> None:
        self.over = True
