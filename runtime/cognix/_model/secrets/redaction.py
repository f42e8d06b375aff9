"""Hides the secrets of a text or a JSON value, and of what is encoded in it."""

from functools import lru_cache, partial
from urllib.parse import unquote

from ..json_values import Json
from .encoded import base64_texts, in_base64, in_json
from .fields import Cleaner, hide_fields
from .shapes import hide_sure
from .spans import REDACTED, hide
from .text import doubtful_spans

_SHORTEST = 7
"""No shorter text can hold a secret."""
_DEEPEST = 4
"""How many encodings, one inside another, are opened. Text that lies deeper is hidden."""
_MOST_ROUNDS = 5
_REMEMBERED = 4096
"""Texts of one value. None is kept longer, since a secret may be registered at any time."""


def redact(value: Json, *, doubtful: bool = True) -> Json:
    """A copy of a text or a JSON value, with `REDACTED` in place of each secret.

    A sure secret is a registered value, or has the shape of a well-known key. A doubtful one
    stands beside a name such as `password`; with `doubtful=False` those are kept. Base64 is
    decoded, redacted and encoded again. This catches accidents; it cannot recognise every secret.
    """
    clean: Cleaner = partial(_clean_fully, doubtful=doubtful)
    if isinstance(value, dict | list):  # records repeat their field names, and many of their values
        clean = lru_cache(_REMEMBERED, typed=True)(clean)
    return hide_fields(value, clean, doubtful=doubtful)


def holds_placeholder(value: Json) -> bool:
    """Whether `REDACTED` is anywhere in a text or a JSON value, also in base64 or in a URL."""
    waiting = [value]
    while waiting:
        match item := waiting.pop():
            case str() if REDACTED in unquote(item):
                return True
            case str():
                waiting += [found.text for found in base64_texts(item)]
            case dict():
                waiting += [*item, *item.values()]
            case list() | tuple():
                waiting += item
            case _:
                pass
    return False


def _clean_fully(text: str, *, doubtful: bool = True) -> str:
    """Hiding one value can change how its neighbour reads, so this repeats until none changes."""
    for _ in range(_MOST_ROUNDS):
        if (cleaned := _clean(text, doubtful=doubtful, depth=0)) == text:
            return text
        text = cleaned
    return REDACTED


def _clean(text: str, *, doubtful: bool, depth: int) -> str:
    if len(text) < _SHORTEST:
        return text
    if depth > _DEEPEST:
        return REDACTED
    inner = partial(_clean, doubtful=doubtful, depth=depth + 1)
    text = hide_sure(text)
    if doubtful:
        if '"' in text:
            text = in_json(text, partial(hide_fields, clean=inner))
        text = hide(text, doubtful_spans(text))
    return in_base64(text, inner)
