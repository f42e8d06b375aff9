"""Finds a generated value near a telling name, in whatever command, call or sentence they stand.

No layout ties the two, so the value must look like nothing but a password or a key. A hash, a UUID,
a path, and a value with a name of its own do not.
"""

import re
from collections.abc import Iterator

from .mentions import Mention
from .names import Kind
from .patterns import pattern
from .spans import Span
from .values import Look, look_of

_REACH = 100
_WORD = pattern(
    r"""(?<![^\s"'`(>:,])[\w!@#$%^&*+~?-]{8,100}+"""
    r"""(?=[\s"'`<),;]|[.:](?!\w)|\Z)""",
    re.ASCII,
)
_AFTER = pattern(rf"[^\n]{{0,{_REACH}}}+\S{{0,100}}+(?:\s{{1,8}}\S{{8,100}}(?=\r?\n|\Z))?")
_OWN_NAME = pattern(
    r"""(?:\w["']? ?(?:=|: )["' ]{0,2}|(?:\bid|user|commit|request|job|run|build|order) )\Z""",
    re.IGNORECASE,
)
_IRREGULAR = pattern(r"\d|[a-z][A-Z]+[a-z]{1,2}[A-Z]|^[a-z]{1,2}[A-Z]{2}")
_SYMBOL = pattern(r"[!#$%^&*]")


def nearby(mention: Mention) -> Iterator[Span]:
    if mention.kind in (Kind.KEY, Kind.NAMED_KEY, Kind.PIN):
        return
    text = mention.text
    start = mention.start - len(mention.before.rpartition("\n")[2])
    after = _AFTER.match(text, mention.end)
    for word in _WORD.finditer(text, start, after.end() if after else mention.end):
        is_name = word.start() < mention.end and word.end() > mention.start
        if is_name or _OWN_NAME.search(text, max(word.start() - 12, 0), word.start()):
            continue
        if _is_generated(word[0]):
            yield word.span()


def _is_generated(word: str) -> bool:
    if _SYMBOL.search(word, 1) and word[0].isalnum():
        least = Look.MIXED if re.search(r"\d", word) else Look.SCRAMBLED
        return look_of(word) >= least and not word.replace("#", "").isdigit()
    if word.islower() or word.isupper():
        return False
    return bool(_IRREGULAR.search(word)) and look_of(word) >= Look.SCRAMBLED
