"""The messages that are printed at once and whole: the owner's, and the service's notes."""

from contextlib import suppress

from cognix.client import Message

from .._shared.as_typed import doubted_message, shell_hint
from . import cards
from .reply import show_links
from .screen import styled
from .terminal import PROBLEMS, Terminal

_MARKS = {
    "stopped": ("■", "dim"),
    "credential": ("!", "yellow"),
    "secret": ("!", "yellow"),
    "automation": ("↻", "bold"),
    "agent_ended": ("◇", "blue"),
    "compacted": ("✓", "green"),
    "completed": ("✓", "green"),
    "interrupted": ("■", "yellow"),
    "limit": ("!", "yellow"),
    "failed": ("✗", "red"),
}
"""The mark and style of a note, by its kind or else by its outcome."""


def show_question(term: Terminal, message: Message) -> None:
    surface = message.surface
    labels = [
        "edited" if message.edits else "",
        f"via {surface}" if surface not in (None, "terminal") else "",
    ]
    label = ", ".join(filter(None, labels))
    line = styled((message.text, "bold"), (f"  ({label})" if label else "", "dim"))
    term.screen.show(line, style="bold", mark="›")


async def show_note(term: Terminal, note: Message) -> None:
    text, in_chat = note.text, term.in_chat
    hint = "/continue picks it up." if in_chat and note.can_continue else ""
    mark, style = _MARKS.get(note.kind or "") or _MARKS.get(note.outcome or "", ("•", "cyan"))
    if note.kind == "limit":
        hint = _reset_in_owners_time(term, note)
    elif note.kind == "credential":
        hint = "/retry once you have, or /cancel." if in_chat else ""
    elif note.kind == "automation":
        text = f"Automation: {text}"
    elif note.kind == "action" and note.action:
        mark, style, hint = await _receipt(term, note.action)
    elif doubted := doubted_message(note):
        hint = term.originals.offer(doubted) if in_chat else shell_hint(doubted)
    line = styled((text, style), (f"\n{hint}" if hint else "", "dim"))
    term.screen.show(line, style=style, mark=mark, group=note.id)
    show_links(term.screen, note, term.prefix, group=note.id)


async def _receipt(term: Terminal, action_id: str) -> tuple[str, str, str]:
    with suppress(*PROBLEMS):
        action = await term.card(action_id)
        if action.state in ("applied", "undone") and not action.agent:  # it was only allowed
            return "✓", "green", cards.undo_hint(term, action)
        if action.state in ("failed", "unknown"):
            return "✗", "red", ""
    return "•", "yellow", ""


def _reset_in_owners_time(term: Terminal, note: Message) -> str:
    """Say when the limit resets on the owner's clock, unless the note says so already."""
    here = term.time(note.resets_at) if note.resets_at else ""
    return "" if here[-len("HH:MM") :] in note.text else f"It resets at {here}, your time."
