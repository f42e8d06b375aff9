"""The languages in which reminders are read and answered. Each is one table."""

import re

from .english import ENGLISH
from .portuguese import PORTUGUESE
from .tables import Language, plain

LANGUAGES = {language.code: language for language in (ENGLISH, PORTUGUESE)}


def language_of(text: str) -> Language:
    """The one that has the most common words in the text; English, if none has."""
    words = plain(text)
    return max(LANGUAGES.values(), key=lambda it: len(re.findall(rf"\b(?:{it.common})\b", words)))
