"""Finds words in the names and sentences of a spec."""

import re

from cognix.plugin import split_words


def spaced(name: str) -> str:
    """A name as plain words: `list gpg keys`."""
    return " ".join(split_words(name))


def any_of(words: str) -> re.Pattern[str]:
    """A pattern for these alternatives as whole words, in the singular or the plural."""
    return re.compile(rf"\b(?:{words})(?:e?s)?\b")


def first_match(pattern: re.Pattern[str], *texts: str) -> str | None:
    return next((match[0] for text in texts if (match := pattern.search(text))), None)


def ends_in_plural(words: str) -> bool:
    return bool(re.search(r"[^sui\d]s$", words)) and not words.endswith(("series", "news"))


def singular(words: str) -> str:
    if not ends_in_plural(words):
        return words
    words = re.sub(r"(?<!mov)(?<!cook)ies$", "y", words)
    return re.sub(r"(?:(?<=ss|ch|sh)|(?<=x)|(?<=tus))es$|s$", "", words)
