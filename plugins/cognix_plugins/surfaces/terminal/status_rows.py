"""The rows above the text being typed: what goes on now, and what waits."""

from collections.abc import Iterator
from datetime import UTC, datetime

from .._shared.runs import cost
from .meter import ACTIVITIES, meter
from .progress import progress_lines
from .reply import name_of
from .screen import one_line
from .transcript import Transcript

TICK_SECONDS = 0.2
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def rows(transcript: Transcript, *, stopping: bool) -> Iterator[tuple[str, str]]:
    """Yield the style and the text of each row."""
    if not transcript.connected:
        yield "ansiyellow", "! Reconnecting · sending a message starts the service again"
        return
    if unseen := transcript.notices.unseen:
        more = f"and {len(unseen) - 1} more" if unseen[1:] else ""
        yield "ansiyellow", _joined(f"╭ {one_line(unseen[-1], 55)}", more)
    for run in transcript.runs.values():
        verb = "Waiting for you" if run.agent.state == "waiting" else one_line(run.verb, 45)
        yield "ansiblue", _joined(f"◇ {name_of(run.agent)}", verb, cost(run.agent))
    if lines := progress_lines(transcript.mirror, "Esc", stopping=stopping):
        yield from (("ansicyan", f"… {line}") for line in lines)
        return
    style, text = _thread(transcript, stopping=stopping)
    if text := _joined(
        text, f"{len(transcript.mirror.queue)} queued" if transcript.mirror.queue else ""
    ):
        yield style, text


def _thread(transcript: Transcript, *, stopping: bool) -> tuple[str, str]:
    now, cards, context = transcript.mirror.status, len(transcript.cards), transcript.meter.state
    waiting = f"{cards} cards wait" if cards > 1 else "A card waits" if cards else ""
    if now.state == "working" and now.started_at:
        seconds = max((datetime.now(UTC) - now.started_at).total_seconds(), 0)
        spinner = _SPINNER[int(seconds / TICK_SECONDS) % len(_SPINNER)]
        verb = "Stopping" if stopping else one_line(transcript.verb, 45)
        return "ansicyan", _joined(f"{spinner} {verb}", _elapsed(seconds), "Esc to stop", waiting)
    if now.state == "waiting_credential":
        return "ansiyellow", "! Waiting for you to sign in · /retry or /cancel"
    if waiting:
        which = " ID" if cards > 1 or now.state == "idle" else ""
        if len(handles := transcript.handles) == 1 and not handles & transcript.cards.keys():
            which = f" {handles.pop()}"
        return "ansimagenta", f"? {waiting} for you · /confirm{which}, /deny{which} or /show"
    if context["chore"]:
        return "ansicyan", f"… {ACTIVITIES[context['chore']]}"
    fullness = meter(context["usage"]) if context["usage"] else ""
    if context["drifting"]:
        return "ansiyellow", _joined("! Drifting", fullness, "/context")
    return "ansibrightblack", fullness and f"  {fullness}"


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _elapsed(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
