"""One round of the watch engine's work."""

import contextlib
from collections.abc import Iterator, Mapping
from datetime import timedelta

from attrs import evolve, field, frozen

from cognix._model.json_values import storable
from cognix._model.messages import Message
from cognix._model.notices import Notice
from cognix._model.text import legible
from cognix._store import messages, subjects
from cognix._store.database import Store, Transaction, new_id
from cognix._store.outbox import Outbox
from cognix._store.settings import SettingsTable
from cognix._store.subjects import Subject, Told
from cognix._watchlist.presence import Presence
from cognix.plugin import Report, redact

from . import decisions
from .decisions import Interest, OwnerState, Resolve, Tell

BURST = timedelta(seconds=30)
"""Happenings of one kind that come this close together share a notice."""
LONGEST_BURST = timedelta(minutes=2)
TEXT_CHARACTERS = 1000


@frozen
class Bursts:
    """The latest notice of each kind. After a restart, a new burst begins."""

    latest: dict[tuple[str, bool], Told] = field(factory=dict)


class NoticeBatch:
    """Hears reports and works out their notices in memory, to save them in one transaction."""

    def __init__(
        self, store: Store, table: SettingsTable, presence: Presence, outbox: Outbox, bursts: Bursts
    ) -> None:
        self._store, self._presence, self._outbox, self._bursts = store, presence, outbox, bursts
        self.now, settings = store.now(), table.current
        self.owner = OwnerState(
            away=presence.is_away(self.now),
            quiet=bool(settings.quiet_until(self.now)),
            paused=settings.paused,
        )
        self.news: dict[str, list[Report]] = {}
        """By watch, what it has to tell, now or once that is no longer held."""
        self._subjects: dict[str, Subject] = {}
        self._seen: set[str] = set()
        self._held_or_let_out: set[str] = set()
        self._new: dict[str, Message] = {}
        self._revised: dict[str, Message] = {}
        self._retold: dict[str, tuple[timedelta, bool]] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._subjects or self._seen)

    def hear(self, key: str, report: Report, interest: Interest | None) -> None:
        if report.id is not None:
            event = storable(f"{key} {report.id}")
            if event in self._seen or subjects.was_seen(self._store, event):
                return
            self._seen.add(event)
        key = storable(key)
        before = self._subjects.get(key) or subjects.get(self._store, key)
        report = _presentable(report, key) if interest else report
        subject, effects = decisions.hear(before, report, interest, self.owner, self.now)
        is_told = any(isinstance(it, Tell) for it in effects)
        is_held = any(it not in (before.backlog if before else ()) for it in subject.backlog)
        if interest and interest.kind != "source" and report.tone != "recovery":
            for watch in interest.watches if is_told or is_held else ():
                self.news.setdefault(watch, []).append(report)
        for effect in effects:
            match effect:
                case Resolve(kind):
                    self._resolve(key, subject.told.get(kind))
                case Tell():
                    assert interest
                    told = self._tell(effect, interest, subject.told.get(_group(interest, effect)))
                    subject = evolve(subject, told={**subject.told, _group(interest, effect): told})
        self._held_or_let_out |= subject.holding ^ (before.holding if before else set())
        if subject != before:
            self._subjects[key] = subject

    def release(self) -> None:
        if not self.owner.paused:
            self._sum_up(
                *decisions.release(subjects.with_backlog(self._store, held=True), self.owner)
            )

    def welcome(self) -> None:
        self._sum_up(*decisions.welcome(subjects.with_backlog(self._store), self.owner))

    @contextlib.contextmanager
    def saving(self) -> Iterator[Transaction]:
        """Whatever the caller adds, such as a cursor, is saved with the notices or not at all."""
        with self._store.transaction(durable=bool(self._new)) as tx:
            subjects.mark_seen(tx, self._seen)
            for key, subject in self._subjects.items():
                subjects.save(tx, key, subject)
            for watch in self._held_or_let_out:
                tx.emit("watch.changed", {"id": watch})
            for message in self._new.values():
                messages.add(tx, _worded(message))
            for message in map(_worded, self._revised.values()):
                messages.revise(tx, message)
                if retold := self._retold.get(message.id):
                    self._outbox.retell(tx, message, retold[0], firm=retold[1])
            yield tx
            if not tx.events:
                tx.emit("watch.read", {})

    def _sum_up(self, changed: Mapping[str, Subject], notice: Notice | None) -> None:
        if changed:
            held = subjects.with_backlog(self._store, held=True)
            for key in held.keys() & changed.keys():
                self._held_or_let_out |= held[key].holding - changed[key].holding
        self._subjects |= changed
        if notice:  # so that its lines are marked when they are resolved; nothing folds into it
            told = Told(self._post(notice).id, self.now - timedelta(days=1))
            for line in notice.lines:
                if line.problem and (subject := changed[line.subject]).problem:
                    marked = {**subject.told, subject.problem: told}
                    self._subjects[line.subject] = evolve(subject, told=marked)

    def _tell(self, tell: Tell, interest: Interest, last: Told | None) -> Told:
        burst = _group(interest, tell), interest.urgent
        for told, within in ((last, interest.flapping), (self._bursts.latest.get(burst), BURST)):
            if interest.flapping and told and self._is_open(told, within):
                message = self._message(told.message)
                if message and message.notice and self._takes(message, tell, interest):
                    notice, is_news = decisions.fold(message.notice, tell, interest.watches[0])
                    self._revise(message, notice)
                    firm = is_news or self._retold.get(message.id, (BURST, False))[1]
                    self._retold[message.id] = (BURST if firm else interest.flapping), firm
                    break
        else:
            message = self._post(
                Notice(
                    kind=interest.kind,
                    watch=interest.watches[0],
                    urgent=interest.urgent,
                    lines=(tell.line,),
                )
            )
        self._bursts.latest[burst] = Told(message.id, self.now)
        return self._bursts.latest[burst]

    def _takes(self, message: Message, tell: Tell, interest: Interest) -> bool:
        """A steady trickle is no burst: it gets a new notice, in which its names can be read."""
        notice = message.notice
        if not notice or notice.urgent != interest.urgent:
            return False
        open_for = LONGEST_BURST if len(notice.lines) < decisions.NOTICE_LINES else BURST
        is_known = any(line.subject == tell.line.subject for line in notice.lines)
        return is_known or self.now - message.created_at < open_for

    def _is_open(self, told: Told, within: timedelta) -> bool:
        """Once the owner has been here, they have read that notice and will not look again."""
        return timedelta() <= self.now - told.at < within and not self._presence.since(told.at)

    def _resolve(self, key: str, told: Told | None) -> None:
        message = self._message(told.message) if told else None
        if message and message.notice:
            self._revise(message, decisions.resolve(message.notice, key))

    def _post(self, notice: Notice) -> Message:
        message = Message(
            id=new_id("m"), role="notice", text="", turn=None, created_at=self.now, notice=notice
        )
        self._new[message.id] = message
        return message

    def _message(self, message_id: str) -> Message | None:
        in_hand = self._new.get(message_id) or self._revised.get(message_id)
        return in_hand or messages.get(self._store, message_id)

    def _revise(self, message: Message, notice: Notice) -> None:
        if notice != message.notice:
            pile = self._new if message.id in self._new else self._revised
            pile[message.id] = evolve(message, notice=notice)


def _group(interest: Interest, tell: Tell) -> str:
    """What folds together. That a source is back is always said on a card of its own."""
    return "source.back" if interest.kind == "source" and tell.recovery else interest.kind


def _presentable(report: Report, key: str) -> Report:
    link = report.link
    if link and not link.url.startswith(("http://", "https://", "cognix:")):
        link = None
    text, detail = _one_line(report.text), _one_line(report.detail)
    return evolve(report, subject=key, text=text, detail=detail, link=link)


def _one_line(text: str) -> str:
    """Others wrote this text: it must not be able to add a line, or hide one."""
    words = " ".join(storable(redact(text[: 10 * TEXT_CHARACTERS])).split())
    words = words if len(words) <= TEXT_CHARACTERS else f"{words[:TEXT_CHARACTERS]}…"
    return legible(words)


def _worded(message: Message) -> Message:
    return evolve(message, text=str(message.notice))
