"""Turn text into index terms, and a question into the terms to look for."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import attrs

from ._words import ENGLISH_STOP_WORDS, PORTUGUESE_STOP_WORDS

Language = Literal["english", "portuguese"]

MAX_QUERY_CHARS = 2000
MAX_QUERY_WORDS = 32
_MAX_WORD = 64

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:[-_.]{_LETTER}+)*)")
_JOINT = re.compile(r"[-_.]|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")

# Accents are dropped so that it does not matter whether they were typed, but the stemmer needs
# them on some endings. It also misses the plurals that change a word's last syllable.
_PORTUGUESE_ENDINGS = {
    "coes": "ção", "cao": "ção", "oes": "ão", "aes": "ão", "aos": "ão", "ao": "ão",
    "aveis": "ável", "avel": "ável", "iveis": "ível", "ivel": "ível",
    "encias": "ência", "encia": "ência", "ais": "al", "eis": "el", "ns": "m",
}  # fmt: skip


@attrs.frozen
class Concept:
    """One thing that a question mentions, and the terms that may stand for it."""

    terms: frozenset[str]
    weight: float = 1.0


def language_of(text: str) -> Language:
    sample = text[:20_000].lower()
    words = re.findall(r"\w+", _fold(sample))
    lead = sum((word in PORTUGUESE_STOP_WORDS) - (word in ENGLISH_STOP_WORDS) for word in words)
    return "portuguese" if lead + len(re.findall("[ãõç]", sample)) > 0 else "english"


def index_terms(text: str, language: Language) -> list[str]:
    """An identifier gives its parts and also their join: `max_size` and `maxSize` are alike."""
    terms = []
    for unspaced, word in _TOKEN.findall(_fold(_LINK_TARGET.sub("]", text))):
        if unspaced:
            terms += [*unspaced, *_pairs(unspaced)]
            continue
        parts = _parts(word)
        if len(parts) > 1:
            parts.append("".join(parts))
        terms += (_stem(part, language) for part in parts if len(part) <= _MAX_WORD)
    return terms


def concepts(query: str) -> list[Concept]:
    found = {concept.terms: concept for concept in _concepts(query.strip()[:MAX_QUERY_CHARS])}
    return list(found.values())[:MAX_QUERY_WORDS]


def _concepts(query: str) -> Iterator[Concept]:
    stop_words = ENGLISH_STOP_WORDS
    if language_of(query) == "portuguese":
        stop_words |= PORTUGUESE_STOP_WORDS
    for unspaced, word in _TOKEN.findall(_fold(query)):
        if unspaced:
            yield from (Concept(frozenset([pair])) for pair in _pairs(unspaced) or [unspaced])
            continue
        parts = _parts(word)
        yield from (Concept(_stems(part)) for part in parts if part not in stop_words)
        if len(parts) > 1:
            yield Concept(_stems("".join(parts)))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _parts(word: str) -> list[str]:
    return [part.casefold() for part in _JOINT.split(word)]


def _pairs(text: str) -> list[str]:
    return [text[at : at + 2] for at in range(len(text) - 1)]


def _stems(word: str) -> frozenset[str]:
    word = word[:_MAX_WORD]
    return frozenset([_stem(word, "english"), _stem(word, "portuguese")])


@lru_cache(maxsize=8192)
def _stem(word: str, language: Language) -> str:
    """A Portuguese stem ends in an underscore, so that it never meets an English one."""
    import snowballstemmer  # type: ignore[import-untyped]

    stemmer = snowballstemmer.stemmer(language)  # It holds state, so threads cannot share one.
    if language == "english":
        return str(stemmer.stemWord(word))
    for ending, restored in _PORTUGUESE_ENDINGS.items():
        if word.endswith(ending):
            word = word.removesuffix(ending) + restored
            break
    return f"{stemmer.stemWord(word)}_"
