"""The chat's live rows: a status line and the text being typed. All above them is scrollback."""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from cognix.plugin import redact

from . import status_rows
from .screen import clean, one_line
from .session import COMMAND, SENDING, Session
from .terminal import PROBLEMS
from .transcript import Transcript
from .usage import AGENT_VERBS, FORMS, USAGE

_PRESENCE_SECONDS = 30
_DOUBLE_PRESS_SECONDS = 1.0
_STRAY_BYTE = re.compile("[\ud800-\udfff]")
"""A byte that is not UTF-8 arrives as a lone surrogate."""


class _History(FileHistory):
    """Private to the owner, and with no secret in it."""

    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        super().__init__(path)

    def store_string(self, string: str) -> None:
        super().store_string(redact(string))


class Prompt:
    """Stays open while lines are carried out, so the owner can always type, and always stop."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._term = session.term
        self._transcript = session.transcript
        self._lines: asyncio.Queue[tuple[str, frozenset[str]]] = asyncio.Queue()
        self._seen: frozenset[str] | None = None
        self._stopping: str | None = None
        self._stopping_plan = False
        self._stop_pressed_at = -math.inf
        self._leaving = False
        self._present_at = 0.0
        self._input: PromptSession[None] = PromptSession(
            self._rows,
            multiline=True,
            prompt_continuation="  ",
            history=_History(self._term.client.data_dir / "terminal-history"),
            completer=_Completer(self._transcript, lambda: self._seen or frozenset()),
            complete_while_typing=Condition(lambda: self._buffer.text.startswith("/")),
            key_bindings=self._keys(),
            erase_when_done=True,
        )
        self._buffer: Buffer = self._input.default_buffer
        self._buffer.on_text_changed += self._note_cards_on_screen
        self._app = self._input.app
        # Esc also begins Alt-Enter and the arrow keys, so it is known only after a short silence.
        self._app.ttimeoutlen, self._app.timeoutlen = 0.05, 0.2
        self._app.key_processor.before_key_press += self._show_presence
        session.on_change = self._app.invalidate
        session.on_offer = self._offer

    async def run(self) -> None:
        """Until the owner leaves."""
        async with asyncio.TaskGroup() as tasks:
            helpers = [tasks.create_task(self._work()), tasks.create_task(self._tick())]
            with suppress(EOFError):  # the terminal was closed
                await self._input.prompt_async()
            for task in helpers:
                task.cancel()

    async def _work(self) -> None:
        while not self._session.over:
            line, self._term.seen = await self._lines.get()
            is_command = COMMAND.match(line)
            if is_command and line != "/quit":
                self._term.screen.show(redact(line, doubtful=False), style="dim", mark="›")
            if not await self._session.submit(line) and (not is_command or SENDING.match(line)):
                self._give_back(line)
        self._close()

    def _give_back(self, line: str) -> None:
        """Put a refused message back on the line. Those typed after it must not overtake it."""
        waiting = [self._lines.get_nowait() for _ in range(self._lines.qsize())]
        messages = [line]
        for later, seen in waiting:
            if COMMAND.match(later):
                self._lines.put_nowait((later, seen))
            else:
                messages.append(later)
        self._offer("\n".join(messages))

    def _offer(self, line: str) -> None:
        self._buffer.document = Document("\n".join(filter(None, [line, self._buffer.text])))

    def _show_presence(self, _: object) -> None:
        # The wall clock, because a monotonic one stands still while the machine sleeps.
        if abs(time.time() - self._present_at) >= _PRESENCE_SECONDS and self._transcript.connected:
            self._present_at = time.time()
            self._app.create_background_task(self._session.show_presence())

    def _close(self) -> None:
        if self._app.is_running and not self._app.is_done:
            self._app.exit()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(status_rows.TICK_SECONDS)
            if self._transcript.mirror.status.state == "working":
                self._app.invalidate()

    def _note_cards_on_screen(self, buffer: Buffer) -> None:
        """A card that appears while /confirm is being typed is not the one that it is for."""
        if not buffer.text:
            self._seen = None
        elif self._seen is None:
            self._seen = frozenset(self._term.shown)

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        typing = has_focus("DEFAULT_BUFFER")

        @keys.add("enter", filter=typing)
        def send(event: KeyPressEvent) -> None:
            if self._buffer.document.text_before_cursor.endswith("\\"):
                self._buffer.delete_before_cursor()
                self._buffer.newline(copy_margin=False)
            elif _STRAY_BYTE.search(self._buffer.text):
                self._buffer.text = _STRAY_BYTE.sub("\ufffd", self._buffer.text)
                self._term.screen.warn("Not sent: each \ufffd was a byte that is not UTF-8.")
            elif self._buffer.text.strip() == "/stop" and self._transcript.mirror.plans:
                self._buffer.reset(append_to_history=True)
                self._stop()  # at once, since the line that began the plan is not over yet
            elif self._buffer.text.strip():
                self._lines.put_nowait((self._buffer.text, self._seen or frozenset()))
                self._seen, self._stop_pressed_at = None, -math.inf
                self._buffer.reset(append_to_history=True)

        @keys.add("escape", "enter", filter=typing)
        @keys.add("c-j", filter=typing)
        def add_line(event: KeyPressEvent) -> None:
            self._buffer.newline(copy_margin=False)

        @keys.add("escape", filter=typing)
        def escape(event: KeyPressEvent) -> None:
            if self._buffer.complete_state:
                self._buffer.cancel_completion()
            else:
                self._stop()

        @keys.add("c-c", filter=typing)
        @keys.add("<sigint>")
        def interrupt(event: KeyPressEvent) -> None:
            if self._buffer.text:
                self._seen = None
                self._buffer.reset()
            elif self._transcript.mirror.status.turn or self._transcript.mirror.plans:
                self._stop()
            else:
                self._term.screen.hint("Ctrl-D leaves.", group="leave")

        @keys.add("c-d", filter=typing & Condition(lambda: not self._buffer.text))
        def leave(event: KeyPressEvent) -> None:
            if self._leaving:  # a second press does not wait for the lines before it
                self._close()
            self._leaving = True
            self._lines.put_nowait(("/quit", frozenset()))

        return keys

    def _stop(self) -> None:
        async def stop(request: Awaitable[object]) -> None:
            try:
                await request
            except PROBLEMS as problem:
                self._stopping = None
                self._term.screen.warn(str(problem))

        async def stop_plan(plan: str) -> None:
            self._stopping_plan = True
            self._app.invalidate()
            await stop(self._term.stop_plan(plan))
            self._stopping_plan = False

        earlier, self._stop_pressed_at = self._stop_pressed_at, time.monotonic()
        if self._stopping and self._stop_pressed_at - earlier < _DOUBLE_PRESS_SECONDS:
            return  # the first press has stopped its turn, and the next in the queue may have begun
        if not self._transcript.connected:
            return
        if plan := next(iter(self._transcript.mirror.plans), None):
            self._stopping = plan
            self._app.create_background_task(stop_plan(plan))
        elif turn := self._transcript.mirror.status.turn:
            self._stopping = turn
            self._app.create_background_task(stop(self._term.post("/stop", {"turn": turn})))

    def _rows(self) -> StyleAndTextTuples:
        mirror = self._transcript.mirror
        stopping = self._stopping_plan if mirror.plans else self._stopping == mirror.status.turn
        rows = [*status_rows.rows(self._transcript, stopping=stopping)]
        if names := self._session.attachments.names:
            rows.append(("ansicyan", f"▤ {one_line(', '.join(names), 60)} · /attach none"))
        above: StyleAndTextTuples = [(style, f"{clean(text)}\n") for style, text in rows]
        return [("", "\n"), *above, ("bold ansicyan", "› ")]


class _Completer(Completer):
    """What Tab offers: a command, or the card, agent or message that it is for."""

    def __init__(self, transcript: Transcript, seen: Callable[[], frozenset[str]]) -> None:
        """`seen` gives the cards that were on the screen before the owner began to type."""
        self._transcript = transcript
        self._seen = seen

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        *before, typed = document.text_before_cursor.split(" ")
        for choice, about in self._choices(before).items():
            if choice.startswith(typed) and (typed or before):
                yield Completion(choice, -len(typed), display_meta=clean(one_line(about)))

    def _choices(self, before: list[str]) -> dict[str, str]:
        cards, seen = self._transcript.cards, self._seen()
        match before:
            case []:
                return {f"/{name}": about for name, (_, about) in USAGE.items()}
            case ["/confirm" | "/deny" | "/show"]:
                return {key: card.title for key, card in cards.items() if key in seen}
            case ["/confirm", key] if key in cards:
                return {f"--{name}": label for name, label in cards[key].options.items()}
            case ["/files"]:
                return dict.fromkeys(["save", "delete"], "")
            case ["/agents"]:
                return dict.fromkeys(AGENT_VERBS, "")
            case ["/agents", _]:
                agents = reversed(self._transcript.agents.values())
                return {agent.id: f"{agent.name} · {agent.state}" for agent in agents}
            case ["/watch"]:
                verbs = (form.split()[0].split("|") for form in FORMS["watch"])
                return dict.fromkeys(chain.from_iterable(verbs), "")
            case ["/edit"]:
                return dict(reversed(self._transcript.sent.items()))
            case _:
                return {}
