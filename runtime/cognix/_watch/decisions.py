"""What is told, held, folded and summed up: pure functions, with no I/O and no clock."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TypeAlias

from attrs import evolve, frozen

from cognix._model.notices import Line, Notice
from cognix._store.subjects import Pending, Subject
from cognix.plugin import Report

NOTICE_LINES = 20
DIGEST_LINES = 50


@frozen
class OwnerState:
    """How things stand with the owner."""

    away: bool = False
    quiet: bool = False
    paused: bool = False

    def holds(self, *, urgent: bool) -> bool:
        return self.paused or (self.quiet and not urgent)


@frozen(kw_only=True)
class Interest:
    """What the watches that want a report ask for."""

    kind: str
    watches: tuple[str, ...]
    urgent: bool = False
    channels: tuple[str, ...] | None = None
    flapping: timedelta = timedelta()
    """A subject that changes again within this time stays in its notice. Zero: never fold."""
    late: bool = False
    language: str = "en"
    digest_only: bool = False
    """The thread shows it already."""


@frozen
class Tell:
    line: Line
    recovery: bool = False


@frozen
class Resolve:
    """The problem of this kind is over."""

    kind: str


Effect: TypeAlias = Tell | Resolve


def hear(
    subject: Subject | None,
    report: Report,
    interest: Interest | None,
    owner: OwnerState,
    now: datetime,
) -> tuple[Subject, tuple[Effect, ...]]:
    """One report on one subject. `interest` is None if no watch wants it."""
    if subject and subject.state == report.state and report.id is None:
        return subject, ()
    before = subject or Subject(state="")
    over = before.problem if before.state != report.state else None
    unseen = [pending for pending in before.backlog if over and pending.line.problem]
    after = evolve(
        before,
        state=report.state,
        problem=None if over else before.problem,
        backlog=tuple(pending for pending in before.backlog if pending not in unseen),
    )
    effects: tuple[Effect, ...] = (Resolve(over),) if over else ()
    match report.tone:
        case "problem":
            worth_telling = True
        case "recovery":  # of a problem that was never let out, there is nothing to take back
            worth_telling = bool(over) and before.alarmed
        case "news":
            worth_telling = bool(subject or report.id)
    if not (interest and report.text and worth_telling):
        return after, effects

    problem, recovery = report.tone == "problem", report.tone == "recovery"
    line = Line(
        subject=report.subject,
        text=report.text,
        detail=report.detail,
        link=report.link,
        at=now,
        problem=problem,
        late=interest.late,
        language=interest.language,
        channels=interest.channels,
    )
    held = owner.holds(urgent=interest.urgent) and not interest.digest_only
    if problem:
        after = evolve(after, problem=interest.kind, detail=report.detail)
    if held or (owner.away and not (recovery and unseen)):
        pending = Pending(
            kind=interest.kind,
            watches=interest.watches,
            line=line,
            urgent=interest.urgent,
            held=held,
        )
        after = evolve(after, backlog=_with(after.backlog, pending))
    if held or interest.digest_only:
        return after, effects
    return evolve(after, alarmed=problem), (*effects, Tell(line, recovery))


def _with(backlog: tuple[Pending, ...], new: Pending) -> tuple[Pending, ...]:
    """One line of each kind for a subject. A problem replaces the recovery before it."""
    same = [it for it in backlog if it.kind == new.kind]
    count = 1 + sum(it.line.count for it in same if it.line.problem == new.line.problem)
    others = (it for it in backlog if it not in same)
    return (*others, evolve(new, line=evolve(new.line, count=count)))


def fold(notice: Notice, tell: Tell, watch: str | None) -> tuple[Notice, bool]:
    """The notice with one more happening, and whether that is more than flapping."""
    notice = notice if watch == notice.watch else evolve(notice, watch=None)
    lines = {line.subject: line for line in notice.lines}
    if known := lines.get(tell.line.subject):
        line = evolve(tell.line, count=known.count + (not tell.recovery))
    elif len(lines) < NOTICE_LINES:
        line = tell.line
    else:
        return evolve(notice, more=notice.more + 1), True
    return evolve(notice, lines=tuple({**lines, line.subject: line}.values())), line.count == 1


def resolve(notice: Notice, subject: str) -> Notice:
    lines = (
        evolve(it, resolved=True) if it.subject == subject and it.problem else it
        for it in notice.lines
    )
    return evolve(notice, lines=tuple(lines))


def release(
    subjects: Mapping[str, Subject], owner: OwnerState
) -> tuple[dict[str, Subject], Notice | None]:
    """Let out what was held and need be no longer: as itself if it is one thing, else a digest."""

    def is_due(pending: Pending) -> bool:
        return pending.held and not owner.holds(urgent=pending.urgent)

    changed, due = {}, list[Pending]()
    for key, subject in subjects.items():
        if mine := [_overdue(pending) for pending in subject.backlog if is_due(pending)]:
            due += mine
            kept = [evolve(it, held=False, released=True) for it in mine if owner.away]
            rest = [pending for pending in subject.backlog if not is_due(pending)]
            changed[key] = evolve(subject, backlog=(*rest, *kept), alarmed=mine[-1].line.problem)
    if len(due) == 1:
        [only] = due
        notice = Notice(
            kind=only.kind, watch=only.watches[0], urgent=only.urgent, lines=(only.line,)
        )
        return changed, notice
    return changed, evolve(_digest(due), held=not owner.away) if due else None


def welcome(
    subjects: Mapping[str, Subject], owner: OwnerState
) -> tuple[dict[str, Subject], Notice | None]:
    """The owner is back: one digest of all that still stands, unless they have it already."""
    changed, unseen = {}, list[Pending]()
    for key, subject in subjects.items():
        paused = tuple(pending for pending in subject.backlog if pending.held and owner.paused)
        unseen += [_overdue(pending) for pending in subject.backlog if pending not in paused]
        if paused != subject.backlog:
            let_out = [it.line.problem for it in subject.backlog if it.held and not owner.paused]
            changed[key] = evolve(subject, backlog=paused, alarmed=[subject.alarmed, *let_out][-1])
    if owner.paused or all(pending.released for pending in unseen):
        return changed, None
    return changed, evolve(_digest(unseen), silent=True)


def _overdue(pending: Pending) -> Pending:
    if pending.held and pending.kind == "reminder":
        return evolve(pending, line=evolve(pending.line, late=True))
    return pending


def _digest(pendings: Iterable[Pending]) -> Notice:
    """If there is no room for all, reminders and problems are the last to be left out."""
    ranked = sorted(
        pendings, key=lambda it: (it.kind != "reminder", not it.line.problem, it.line.at)
    )
    return Notice(
        kind="digest",
        lines=tuple(pending.line for pending in ranked[:DIGEST_LINES]),
        more=len(ranked[DIGEST_LINES:]),
        urgent=any(pending.urgent for pending in ranked),
    )
