"""The words of a text, and their stems: the tokenizer of the docs search and the API search."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, TypeAlias

Language: TypeAlias = Literal["english", "portuguese"]

LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])"
"""To `re`, the vowel signs of Indic scripts are not part of a word."""
_WORD = re.compile(f"{LETTER}+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")

# Accents are dropped so that it does not matter whether they were typed, but the stemmer needs
# them on some endings. It also misses the plurals that change a word's last syllable.
_PORTUGUESE_ENDINGS = {
    "coes": "ção", "cao": "ção", "oes": "ão", "aes": "ão", "aos": "ão", "ao": "ão",
    "aveis": "ável", "avel": "ável", "iveis": "ível", "ivel": "ível",
    "encias": "ência", "encia": "ência", "ais": "al", "eis": "el", "ns": "m",
}  # fmt: skip


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def split_words(text: str) -> list[str]:
    """The words of prose, a path or a name such as `listGPGKeys`, without case or accents."""
    return _WORD.findall(_HUMP.sub(" ", without_accents(text)).casefold())


@lru_cache(maxsize=8192)
def stem(word: str, language: Language = "english") -> str:
    """A word without its inflection. A Portuguese stem ends in `_`, to differ from English ones."""
    from Stemmer import Stemmer

    stemmer = Stemmer(language, 0)  # It holds state, so threads cannot share one.
    if language == "english":
        return str(stemmer.stemWord(word))
    for ending, restored in _PORTUGUESE_ENDINGS.items():
        if word.endswith(ending):
            word = word.removesuffix(ending) + restored
            break
    return f"{stemmer.stemWord(word)}_"
