"""Names and sentences as lists of words."""

import re
import unicodedata

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")


def split(text: str) -> list[str]:
    """The words of prose, a path or a name such as `listGPGKeys`, in lower case."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return _WORD.findall(_HUMP.sub(" ", plain).casefold())


def spaced(name: str) -> str:
    """A name as plain words: `list gpg keys`."""
    return " ".join(split(name))


def any_of(words: str) -> re.Pattern[str]:
    """A pattern for these alternatives as whole words, in the singular or the plural."""
    return re.compile(rf"\b(?:{words})(?:e?s)?\b")


def first_match(pattern: re.Pattern[str], *texts: str) -> str | None:
    return next((match[0] for text in texts if (match := pattern.search(text))), None)
