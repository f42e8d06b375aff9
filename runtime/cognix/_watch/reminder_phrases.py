"""Finds the time and the text in "remind me…". What is not certain is left to the brain."""

import re

from .time_phrases import gist, plain

_REQUEST = re.compile(
    r"(?:(?:please|can you|could you|por favor|(?:você |voce )?pode(?:ria)?),? )*"
    r"(?P<first>.{0,60}?),? ?"
    r"(?:(?P<english>remind me)|lembr[ae][- ]me|me lembr[ae]r?)\b[,:]? ?(?P<rest>.*?)"
    r"(?:,? (?:please|por favor))?(?P<end>[.!?]*)",
    re.IGNORECASE,
)
_TO_DO = {True: ("to",), False: ("de", "para", "pra")}
_TO_KNOW = {True: ("that", "about", "of"), False: ("que", "sobre", "do", "da")}
_LONGEST_TIME = 12

_AGAIN = r"every|each|daily|hourly|weekly|monthly|except|tod[ao]s?|cada|exceto"
_REPEATS = re.compile(rf"\b(?:{_AGAIN})\b")
_ANOTHER = re.compile(r"\bremind me\b|\bme lembr|\blembr[ae].me\b")
_PART_OF_A_TIME = re.compile(
    rf"""\b(?: {_AGAIN} | to(?:day|night|morrow) | (?:week)?days? | week(?:end)?s? | months?
        | years? | hours? | minutes? | mornings? | afternoons? | evenings? | nights? | noon
        | midnight | (?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?
        | january | february | march | april | june | july | august | september | october
        | november | december | \d+(?:st|nd|rd|th|h|am|pm) | \d+[/:h]\d+ | (?:at|as)[ ]\d+
        | hoje | amanha | dias? | semanas? | mes(?:es)? | anos? | horas? | minutos? | manha | tarde
        | noite | madrugada | (?:segunda|terca|quarta|quinta|sexta|sabado|domingo)s? )\b
      | \b(?: \d+ | and | or | by | until | till | before | after | around | about | other
        | for | from | of | to | the | last | is | e | ou | a | de | ate | antes | depois
        | para ) $""",
    re.VERBOSE,
)
"""In the text before a time, any of these may mean that only the end of the time was read."""
_QUESTION = re.compile(r"\b(?:wh\w+|how|we|you|my|our|o que|qua\w+|como|que)\b")


def is_reminder(message: str) -> bool:
    found = _REQUEST.fullmatch(" ".join(message.split()))
    return bool(found and not found["first"])


def split_reminder(message: str) -> tuple[str, str] | None:
    """The time and the text, whichever comes first."""
    if not (found := _REQUEST.fullmatch(" ".join(message.split()))):
        return None
    english, words = bool(found["english"]), found["rest"].split()
    if _ANOTHER.search(plain(found["rest"])):
        return None
    for start in range(min(_LONGEST_TIME, len(words) - 2), -1, -1):
        join, head = words[start].casefold(), " ".join([found["first"], *words[:start]]).strip()
        to_do, rest = join in _TO_DO[english], words[start + 1 :]
        if not (to_do or join in _TO_KNOW[english]):
            continue
        if not head:
            may_ask = not to_do and ("?" in found["end"] or _QUESTION.search(plain(" ".join(rest))))
            return None if may_ask else _time_last("", rest, english=english, exact=not to_do)
        if gist(head):
            return _time_first(head, rest, english=english, to_do=to_do)
    return None


def _time_first(
    head: str, rest: list[str], *, english: bool, to_do: bool
) -> tuple[str, str] | None:
    text, said = " ".join(rest), gist(head)
    if said == "whole":
        return head, text
    # "Tomorrow to call at 5" and "at 8 to take my pills every day" end with the rest of the time.
    repeats = _REPEATS.search(plain(text))
    if to_do and (said == "day" or repeats) and (both := _time_last(head, rest, english=english)):
        return both
    ends = (gist(" ".join(rest[-count:])) for count in range(1, len(rest)))
    return None if repeats or (to_do and any(ends)) else (head, text)


def _time_last(
    head: str, rest: list[str], *, english: bool, exact: bool = False
) -> tuple[str, str] | None:
    for end in range(max(1, len(rest) - _LONGEST_TIME), len(rest)):
        tail, text = " ".join(rest[end:]), " ".join(rest[:end]).rstrip(",")
        if said := gist(when := f"{head} {tail}".strip()):
            is_doubtful = _PART_OF_A_TIME.search(plain(text)) or not _stands_out(tail, english)
            return None if is_doubtful or (exact and said == "day") else (when, text)
    return None


def _stands_out(tail: str, english: bool) -> bool:
    """Not so the ends of "Python 3.12", "mark it as 5" and "Black Friday"."""
    words = plain(tail)
    if english and re.match(r"(?:as?|ao) ", words):
        return False
    return (
        not re.fullmatch(r"[\d:.]+|\w+day|segunda|terca|quarta|quinta|sexta", words)
        or words == "today"
    )
