"""Finds the time and the text in "remind me…". What is not certain is left to the brain."""

import re
from datetime import datetime, tzinfo

from attrs import evolve, frozen

from cognix._model.clock import spoken
from cognix._model.strict import Invalid

from .reminder_texts import has_room_for_a_time, has_second_time
from .time_phrases import (
    EXAMPLES,
    AmbiguousTimeError,
    is_certain,
    is_complete,
    is_time,
    on_the_day_of,
    plain,
    stands_out,
    understand,
)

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

_QUOTED = re.compile(r'["“]([^"“”]*[^"“”\s][^"“”]*)["”]')
_QUESTION = re.compile(r"\b(?:wh\w+|how|we|you|my|our|o que|qua\w+|como|que)\b")

_LEADS_INTO_A_TIME = re.compile(
    r"\b(?:\d+|and|or|by|around|about|other|for|from|of|to|the|last|this|is|are|due"
    r"|e|ou|a|o|d[aeo]|para|pra)$"
)
_AND = re.compile(r",? (?:and then|and|then|e depois|e) |[,;.] ", re.IGNORECASE)


@frozen
class Reading:
    """One way to part a request into a time and a text."""

    when: str
    text: str
    english: bool
    is_whole: bool
    """Whether nothing in the text could belong to the time."""

    def request(self, when: str) -> str:
        """The message that asks for this text at `when`, beyond doubt."""
        text = self.text
        if not _is_only_text(text, when):
            text = '"{}"'.format(re.sub('["“”]', "'", text))
        opening, join = ("remind me", "to") if self.english else ("me lembre", "de")
        return f"{opening} {when} {join} {text}"


def is_reminder(message: str) -> bool:
    found = _REQUEST.fullmatch(" ".join(message.split()))
    return bool(found and (not found["first"] or is_time(found["first"])))


def split_reminder(message: str) -> tuple[str, str] | None:
    """The time and the text, if all of the message was understood."""
    match _readings(message):
        case [only] if only.is_whole and is_certain(only.when):
            return only.when, only.text
    return None


def understand_request(message: str, now: datetime, zone: tzinfo) -> tuple[str, str]:
    """The time and the text. Raises `Invalid` with one question that says what to send instead."""
    found = _readings(message)
    is_whole = bool(found) and all(it.is_whole for it in found)
    if not is_whole and (both := _two_reminders(message)):
        first, second = (_offer([it], now, zone) for it in both)
        raise Invalid(f"Are those two reminders? Send {first}. Then send {second}.")
    choices = [(it, when) for it in found for when in _wordings(it.when, now, zone)]
    if not choices:
        raise Invalid(
            'When? Say the whole time and then what, as in "remind me at 5pm to call". '
            f"A time reads like {EXAMPLES}."
        )
    if is_whole and len(choices) == 1:
        return found[0].when, found[0].text
    if is_whole:
        raise Invalid(f"Which do you mean? Send {_offer(found, now, zone)}.")
    raise Invalid(
        "Which words say when? Nothing is set yet. Put the whole time first, or send "
        f"{_offer(found, now, zone)}. Words in quotes are only text, and do not change the time."
    )


def _offer(readings: list[Reading], now: datetime, zone: tzinfo) -> str:
    """The message for each meaning, with what it would set."""
    offers = []
    for reading in readings:
        for when in _wordings(reading.when, now, zone):
            at = understand(when, now, zone).at
            effect = (
                f"once, on {spoken(at, zone, now)}" if at else "with no end, until you delete it"
            )
            offers.append(f"`{reading.request(when)}` to be reminded {effect}")
    return ", or ".join(offers)


def _two_reminders(message: str) -> tuple[Reading, Reading] | None:
    """The halves of "in 2 hours to check the oven and in 3 hours to turn it off"."""
    message = " ".join(message.split())
    for joint in _AND.finditer(message):
        if not (firsts := _readings(message[: joint.start()])):
            continue
        first, rest = firsts[0], message[joint.end() :]
        opening = "remind me" if first.english else "me lembre"
        if seconds := _readings(rest) or _readings(f"{opening} {rest}"):
            return first, evolve(seconds[0], when=on_the_day_of(seconds[0].when, first.when))
    return None


def _wordings(when: str, now: datetime, zone: tzinfo) -> list[str]:
    """One wording for each time that `when` can mean."""
    try:
        understand(when, now, zone)
    except AmbiguousTimeError as doubt:
        return [words for choice in doubt.choices for words in _wordings(choice, now, zone)]
    return [when]


def _readings(message: str) -> list[Reading]:
    """What the message may ask for. The time may come before the text, after it, or both."""
    if not (found := _REQUEST.fullmatch(" ".join(message.split()))):
        return []
    english, words = bool(found["english"]), found["rest"].split()
    for start in range(min(_LONGEST_TIME, len(words) - 2), -1, -1):
        join, head = words[start].casefold(), " ".join([found["first"], *words[:start]]).strip()
        to_do, rest = join in _TO_DO[english], words[start + 1 :]
        if not (to_do or join in _TO_KNOW[english]):
            continue
        if not head:
            may_ask = not to_do and ("?" in found["end"] or _QUESTION.search(plain(" ".join(rest))))
            return [] if may_ask else _time_last("", rest, english=english, to_do=to_do)
        if is_time(head):
            first = _time_first(head, " ".join(rest), english=english)
            if first.is_whole:
                return [first]
            return [*_time_last(head, rest, english=english, to_do=to_do), first]
    return []


def _time_first(when: str, text: str, *, english: bool) -> Reading:
    if not english and re.fullmatch(r"\d\d?[:.]\d\d", when):
        when = f"às {when}"  # it is Portuguese too, and so on the 24-hour clock
    if quoted := _QUOTED.fullmatch(text):
        return Reading(when, quoted[1].strip(), english, is_whole=True)
    return Reading(when, text, english, is_whole=_is_only_text(text, when))


def _time_last(head: str, rest: list[str], *, english: bool, to_do: bool) -> list[Reading]:
    for end in range(max(1, len(rest) - _LONGEST_TIME), len(rest)):
        tail, text = " ".join(rest[end:]), " ".join(rest[:end]).rstrip(",")
        if not is_time(when := f"{head} {tail}".strip()):
            continue
        reading = _time_first(when, text, english=english)
        if (not reading.is_whole and has_second_time(text)) or _LEADS_INTO_A_TIME.search(
            plain(text)
        ):
            return []
        # In "about the party on Friday", the day may be the party's.
        is_sure = stands_out(tail) and (to_do or bool(re.search(r"\d", tail)))
        return [evolve(reading, is_whole=is_sure and reading.is_whole)]
    return []


def _is_only_text(text: str, when: str) -> bool:
    return not has_second_time(text) and (is_complete(when) or not has_room_for_a_time(text))
