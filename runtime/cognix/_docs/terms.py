"""Turn text into terms: without case, accents or inflection, and with identifiers opened up."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from .words import ENGLISH_STOP_WORDS, PORTUGUESE_STOP_WORDS

Language = Literal["english", "portuguese"]

_MAX_WORD = 64

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:[-_.]{_LETTER}+)*)")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")
_JOINT = re.compile(r"[-_.]|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_NEGATION = re.compile(r"n['’]t\b", re.I)
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")

# Accents are dropped so that it does not matter whether they were typed, but the stemmer needs
# them on some endings. It also misses the plurals that change a word's last syllable.
_PORTUGUESE_ENDINGS = {
    "coes": "ção", "cao": "ção", "oes": "ão", "aes": "ão", "aos": "ão", "ao": "ão",
    "aveis": "ável", "avel": "ável", "iveis": "ível", "ivel": "ível",
    "encias": "ência", "encia": "ência", "ais": "al", "eis": "el", "ns": "m",
}  # fmt: skip


def language_of(text: str) -> Language:
    sample = text[:20_000].lower()
    words = re.findall(r"\w+", _fold(sample))
    lead = sum((word in PORTUGUESE_STOP_WORDS) - (word in ENGLISH_STOP_WORDS) for word in words)
    return "portuguese" if lead + len(re.findall("[ãõç]", sample)) > 0 else "english"


def index_terms(text: str, language: Language) -> list[str]:
    """Scripts that are written without spaces give each character and each adjacent pair."""
    terms = []
    for unspaced, word in _TOKEN.findall(_fold(_LINK_TARGET.sub("]", text))):
        if unspaced:
            terms += [*unspaced, *_pairs(unspaced)]
        else:
            terms += (stem(part, language) for part in _parts(word))
    return terms


def query_words(text: str) -> Iterator[str]:
    """The words of a question, cut as `index_terms` cuts them, but not yet stemmed."""
    for unspaced, word in _TOKEN.findall(_fold(text)):
        yield from (_pairs(unspaced) or [unspaced]) if unspaced else _parts(word)


def stems(word: str) -> frozenset[str]:
    """A question is too short to tell its language for sure, so a word has a stem in each."""
    if _UNSPACED_RUN.match(word):
        return frozenset([word])
    return frozenset([stem(word, "english"), stem(word, "portuguese")])


def _fold(text: str) -> str:
    """Drop accents, and the apostrophe in the likes of "won't"."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _NEGATION.sub("nt", unicodedata.normalize("NFC", bare))


def _parts(word: str) -> list[str]:
    """An identifier gives its parts and then their join, so `max_size` finds `maxSize`."""
    parts = [part.casefold() for part in _JOINT.split(word)]
    if len(parts) > 1:
        parts.append("".join(parts))
    return [part[:_MAX_WORD] for part in parts]


def _pairs(text: str) -> list[str]:
    return [text[at : at + 2] for at in range(len(text) - 1)]


@lru_cache(maxsize=8192)
def stem(word: str, language: Language) -> str:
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
