"""Read a question as the concepts that it mentions."""

from collections.abc import Iterator
from functools import cache

import attrs

from cognix._model.words import stem

from .terms import language_of, query_words, stems
from .words import ENGLISH_STOP_WORDS, PORTUGUESE_STOP_WORDS, SYNONYMS, WEAK_WORDS

MAX_QUERY_CHARS = 2000
MAX_CONCEPTS = 32
_MIN_PREFIX = 4


@attrs.frozen
class Concept:
    """One thing that a question mentions, and the terms that may stand for it."""

    terms: frozenset[str]
    synonyms: frozenset[str] = frozenset()
    prefix: str = ""
    """A longer term that starts with this may be the same thing."""
    weak: bool = False
    """It counts for less."""
    vague: bool = False
    """It does not make a passage relevant by itself."""
    word: str = ""
    """As it was asked; empty for a phrase."""


def concepts(query: str) -> list[Concept]:
    found = {concept.terms: concept for concept in _concepts(query.strip()[:MAX_QUERY_CHARS])}
    return list(found.values())[:MAX_CONCEPTS]


def _concepts(query: str) -> Iterator[Concept]:
    stop_words = ENGLISH_STOP_WORDS
    if language_of(query) == "portuguese":
        stop_words |= PORTUGUESE_STOP_WORDS
    words = list(query_words(query))
    thesaurus = _thesaurus()
    phrase_end = 0
    for at, word in enumerate(words):
        for end in range(at + 2, min(at + 3, len(words)) + 1):
            if synonyms := thesaurus.get(" ".join(words[at:end])):
                # The docs may spell the phrase as one word, or use a word that means the same.
                yield Concept(synonyms | stems("".join(words[at:end])))
                phrase_end = end
        if word not in stop_words:
            terms = stems(word)
            synonyms = frozenset().union(*(thesaurus.get(term, ()) for term in terms))
            prefix = stem(word, "english")
            yield Concept(
                terms,
                synonyms - terms,
                prefix if len(prefix) >= _MIN_PREFIX else "",
                weak=word in WEAK_WORDS or at < phrase_end,
                vague=word in WEAK_WORDS,
                word=word,
            )


@cache
def _thesaurus() -> dict[str, frozenset[str]]:
    """From a stem or a phrase to the stems of the single words that may stand for it."""
    thesaurus: dict[str, frozenset[str]] = {}
    for line in SYNONYMS.strip().splitlines():
        entries = line.strip().split(", ")
        terms = frozenset().union(*(stems(entry) for entry in entries if " " not in entry))
        for key in terms.union(entry for entry in entries if " " in entry):
            thesaurus[key] = terms.union(thesaurus.get(key, ()))
    return thesaurus
