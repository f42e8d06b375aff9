"""Finds the telling names in a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .names import Kind, kind_of
from .patterns import pattern
from .values import Look, look_of

# A piece of every telling name. Looking for these is much faster than judging every word.
_STEM = re.compile(
    rb"pass|pw|psk|secret|token|key|senha|chave|segredo|auth(?!or(?!iz))|cred|cookie|bearer|jwt"
    rb"|salt|pepper|hmac|otp|cv[vc]|mnemonic|community|identified(?= by)|signature|phrase|seed"
    rb"|answer|securestring|digos? de|codes?\b|pin\b|pat\b|sid\b|sig=|session(?:.?id|=)|appid="
    rb"|kennwort|contrase|wachtwoord|senord|geheimnis|clave"
)
_NAME_PART = pattern(r"(?:[\w-]|\.(?=\w)){0,100}")
_ESCAPE = pattern(r"\\[nrt]|%[0-9A-F]{2}")
_WORD_BEFORE = pattern(r" ([^\W\d_]{1,20})")
_WORDS_AFTER = pattern(
    r" (?:by|(?:d[aeo] )?(?:api|acesso|recuperação|secreta|privada))\b", re.IGNORECASE
)
_IN_RESOURCE_NAME = pattern(r"\b[au]rn:[\w:./-]*\Z")
"""In an ARN or a URN, a word such as `secret` is the type of what is named."""
_TELLING_IN_QUERY = ("sig", "signature", "code", "session", "sessionid", "sid", "appid")
_CONTEXT = 100


class Mention(NamedTuple):
    text: str
    start: int
    end: int
    kind: Kind
    before: str
    """The text just before the name."""

    @property
    def name(self) -> str:
        return self.text[self.start : self.end]

    @property
    def is_in_query(self) -> bool:
        return self.before.endswith(("?", "&", "&amp;"))


def mentions(text: str) -> Iterator[Mention]:
    end = 0
    for stem in _STEM.finditer(text.encode("ascii", "replace").lower()):
        if (middle := stem.start()) < end:
            continue
        start = middle - _name_length(text[max(middle - _CONTEXT, end) : middle][::-1], 0)
        if start and (escape := _ESCAPE.match(text, start - 1, middle)):
            start = escape.end()
        end = middle + _name_length(text, middle)
        if more := _WORDS_AFTER.match(text, end):
            end = more.end()
        before = text[max(start - _CONTEXT, 0) : start]
        if kind := _kind_in_context(text[start:end], before):
            yield Mention(text, start, end, kind, before)


def _name_length(text: str, start: int) -> int:
    found = _NAME_PART.match(text, start)
    return len(found[0]) if found else 0


def _kind_in_context(name: str, before: str) -> Kind | None:
    if "rn:" in before and _IN_RESOURCE_NAME.search(before):
        return None
    kind = kind_of(name)
    if kind and len(name) >= 12 and name.isalnum() and look_of(name) >= Look.SCRAMBLED:
        return None  # an id that happens to hold a word such as "pw"
    if kind is None and name.lower() in _TELLING_IN_QUERY and before.endswith(("?", "&", "&amp;")):
        return Kind.KEY
    if kind in (None, Kind.KEY) and name.isalpha() and (word := _WORD_BEFORE.match(before[::-1])):
        kind = kind_of(f"{word[1][::-1]} {name}".lower())
        # In a sentence, any word can stand before "key".
        return Kind.KEY if kind is Kind.NAMED_KEY else kind
    return kind
