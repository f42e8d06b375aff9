"""Says how much of a text that is still growing can be redacted and sent.

The text is cut only where redacting the two parts gives what redacting the whole would, however
the text goes on.
"""

import re
from collections.abc import Iterator
from itertools import islice

from .encoded import base64_texts, may_begin_base64
from .mentions import mentions
from .patterns import or_its_start, pattern
from .shapes import KEY_START, PEM_BEGIN, WEBHOOK_START, WORD_START, hide_sure, known
from .text import PROSE_START

_UNFINISHED_KEY = pattern(
    rf"(?:{WORD_START}(?:{or_its_start(KEY_START)})|{WEBHOOK_START})[\w.:+/=@-]*+\Z", re.ASCII
)
_PEM_END_SO_FAR = or_its_start("-----END[A-Z0-9 ]{0,50}-{4}")
_UNFINISHED_PEM = pattern(
    rf"(?=-){or_its_start(PEM_BEGIN)}(?:(?!-----).)*+{_PEM_END_SO_FAR}\Z", re.DOTALL
)
_MAY_CONTINUE_BASE64 = pattern(r"(?:\r|\\r)?(?:\\|(?:\n|\\n)[ \t]*+[\w+/=-]*+)?\Z", re.ASCII)
_MIXES_CASES = pattern(r"(?=.{8})(?=.*[a-z]).+?[A-Z]")
# These two are matched against the text reversed, to look only at its end.
_LAST_WORD = pattern(r"[!-~]{0,4000}")
_LAST_RUN = pattern(r"(?:(?![nr]\\)[\w+/-])*+", re.ASCII)
_UNNAMED = pattern(
    r"""  \ -[aPpuw-] | \ /[ ] | \(["']                         # a login, in a command or a call
        | [{\[]\s*+(?:["{\[]|\Z)                                # JSON
        | \b(?i:value|data|stringData)\\?["']?\ ?[:=]           # a value before its name
        | (?<!\S)(?=\S{8})\S{0,100}?(?:[\d@#$%^&]|\w[A-Z]|\w[!+~?*]\w|[a-z]{20})  # an odd word
    """,
    re.VERBOSE,
)
"""The start of a layout that has no telling name, or has it after the value."""

_LONGEST = 20_000
"""The most that waits. It is several times the longest private key."""


def settled(text: str, *, doubtful: bool = False) -> int:
    """How much of a text that is still growing can no longer turn out to be a secret."""
    offset = _first_that_may_wait(text)
    tail = text[offset:]
    end = min(_unfinished_secrets(tail), default=len(tail))
    if doubtful:
        end = _first_doubt(tail[:end])
    for start, stop in reversed([found.span for found in base64_texts(tail)]):
        if start < end and (end < stop or _MAY_CONTINUE_BASE64.match(tail, stop, end)):
            end = start
    # The end of one secret can look like the start of another.
    if 0 < end < len(tail) and hide_sure(tail[:end]) + hide_sure(tail[end:]) != hide_sure(tail):
        end = 0
    return offset + end


def _first_that_may_wait(text: str) -> int:
    """When too much waits, its first half goes out: whole lines if it has any, or whole words."""
    if len(text) <= _LONGEST:
        return 0
    least, most = len(text) - _LONGEST, len(text) - _LONGEST // 2
    return text.rfind("\n", least, most) + 1 or text.rfind(" ", least, most) + 1 or most


def _unfinished_secrets(text: str) -> Iterator[int]:
    """Where each sure secret that the text may end in would begin."""
    backwards = text[::-1]
    word = len(text) - _length(_LAST_WORD, backwards)
    for found in _UNFINISHED_KEY.search(text, word), _UNFINISHED_PEM.search(text):
        if found:
            yield found.start()
    run = len(text) - _length(_LAST_RUN, backwards)
    if may_begin_base64(text[run:]) or _MIXES_CASES.match(text, run, run + 40):
        yield run
    for secret in known:
        starts = range(max(len(text) - len(secret) + 1, 0), len(text))
        yield from (at for at in starts if text[at] == secret[0] and secret.startswith(text[at:]))


def _first_doubt(text: str) -> int:
    """Where the last passage has its first line that may open a layout, or else its last word."""
    start = max((found.end() for found in PROSE_START.finditer(text)), default=0)
    passage = text[start:]
    doubts = [mention.start for mention in islice(mentions(passage), 1)]
    if found := _UNNAMED.search(passage):
        doubts.append(found.start())
    if doubts:
        return start + passage.rfind("\n", 0, min(doubts)) + 1
    return max(map(text.rfind, " \t\n")) + 1


def _length(start: re.Pattern[str], text: str) -> int:
    found = start.match(text)
    return found.end() if found else 0
