"""Turn text into terms: without case, accents or inflection, and with identifiers opened up."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cognix._model.words import LETTER, Language, split_words, stem, without_accents

from .words import ENGLISH_STOP_WORDS, PORTUGUESE_STOP_WORDS

_MAX_WORD = 64

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:(?![{_UNSPACED}]){LETTER})"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:[-_.]{_LETTER}+)*)")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")
_NEGATION = re.compile(r"n['’]t\b", re.I)
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")


def language_of(text: str) -> Language:
    sample = text[:20_000].lower()
    words = re.findall(r"\w+", _fold(sample))
    lead = sum((word in PORTUGUESE_STOP_WORDS) - (word in ENGLISH_STOP_WORDS) for word in words)
    return "portuguese" if lead + len(re.findall("[ãõç]", sample)) > 0 else "english"


def index_terms(text: str, language: Language) -> list[str]:
    """Scripts that are written without spaces give each character and each adjacent pair."""
    terms = []
    for unspaced, word in _TOKEN.findall(_fold(without_link_targets(text))):
        if unspaced:
            terms += [*unspaced, *_pairs(unspaced)]
        else:
            terms += _word_terms(word, language)
    return terms


@lru_cache(maxsize=16384)
def _word_terms(word: str, language: Language) -> tuple[str, ...]:
    return tuple(stem(part, language) for part in _parts(word))


def query_words(text: str) -> Iterator[str]:
    """The words of a question, cut as `index_terms` cuts them, but not yet stemmed."""
    for unspaced, word in _TOKEN.findall(_fold(text)):
        yield from (_pairs(unspaced) or [unspaced]) if unspaced else _parts(word)


def stems(word: str) -> frozenset[str]:
    """A question is too short to tell its language for sure, so a word has a stem in each."""
    if _UNSPACED_RUN.match(word):
        return frozenset([word])
    return frozenset([stem(word, "english"), stem(word, "portuguese")])


def without_link_targets(text: str) -> str:
    return _LINK_TARGET.sub("]", text)


def _fold(text: str) -> str:
    """Drop accents, and the apostrophe in the likes of "won't"."""
    return _NEGATION.sub("nt", without_accents(text))


def _parts(word: str) -> list[str]:
    """An identifier gives its parts and then their join, so `max_size` finds `maxSize`."""
    parts = split_words(word)
    if len(parts) > 1:
        parts.append("".join(parts))
    return [part[:_MAX_WORD] for part in parts]


def _pairs(text: str) -> list[str]:
    return [text[at : at + 2] for at in range(len(text) - 1)]
