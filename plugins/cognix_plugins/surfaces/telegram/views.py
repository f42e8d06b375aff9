"""How the thread's messages look in Telegram. Nothing here does any I/O."""

from collections.abc import Sequence

from attrs import evolve

from cognix.client import Card, Line, Message, Notice
from cognix.plugin import Screen, Source

from .._shared.api import action_of, agent_of, is_edits
from .._shared.attached import described
from .._shared.runs import is_follow_up
from .._shared.sources import Footnotes, address_of, place_of
from .markdown import render
from .post import Button, Post, posts
from .run_view import undo_buttons
from .text import Text, join

_SNOOZES = (("Snooze 10 minutes", 10), ("Snooze an hour", 60))
_NOTE_MARKS = {"stopped": "⏹", "limit": "⚠️", "failed": "⚠️", "credential": "⚠️", "secret": "⚠️"}


def question(message: Message) -> list[Post]:
    where = message.surface or "another surface"
    files = (f"📎 {described(file)}" for file in message.files)
    return posts(join("\n", [Text.styled(f"You, on {where}:", "italic"), message.text, *files]))


def transcript(words: str) -> Text:
    return join(" ", ["🎤", Text.styled(words, "italic")])


def reply(message: Message) -> list[Post]:
    lead = "Looked at" if message.unanswered else "Source"
    footnotes = Footnotes()
    text = render(footnotes.number(message.text))
    places = [join("", [footnotes.mark(it), _source(it)]) for it in message.sources]
    small_print: list[Text | str] = [
        *(join(": ", [Text.styled(lead, "italic"), it]) for it in places),
        *(f"Cited: {it}" for it in footnotes.without_source(message.sources)),
        *(f"⚠️ It cites {page}, which no tool returned. Check it." for page in message.unbacked),
        *_links(message.links),
    ]
    return posts(join("\n\n", [text, join("\n", small_print)]))


def _source(source: Source) -> Text:
    return join("\n", [Text.styled(place_of(source), "code"), address_of(source)])


def preview(message: Message) -> Post:
    """The end of a reply that is still growing."""
    running = [step.label for step in message.steps if step.state == "running"]
    doing = Text.styled(f"{running[-1]}…" if running else "…", "italic")
    text = render(Footnotes().number(message.text)) if message.text.strip() else Text("⏳ Working")
    return posts(join("\n", [text, doing]), Button("Stop", "stop", message.turn or ""))[-1]


def note(message: Message, card: Card | None, hint: str = "") -> list[Post]:
    if message.kind == "resumed":  # here the reply is already below the sign-in
        return []
    buttons = undo_buttons(card) if card else []
    if message.can_continue:
        buttons.append(Button("Continue", "continue", message.id))
    if message.kind == "credential" and message.turn:
        buttons.append(Button("I have signed in", "retry", message.turn))
        buttons.append(Button("Cancel", "cancel", message.turn))
    lead = "Follow-up: " if is_follow_up(message) else ""
    text = f"{_NOTE_MARKS.get(message.kind or '', '▫️')} {lead}{message.text}"
    return posts(join("\n", [text, hint, *_links(message.links)]), *buttons)


def receipt(card: Card) -> list[Post]:
    note = card.note if is_edits(card) else ""
    return posts(join("\n", [f"▫️ {card.headline}: {card.title}", note]), *undo_buttons(card))


def notice(message: Message, content: Notice) -> list[Post]:
    mark = "🚨" if content.urgent else "🔔"
    lines = tuple(map(_with_address, content.lines))
    links = [line.link for line in lines if line.link]
    text = join("\n", [f"{mark} {evolve(content, lines=lines)}", *_links(links)])
    snoozes = [Button(label, "snooze", f"{message.id}:{minutes}") for label, minutes in _SNOOZES]
    explain = Button("Explain", "explain", message.id)
    return posts(text, *snoozes * content.can_snooze, *_to_requests(lines), explain)


def _to_requests(lines: Sequence[Line]) -> list[Button]:
    """A button for each agent that waits."""
    waiting = {
        agent: line.text
        for line in lines
        if line.link and line.link.name == "request" and not line.resolved
        if (agent := agent_of(line.link))
    }
    is_one = len(waiting) == 1
    return [Button("Its request" if is_one else text, "asks", it) for it, text in waiting.items()]


def _with_address(line: Line) -> Line:
    """An address goes under its own line, so that among several it is clear whose it is."""
    if not line.link or line.link.url.startswith("cognix:"):
        return line
    return evolve(line, link=None, detail="\n  ".join(filter(None, [line.detail, line.link.url])))


def _links(links: Sequence[Screen]) -> list[str]:
    """Return a line for each distinct link. Cognix's own screens have no address to open."""
    lines = (
        f"→ {it.title}, in Cognix" if it.url.startswith("cognix:") else f"→ {it.title}: {it.url}"
        for it in links
        if not (action_of(it) or agent_of(it))  # those are in the chat
    )
    return list(dict.fromkeys(lines))
