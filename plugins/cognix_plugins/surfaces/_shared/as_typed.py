"""Lets the owner send a message again whole, after the service hid a doubtful secret in it."""

from cognix.client import Message
from cognix.plugin import redact

NOTHING_KEPT = "There is no such message to send again. Write it after the command: /astyped TEXT"

_MOST_KEPT = 20


def doubted_message(note: Message) -> str | None:
    """Return the id of the message that this note offers to take as typed, if it does."""
    match note.kind, note.context:
        case "secret", {"doubtful": True, "message": str(message_id)}:
            return message_id
        case _:
            return None


class Originals:
    """What the owner typed in such messages. It may hold a secret, so it is only in memory."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._offered = ""

    def keep(self, message_id: str, text: str) -> None:
        """Call this before sending, since the service's note may come before its answer."""
        if (hidden := redact(text)) != text and hidden != redact(text, doubtful=False):
            self._texts = dict([*self._texts.items(), (message_id, text)][-_MOST_KEPT:])

    def offer(self, message_id: str) -> str:
        """Make this the message that a bare /astyped means, and return the hint to show."""
        self._offered = message_id
        if message_id in self._texts:
            return "/astyped sends it again, as you typed it."
        return "/astyped TEXT sends a message as you type it."

    def offered(self) -> tuple[str, str] | None:
        """Return the id and the text of the message last offered, unless it has been sent again."""
        text = self._texts.get(self._offered)
        return None if text is None else (self._offered, text)

    def forget(self, message_id: str) -> None:
        self._texts.pop(message_id, None)


def shell_hint(message_id: str) -> str:
    return f"To send it as typed: cognix ask --as-typed --edit {message_id} TEXT"
