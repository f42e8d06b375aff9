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
    grid: Sequence[Button] = ()
    """Small buttons, above the others."""
    answers: int | None = None
    """The message that it quotes, and that a tap on the quote leads to."""

    def keyboard(self) -> JsonObject:
        return {"inline_keyboard": [*_rows(self.grid, 6), *_rows(self.buttons, 2)]}


def _rows(buttons: Sequence[Button], width: int) -> list[list[JsonObject]]:
    keys = [{"text": it.label, "callback_data": f"{it.verb}:{it.target}"} for it in buttons]
    return [keys[at : at + width] for at in range(0, len(keys), width)]


def posts(text: Text | str, *buttons: Button) -> list[Post]:
    """Anything but a card, in as many messages as it takes. The last has the buttons."""
    text = Text(text) if isinstance(text, str) else text
    pieces = list(split(evolve(text, plain=text.plain.replace(CARD_MARK, "🗝"))))
    return with_buttons(pieces, buttons)


def with_buttons(pieces: Sequence[Text], buttons: Sequence[Button]) -> list[Post]:
    return [*map(Post, pieces[:-1]), *(Post(last, buttons) for last in pieces[-1:])]
