"""The messages that are printed at once and whole: the owner's, and the service's notes."""

from contextlib import suppress

from rich.table import Table

from cognix.client import Message

from .._shared.api import is_request
from .._shared.as_typed import doubted_message, shell_hint
from .._shared.runs import is_follow_up
from . import cards
from .reply import show_files, show_links
from .screen import styled
from .terminal import PROBLEMS, Terminal

_MARKS = {
    "stopped": ("■", "dim"),
    "credential": ("!", "yellow"),
    "secret": ("!", "yellow"),
    "automation": ("↻", "bold"),
    "agent_ended": ("◇", "blue"),
    "resumed": ("✓", "green"),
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
    term.screen.show(line, style="bold", mark="›", group=message.id)
    show_files(term.screen, message, term.prefix, group=message.id)


async def show_note(term: Terminal, note: Message) -> None:
    text, in_chat = note.text, term.in_chat
    hint = "/continue picks it up." if in_chat and note.can_continue else ""
    mark, style = _MARKS.get(note.kind or "") or _MARKS.get(note.outcome or "", ("•", "cyan"))
    if note.kind == "limit":
        hint = _reset_in_owners_time(term, note)
    elif note.kind == "credential":
        hint = "/retry once you have, or /cancel." if in_chat else ""
    elif note.kind == "automation":
        text = f"{'Follow-up' if is_follow_up(note) else 'Automation'}: {text}"
    elif note.kind == "action" and note.action:
        return await _show_receipt(term, note, note.action)
    elif note.kind == "card_waits" and note.action:
        return await _lead_to_card(term, note, note.action)
    elif doubted := doubted_message(note):
        hint = term.originals.offer(doubted) if in_chat else shell_hint(doubted)
    line = styled((text, style), (f"\n{hint}" if hint else "", "dim"))
    term.screen.show(line, style=style, mark=mark, group=note.id)
    return show_links(term.screen, note, term.prefix, group=note.id)


async def _lead_to_card(term: Terminal, note: Message, action_id: str) -> None:
    term.screen.show(note.text, style="yellow", mark="!")
    with suppress(*PROBLEMS):
        if (card := await term.card(action_id)).state == "pending":
            cards.draw(term, card)


async def _show_receipt(term: Terminal, note: Message, action_id: str) -> None:
    """One line, cut to fit. A receipt that gives a reason is whole."""
    mark, style, hint, is_cut = "•", "yellow", "", False
    with suppress(*PROBLEMS):
        action = await term.card(action_id)
        hint, is_cut = cards.undo_hint(term, action), note.text.endswith(f"({action.by}).")
        if action.state in ("applied", "undone") and not is_request(action):  # it was only allowed
            mark, style = "✓", "green"
        elif action.state in ("failed", "unknown"):
            mark, style = "✗", "red"
    text, line = styled((note.text, style)), Table.grid(padding=(0, 1))
    text.no_wrap = is_cut
    line.add_column(overflow="ellipsis" if is_cut else "fold")
    line.add_column(no_wrap=True)
    line.add_row(text, styled((hint, "dim")))
    term.screen.show(line, style=style, mark=mark, group=note.id)
    show_links(term.screen, note, term.prefix, group=note.id)


def _reset_in_owners_time(term: Terminal, note: Message) -> str:
    """Say when the limit resets on the owner's clock, unless the note says so already."""
    here = term.time(note.resets_at) if note.resets_at else ""
    return "" if here[-len("HH:MM") :] in note.text else f"It resets at {here}, your time."
