"""Notices and digests: plain text, printed when there is room, and each line only once."""

from collections.abc import Iterable, Sequence

from attrs import frozen
from rich.console import Group, RenderableType
from rich.padding import Padding

from cognix.plugin import JsonObject

from .desk import Desk
from .reply import link_target
from .screen import one_line, styled

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 60


@frozen
class _Told:
    notice: JsonObject
    at: float
    pause: float


class Notices:
    """Each time a notice changes, it waits twice as long before it is printed again."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._held: dict[str, JsonObject] = {}
        self._told: dict[str, _Told] = {}

    @property
    def unseen(self) -> list[str]:
        """The first line of each notice that has not been printed at all."""
        notices = [
            message["notice"] for key, message in self._held.items() if key not in self._told
        ]
        return [line["text"] for notice in notices for line in notice["lines"][:1]]

    def hold(self, message: JsonObject) -> None:
        self._held[message["id"]] = message

    def release(self, now: float) -> float | None:
        """Print what is due. Returns when the next of the rest will be."""
        waits = []
        for key, message in list(self._held.items()):
            told = self._told.get(key)
            if told is None:
                draw_notice(self._desk, message)
                pause: float = _FIRST_PAUSE_SECONDS
            elif now < told.at + told.pause:
                waits.append(told.at + told.pause)
                continue
            else:
                self._update(told.notice, message)
                pause = min(2 * told.pause, _LONGEST_PAUSE_SECONDS)
            self._told[key] = _Told(message["notice"], now, pause)
            del self._held[key]
        return min(waits, default=None)

    def _update(self, before: JsonObject, message: JsonObject) -> None:
        notice = message["notice"]
        new = [line for line in notice["lines"] if line not in before["lines"]]
        rows = Group(*_body(self._desk, new, notice["more"] - before["more"]))
        self._desk.screen.show(rows, style="cyan", mark="+", group="notices")


def without_retold(messages: Sequence[JsonObject]) -> list[JsonObject]:
    """The messages, less each notice that a later digest among them repeats whole."""
    kept, digested = [], set[tuple[str, str]]()
    for message in reversed(messages):
        if notice := message["notice"]:
            lines = {(line["at"], line["text"]) for line in notice["lines"]}
            if lines <= digested and not notice["more"]:
                continue
            if notice["kind"] == "digest":
                digested |= lines
        kept.append(message)
    return kept[::-1]


def draw_notice(desk: Desk, message: JsonObject) -> None:
    notice = message["notice"]
    head = "While you were away" if notice["kind"] == "digest" else "Notice"
    desk.screen.frame(
        f"{head} (urgent)" if notice["urgent"] else head,
        _body(desk, notice["lines"], notice["more"]),
        f"{desk.prefix}explain {message['id']}",
        style="yellow" if notice["urgent"] else "cyan",
        bars="╭│╰",
    )


def _body(desk: Desk, lines: Iterable[JsonObject], more: int) -> list[RenderableType]:
    body: list[RenderableType] = []
    for line in lines:
        facts = [
            f"{line['count']}×" if line["count"] > 1 else "",
            "late" if line["late"] else "",
        ]
        body.append(
            styled(
                (f"{desk.time(line['at'])} ", "dim"),
                ("Resolved: " if line["resolved"] else "", "green"),
                (" ".join(line["text"].split()), ""),
                *((f" · {fact}", "dim") for fact in facts if fact),
            )
        )
        if line["resolved"]:
            continue
        if line["detail"]:
            body.append(Padding.indent(styled((one_line(line["detail"], 400), "dim")), 2))
        if link := line["link"]:
            target = link_target(link, desk.prefix)
            body.append(styled((f"  {link['title']}: ", "dim"), (target, "cyan")))
    if more > 0:
        body.append(styled((f"and {more} more", "dim")))
    return body
