"""The reply while it is being written: out at once, saved in batches."""

from collections.abc import Sequence
from typing import Literal

from attrs import define, evolve, field

from cognix._model.json_values import storable
from cognix._model.marker import UNKNOWN, MarkerFilter
from cognix._model.messages import Field, Message, Step
from cognix._store import gaps, messages
from cognix._store.database import Store, Transaction, new_id
from cognix.plugin import File, Paragraph, Result, Retrying, Source, Text, Thinking, redact

from . import sources
from .redactor import StreamRedactor

MAX_CHARACTERS = 32 * 2**20
MAX_STEPS = 200
SAVE_SECONDS = 0.25
_REWRITTEN_A_SECOND = 2**20
RETRY = "retry"


@define
class _Stream:
    """One growing field of the reply."""

    saved: str
    redactor: StreamRedactor
    unsaved: list[str] = field(factory=list)
    length: int = 0
    wants_break: bool = False
    markers: MarkerFilter = field(factory=MarkerFilter)
    unknown: MarkerFilter = field(factory=lambda: MarkerFilter(UNKNOWN))

    def __attrs_post_init__(self) -> None:
        self.length = len(self.saved)


class Draft:
    def __init__(self, store: Store, message: Message, *, live: bool = True) -> None:
        """Only one draft can be `live`, and go out ahead of its saves: the open turn's."""
        self._store = store
        self._live = live
        self._message = message
        self._streams: dict[Field, _Stream] = {
            "text": _Stream(message.text, StreamRedactor(doubtful=bool(message.agent))),
            "thinking": _Stream(message.thinking, StreamRedactor(doubtful=bool(message.agent))),
        }

    @property
    def is_overgrown(self) -> bool:
        return self._length > MAX_CHARACTERS

    @property
    def seconds_between_saves(self) -> float:
        """SQLite rewrites the whole row to add to it, so a huge reply is saved less often."""
        return max(SAVE_SECONDS, self._length / _REWRITTEN_A_SECOND)

    @property
    def _length(self) -> int:
        return sum(stream.length for stream in self._streams.values())

    @property
    def marked(self) -> bool | None:
        """Whether its text began with the drift marker; None if that cannot be told."""
        return None if self._message.text else self._streams["text"].markers.marked

    @property
    def says_unknown(self) -> bool:
        """Whether its text alone marks it as an "I don't know", with no gap recorded yet."""
        message = self._message
        return self._streams["text"].unknown.was_seen and not (message.unanswered or message.agent)

    def hear(self, said: Text | Thinking | Paragraph | Retrying) -> None:
        match said:
            case Text(text):
                self._write("text", text)
            case Thinking(text):
                self._write("thinking", text)
            case Paragraph():
                self.drain()
                for stream in self._streams.values():
                    stream.wants_break = stream.length > 0
            case Retrying(reason, attempt, attempts):
                count = f" ({attempt} of {attempts})" if attempt and attempts else ""
                label = storable(redact(f"Retrying{count}: {reason}"))[:300]
                retry = self._retry() or Step(id=new_id("s"), tool=RETRY, label="")
                self.record(evolve(retry, label=label))

    def has_step(self, step: Step) -> bool:
        return any(known.id == step.id for known in self._message.steps)

    def has_room(self) -> bool:
        return len(self._message.steps) < MAX_STEPS

    def steps_of(self, action: str) -> list[Step]:
        return [step for step in self._message.steps if step.action == action]

    def record(self, step: Step, result: Result | None = None, files: Sequence[File] = ()) -> None:
        """Save a step, with whatever its tool really returned."""
        if step in self._message.steps and not (result or files):
            return
        if step.tool != RETRY:
            self.end_retry("done")
        if not self.has_step(step):
            self.drain()
        message = self._message
        steps = tuple({**{known.id: known for known in message.steps}, step.id: step}.values())
        steps = steps[-MAX_STEPS:]
        message = evolve(message, steps=steps, files=(*message.files, *files))
        with self._store.transaction(durable=False) as tx:
            self._save(tx)
            if result:
                found = [Source(*redact([s.path, s.heading, s.url])) for s in result.sources]
                links = [*message.links, *([result.link] if result.link else [])]
                message = evolve(
                    message,
                    sources=tuple(dict.fromkeys([*message.sources, *found])),
                    links=tuple(dict.fromkeys(links)),
                    unanswered=message.unanswered or result.gap is not None,
                )
                if result.gap is not None:
                    gaps.record(tx, storable(redact(result.gap)))
            messages.save_step(tx, message, step)
        self._message = message

    def save(self) -> None:
        if any(stream.unsaved for stream in self._streams.values()):
            with self._store.transaction(durable=False) as tx:
                self._save(tx)

    def finish(
        self, tx: Transaction, *, completed: bool, offered: Sequence[Source] = ()
    ) -> Message:
        """The reply with all its text, and no step left running. `offered` went to it unasked."""
        self.drain()
        self._save(tx)
        message, text = self._message, self._streams["text"].saved
        unanswered = message.unanswered or self.says_unknown
        shown = () if unanswered else sources.shown_sources(text, message.sources, offered)
        return evolve(
            message,
            unanswered=unanswered,
            text=text,
            thinking=self._streams["thinking"].saved,
            steps=tuple(_ended(step, completed) for step in message.steps),
            sources=shown,
            unbacked=sources.unbacked(text, [*message.sources, *offered]) if message.brain else (),
        )

    def _write(self, name: Field, text: str) -> None:
        self.end_retry("done")
        stream = self._streams[name]
        text = stream.unknown.feed(stream.markers.feed(storable(text).replace("\0", "")))
        if stream.wants_break and (text := text.lstrip("\n")):
            text, stream.wants_break = f"\n\n{text}", False
        self._send(name, stream.redactor.feed(text))

    def drain(self) -> None:
        """Let out what was held back in case it grew into a secret or a marker."""
        for name, stream in self._streams.items():
            held = stream.unknown.feed(stream.markers.drain()) + stream.unknown.drain()
            self._send(name, stream.redactor.feed(held) + stream.redactor.drain())

    def _send(self, name: Field, text: str) -> None:
        if text:
            stream = self._streams[name]
            if self._live:
                delta = messages.delta(self._message.id, name, stream.length, text)
                self._store.broadcast("message.text", delta)
            stream.unsaved.append(text)
            stream.length += len(text)

    def _save(self, tx: Transaction) -> None:
        for name, stream in self._streams.items():
            if text := "".join(stream.unsaved):
                messages.append(tx, self._message.id, name, len(stream.saved), text)
                stream.saved += text
                stream.unsaved.clear()
        if self._live:
            self._store.unsaved = []

    def _retry(self) -> Step | None:
        last = self._message.steps[-1] if self._message.steps else None
        return last if last and last.tool == RETRY and last.state == "running" else None

    def end_retry(self, state: Literal["done", "failed"]) -> None:
        if retry := self._retry():
            self.record(evolve(retry, state=state))


def _ended(step: Step, completed: bool) -> Step:
    if step.state not in ("running", "pending"):
        return step
    if step.tool == RETRY:
        return evolve(step, state="done" if completed else "failed")
    return evolve(step, state="failed", summary="the turn ended first")
