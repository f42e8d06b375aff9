"""Obvious commands, which are understood with no model."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeAlias

from attrs import frozen

from cognix._watchlist.reminder_phrases import is_understood, language_of_request
from cognix.plugin import Screen

_LONGEST, _LONGEST_YES = 500, 40
_STOP = re.compile(r"(please )?(stop|stop it|stop now|pare|parar)( please| por favor)?")
_YES = re.compile(
    r"(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|fine|confirm(?:ed)?|approved?|allow|proceed|apply"
    r"|go (?:ahead|on|for it)|do|run|sounds good|looks good|lgtm|it|that|them|all|i|please|thanks"
    r"|s|sim|pode|confirm[ao]r?|aprov[ao]r?|claro|isso|fazer|faca|manda|seguir|por favor)"
    r"(?: |$))+"
)
_GREETING = re.compile(
    r"((hi|hello|hey)( there| cognix)?|good (morning|afternoon|evening)|help|(who|what) are you"
    r"|what is (this|cognix)|what (can|do) you do( for me| here| in this app)?"
    r"|oi|ola|bom dia|boa (tarde|noite)|ajuda|quem e voce|o que (voce )?(faz|pode fazer))( \?)*"
)
_OPEN = re.compile(
    r"(?:please )?(?:open|show me|show|go to|abra|abrir|abre|mostre|mostrar) "
    r"(?:the |my |as? |os? )?(.+?)(?: screen| page)?(?: please)?"
)
_SEARCH = re.compile(
    r"\s*(?:docs:|search (?:the |in the )?docs(?: for|:)?\s)\s*(\S.*)", re.IGNORECASE | re.DOTALL
)


@frozen
class StopIt:
    pass


@frozen
class Introduce:
    pass


@frozen
class Open:
    screen: Screen


@frozen
class SearchDocs:
    query: str
    is_question: bool = False
    """It was meant for a brain, so a stray word in common is no answer."""


@frozen
class Remind:
    message: str


Shortcut: TypeAlias = StopIt | Introduce | Open | SearchDocs | Remind


def recognise(
    text: str, screens: Sequence[Screen], *, now: datetime | None = None, brainless: bool = False
) -> Shortcut | None:
    """The command, if the whole message is one. Anything less than certain goes to the brain.

    `now` is on the owner's clock. Without it, no reminder is certain.
    """
    if len(text) > _LONGEST:
        return None
    if search := _SEARCH.fullmatch(text):
        return SearchDocs(search[1].strip())
    if language_of_request(text) and (
        brainless or (now and is_understood(text, now.astimezone(UTC), now.tzinfo or UTC))
    ):
        return Remind(text)
    words = _plain(text)
    if _STOP.fullmatch(words):
        return StopIt()
    if brainless and _GREETING.fullmatch(words):
        return Introduce()
    if opening := _OPEN.fullmatch(words):
        for screen in screens:
            if opening[1] in (_plain(screen.name), _plain(screen.title)):
                return Open(screen)
    return None


def is_yes(text: str) -> bool:
    """Whether the whole message only agrees. A miss costs nothing: no message confirms a card."""
    return len(text) < _LONGEST_YES and (text.strip() == "👍" or bool(_YES.fullmatch(_plain(text))))


def _plain(text: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+|\?", "".join(letters).casefold()))
