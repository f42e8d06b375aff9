"""Notices and digests: plain text, printed when there is room, and each line only once."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from attrs import frozen
from rich.console import Group, RenderableType
from rich.padding import Padding

from cognix.client import Line, Message, Notice

from .reply import link_target
from .screen import one_line, styled
from .terminal import Terminal

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 60


@frozen
class _Printed:
    notice: Notice
    at: float
    pause: float


class Notices:
    """Prints notices. One that keeps changing waits twice as long before each printing."""

    def __init__(self, term: Terminal) -> None:
        self._term = term
        self._held: dict[str, Notice] = {}
        self._printed: dict[str, _Printed] = {}

    @property
    def unseen(self) -> list[str]:
        """The first line of each notice that has not been printed at all."""
        notices = [notice for key, notice in self._held.items() if key not in self._printed]
        return [line.text for notice in notices for line in notice.lines[:1]]

    def hold(self, key: str, notice: Notice) -> None:
        self._held[key] = notice

    def release(self, now: float) -> float | None:
        """Print what is due. Returns when the next of the rest will be."""
        waits = []
        for key, notice in list(self._held.items()):
            last = self._printed.get(key)
            if last is None:
                draw_notice(self._term, key, notice)
                pause: float = _FIRST_PAUSE_SECONDS
            elif now < last.at + last.pause:
                waits.append(last.at + last.pause)
                continue
            else:
                self._update(last.notice, notice)
                pause = min(2 * last.pause, _LONGEST_PAUSE_SECONDS)
            self._printed[key] = _Printed(notice, now, pause)
            del self._held[key]
        return min(waits, default=None)

    def _update(self, before: Notice, notice: Notice) -> None:
        new = [line for line in notice.lines if line not in before.lines]
        rows = Group(*_body(self._term, new, notice.more - before.more))
        self._term.screen.show(rows, style="cyan", mark="+", group="notices")


def without_retold(messages: Sequence[Message]) -> list[Message]:
    """The messages, less each notice that a later digest among them repeats whole."""
    kept, digested = [], set[tuple[datetime, str]]()
    for message in reversed(messages):
        if notice := message.notice:
            lines = {(line.at, line.text) for line in notice.lines}
            if lines <= digested and not notice.more:
                continue
            if notice.kind == "digest":
                digested |= lines
        kept.append(message)
    return kept[::-1]


def draw_notice(term: Terminal, message_id: str, notice: Notice) -> None:
    head = notice.heading
    verbs = ["snooze", "explain"] if notice.can_snooze else ["explain"]
    term.screen.frame(
        f"{head} (urgent)" if notice.urgent else head,
        _body(term, notice.lines, notice.more),
        " · ".join(f"{term.prefix}{verb} {message_id}" for verb in verbs),
        style="yellow" if notice.urgent else "cyan",
        bars="╭│╰",
    )


def _body(term: Terminal, lines: Iterable[Line], more: int) -> list[RenderableType]:
    body: list[RenderableType] = []
    for line in lines:
        facts = [
            f"{line.count}×" if line.count > 1 else "",
            "late" if line.late else "",
        ]
        body.append(
            styled(
                (f"{term.time(line.at)} ", "dim"),
                ("Resolved: " if line.resolved else "", "green"),
                (" ".join(line.text.split()), ""),
                *((f" · {fact}", "dim") for fact in facts if fact),
            )
        )
        if line.resolved:
            continue
        if line.detail:
            body.append(Padding.indent(styled((one_line(line.detail, 400), "dim")), 2))
        if link := line.link:
            target = link_target(link, term.prefix)
            body.append(styled((f"  {link.title}: ", "dim"), (target, "cyan")))
    if more > 0:
        body.append(styled((f"and {more} more", "dim")))
    return body
