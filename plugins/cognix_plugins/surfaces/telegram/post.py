"""One message of the bot's, and its buttons."""

from collections.abc import Sequence

from attrs import evolve, frozen

from cognix.plugin import JsonObject

from .text import Text, split

CARD_MARK = "🔐"
"""Opens a card, and is changed in every other text. Only a card's title is underlined, too."""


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
    return with_buttons(pieces, buttons)


def with_buttons(pieces: Sequence[Text], buttons: Sequence[Button]) -> list[Post]:
    return [*map(Post, pieces[:-1]), *(Post(last, buttons) for last in pieces[-1:])]
