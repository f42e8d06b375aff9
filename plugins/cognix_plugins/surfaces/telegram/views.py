"""How the thread's messages and cards look in Telegram. Nothing here does any I/O."""

import json
import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from attrs import evolve, frozen

from cognix.plugin import JsonObject

from .markdown import render
from .text import MAX_UNITS, Text, join, split

CARD_MARK = "🔐"
"""Opens a card, and is changed in every other text. Only a card's title is underlined, too."""
CARD_MESSAGES = 4

_VERDICT_CHARACTERS = 200
_CARD_UNITS = MAX_UNITS - 2 * _VERDICT_CHARACTERS - 2
_DIFF_HEAD = re.compile(r"\A--- .*\n\+\+\+ .*\n@@ .*\n")
_NOTE_MARKS = {"stopped": "⏹", "limit": "⚠️", "failed": "⚠️", "credential": "⚠️", "secret": "⚠️"}


@frozen
class Button:
    label: str
    verb: str
    target: str


@frozen
class Post:
    """One Telegram message."""

    text: Text
    buttons: Sequence[Button] = ()

    def keyboard(self) -> JsonObject:
        row = [{"text": b.label, "callback_data": f"{b.verb}:{b.target}"} for b in self.buttons]
        return {"inline_keyboard": [row[at : at + 2] for at in range(0, len(row), 2)]}


def posts(text: Text | str, *buttons: Button) -> list[Post]:
    """Anything but a card, in as many messages as it takes. The last has the buttons."""
    text = Text(text) if isinstance(text, str) else text
    pieces = list(split(evolve(text, plain=text.plain.replace(CARD_MARK, "🗝"))))
    return _with_buttons(pieces, buttons)


def question(message: JsonObject) -> list[Post]:
    where = message["surface"] or "another surface"
    return posts(join("\n", [Text.styled(f"You, on {where}:", "italic"), message["text"]]))


def transcript(words: str) -> Text:
    return join(" ", ["🎤", Text.styled(words, "italic")])


def reply(message: JsonObject) -> list[Post]:
    lead = "Looked at" if message["unanswered"] else "Source"
    places = [" › ".join(filter(None, [it["path"], it["heading"]])) for it in message["sources"]]
    small_print: list[Text | str] = [
        *(join(": ", [Text.styled(lead, "italic"), Text.styled(it, "code")]) for it in places),
        *(f"⚠️ It cites {page}, which no tool returned. Check it." for page in message["unbacked"]),
        *_links(message["links"]),
    ]
    return posts(join("\n\n", [render(message["text"]), join("\n", small_print)]))


def preview(message: JsonObject) -> Post:
    """The end of a reply that is still growing."""
    running = [step["label"] for step in message["steps"] if step["state"] == "running"]
    doing = Text.styled(f"{running[-1]}…" if running else "…", "italic")
    text = render(message["text"]) if message["text"].strip() else Text("⏳ Working")
    return posts(join("\n", [text, doing]), Button("Stop", "stop", message["turn"]))[-1]


def agent_run(message: JsonObject, name: str) -> list[Post]:
    """What the agent wrote. A note of Cognix's own follows, and says how the run ended."""
    if not message["text"].strip():
        return []
    return posts(join("\n\n", [Text.styled(f"🤖 {name}", "bold"), render(message["text"])]))


def note(message: JsonObject, *, can_undo: bool) -> list[Post]:
    buttons = []
    if can_undo:
        buttons.append(Button("Undo", "undo", message["action"]))
    if message["can_continue"]:
        buttons.append(Button("Continue", "continue", message["id"]))
    if message["kind"] == "credential":
        buttons.append(Button("I have signed in", "retry", message["turn"]))
        buttons.append(Button("Cancel", "cancel", message["turn"]))
    text = f"{_NOTE_MARKS.get(message['kind'], '▫️')} {message['text']}"
    return posts(join("\n", [text, *_links(message["links"])]), *buttons)


def notice(message: JsonObject) -> list[Post]:
    mark = "🚨" if message["notice"]["urgent"] else "🔔"
    links = [line["link"] for line in message["notice"]["lines"] if line["link"]]
    text = join("\n", [f"{mark} {message['text']}", *_links(links)])
    return posts(text, Button("Explain", "explain", message["id"]))


def card(action: JsonObject, zone: tzinfo | None, run: str | None = None) -> list[Post]:
    """A card as it stands. Whatever its state, only the last message differs.

    `run` is the run of the agent that asks.
    """
    pieces = _card_pieces(action)
    deny = Button("Deny", "deny", action["id"])
    if is_whole := len(pieces) <= CARD_MESSAGES:
        buttons = [
            Button("Allow once" if action["agent"] else "Confirm", "confirm", action["id"]),
            deny,
        ]
    else:
        pieces, buttons = pieces[:1], [deny]
    if run:
        buttons.append(Button("Stop the agent", "halt", run))

    if action["state"] != "pending":
        foot, buttons = verdict(action), []
    elif not is_whole:
        foot = too_long(action)
    elif action["expires_at"]:
        foot = f"Expires at {datetime.fromisoformat(action['expires_at']).astimezone(zone):%H:%M}."
    else:
        foot = ""
    pieces[-1] = join("\n\n", [pieces[-1], Text.styled(foot, "bold")])
    return _with_buttons(pieces, buttons)


def is_shown_whole(action: JsonObject) -> bool:
    return len(_card_pieces(action)) <= CARD_MESSAGES


def too_long(action: JsonObject) -> str:
    return (
        "This card is too long to show whole, so it cannot be confirmed here. "
        f"Read it on the web page, or with `cognix show {action['id']}`."
    )


def verdict(action: JsonObject) -> str:
    words = {"unknown": "Outcome unknown", "applied": "Allowed" if action["agent"] else "Applied"}
    state = words.get(action["state"], action["state"].capitalize())
    text = f"{state} ({action['by']}). {action['reason'] or ''}".strip()
    return text if len(text) <= _VERDICT_CHARACTERS else f"{text[: _VERDICT_CHARACTERS - 1]}…"


def _card_pieces(action: JsonObject) -> list[Text]:
    arguments = json.dumps(action["call"]["arguments"], ensure_ascii=False)
    parts = [
        join(" ", [CARD_MARK, Text.styled(action["title"], "bold", "underline")]),
        Text.styled(f"{action['call']['tool']} {arguments}", "pre"),
        Text.styled(_DIFF_HEAD.sub("", action["diff"] or "").rstrip("\n"), "pre"),
    ]
    return list(split(join("\n\n", parts), _CARD_UNITS))


def _links(links: Sequence[JsonObject]) -> list[str]:
    """Each once. Cognix's own screens have no address that a phone could open."""
    lines = (
        f"→ {it['title']}, in Cognix"
        if it["url"].startswith("cognix:")
        else f"→ {it['title']}: {it['url']}"
        for it in links
    )
    return list(dict.fromkeys(lines))


def _with_buttons(pieces: Sequence[Text], buttons: Sequence[Button]) -> list[Post]:
    return [*map(Post, pieces[:-1]), *(Post(last, buttons) for last in pieces[-1:])]
