"""How a card looks in Telegram. It is drawn from the stored action alone."""

from datetime import datetime, tzinfo

from cognix.plugin import JsonObject

from .._shared.records import call_of, diff_of, standing
from .post import CARD_MARK, Button, Post, with_buttons
from .text import MAX_UNITS, Text, join, split

CARD_MESSAGES = 4
_VERDICT_CHARACTERS = 200
_CARD_UNITS = MAX_UNITS - 2 * _VERDICT_CHARACTERS - 2


def draw(action: JsonObject, zone: tzinfo | None, run: str | None = None) -> list[Post]:
    """A card as it stands. Whatever its state, only the last message differs.

    `run` is the run of the agent that asks.
    """
    pieces = _pieces(action)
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
    if action["state"] == "pending":
        foot = "\n".join(filter(None, [action["note"], foot]))
    pieces[-1:] = split(join("\n\n", [pieces[-1], Text.styled(foot, "bold")]))
    return with_buttons(pieces, buttons)


def is_shown_whole(action: JsonObject) -> bool:
    return len(_pieces(action)) <= CARD_MESSAGES


def too_long(action: JsonObject) -> str:
    return (
        "This card is too long to show whole, so it cannot be confirmed here. "
        f"Read it on the web page, or with `cognix show {action['id']}`."
    )


def verdict(action: JsonObject) -> str:
    text = f"{standing(action)} ({action['by']}). {action['reason'] or ''}".strip()
    return text if len(text) <= _VERDICT_CHARACTERS else f"{text[: _VERDICT_CHARACTERS - 1]}…"


def _pieces(action: JsonObject) -> list[Text]:
    parts = [
        join(" ", [CARD_MARK, Text.styled(action["title"], "bold", "underline")]),
        Text.styled(call_of(action), "pre"),
        Text.styled(diff_of(action), "pre"),
    ]
    return list(split(join("\n\n", parts), _CARD_UNITS))
