"""Says how much of a text that is still growing can be redacted and sent."""

import re
from itertools import islice

from .mentions import mentions
from .patterns import pattern
from .shapes import KEY_START, PEM_BEGIN, WEBHOOK_START, known

_UNFINISHED_KEY = pattern(rf"(?:{KEY_START}|{WEBHOOK_START})[\w.:+/=@-]*+\Z", re.ASCII)
_UNFINISHED_PEM = pattern(rf"{PEM_BEGIN}(?:(?!-----END[A-Z0-9 ]{{0,50}}-----)[\w\s+/=:,\\-])*+\Z")
# These two are matched against the text reversed, to look only at its end.
_LAST_WORD = pattern(r"[!-~]*")
_LAST_BASE64 = pattern(r"[\w+/=-]*+(?:[ \t]*+\n?\r?[\w+/=-]{40,}+)*", re.ASCII)
_IRREGULAR = pattern(r"(?=.{8})(?=.*[a-z]).+?[A-Z]", re.DOTALL)
_UNNAMED = pattern(
    r"""  ://[^\s/]*[:@] | \ -[aPpuw-] | \ /[ ] | \(["'] | [{\[]\s*" | \$\w
        | \b(?:[Vv]alue|data|stringData)["']?[:=] | \b(?=\w{8})\w{0,20}?(?:\d|[a-z][A-Z])""",
    re.VERBOSE,
)
"""The start of a layout that has no name, or has it after the value."""

_LONGEST = 20_000
"""The most that waits. It is several times the longest private key."""


def settled(text: str, *, doubtful: bool = False) -> int:
    """How much of a text that is still growing can no longer turn out to be a secret."""
    offset = max(len(text) - _LONGEST, 0)
    tail = text[offset:]
    backwards = tail[::-1]
    word = len(tail) - _length(_LAST_WORD, backwards)
    ends = [len(tail)]
    if found := _UNFINISHED_KEY.search(tail, max(word, len(tail) - 4000)):
        ends.append(found.start())
    if found := _UNFINISHED_PEM.search(tail):
        ends.append(found.start())
    run = len(tail) - _length(_LAST_BASE64, backwards)
    if _IRREGULAR.match(tail[run : run + 40]):
        ends.append(run)
    for secret in known:
        start = tail.find(secret[:4], max(len(tail) - len(secret) + 1, 0))
        while start >= 0 and not secret.startswith(tail[start:]):
            start = tail.find(secret[:4], start + 1)
        if start >= 0:
            ends.append(start)
    if doubtful:
        ends += [word, _first_doubt(tail)]
    return offset + min(ends)


def _first_doubt(text: str) -> int:
    """Where the last paragraph has its first line that may tie a value to a name.

    A layout can run over many lines, so everything from there waits for the paragraph's end.
    """
    start = text.rfind("\n\n") + 1
    paragraph = text[start:]
    doubts = [mention.start for mention in islice(mentions(paragraph), 1)]
    if unnamed := _UNNAMED.search(paragraph):
        doubts.append(unnamed.start())
    return start + paragraph.rfind("\n", 0, min(doubts)) + 1 if doubts else len(text)


def _length(start: re.Pattern[str], text: str) -> int:
    found = start.match(text)
    return found.end() if found else 0
