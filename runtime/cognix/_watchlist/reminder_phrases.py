"""Finds the time and the text in "remind me…". What is not certain is left to the brain."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

from attrs import evolve, frozen

from cognix._model.clock import spoken
from cognix._model.strict import Invalid

from . import reminder_texts as texts
from . import schedule
from .languages import LANGUAGES
from .languages.tables import Language, tidy
from .time_grammar import DATE_SLOTS, Phrase, read
from .time_moments import AmbiguousTimeError
from .time_phrases import Understood, understand

_LONGEST_TIME = 18
_QUOTED = re.compile(r'["“]([^"“”]*[^"“”\s][^"“”]*)["”]')
_REQUEST = r"(?i)(?:(?:{polite}),? )*(?P<first>.{{0,60}}?),? ?(?:{opening})\b[,:]? ?(?P<rest>.*?)"
_REQUEST += r"(?:,? (?:{polite}))?(?P<end>[.!?]*)"


@frozen
class Reading:
    """One way to part a request into a time and a text."""

    when: str
    text: str
    language: Language
    is_whole: bool
    """Whether nothing in the text could belong to the time."""

    def understood(self, now: datetime, zone: tzinfo) -> Understood:
        return understand(self.when, now, zone, self.text, self.language)

    def request(self) -> str:
        """The message that asks for this, beyond doubt."""
        text = self.text
        if not _is_only_text(text, read(self.when, self.language)):
            text = '"{}"'.format(re.sub('["“”]', "'", text))
        return self.language.says.request.format(when=self.when, text=text)


def language_of_request(message: str) -> Language | None:
    """None if the message asks for no reminder."""
    if not (opened := _opened(message)):
        return None
    found, language = opened
    if found["first"] and not read(found["first"], language):
        return None
    return next((it.language for it in _readings(message)), language)


def is_understood(message: str, now: datetime, zone: tzinfo) -> bool:
    """Whether the message asks for a reminder, and all of it was understood."""
    match _readings(message):
        case [only] if only.is_whole:
            with contextlib.suppress(Invalid):
                return bool(only.understood(now, zone))
    return False


def understand_request(message: str, now: datetime, zone: tzinfo) -> Reading:
    """Raises `Invalid` with one question that says what to send instead."""
    found, says = _readings(message), (language_of_request(message) or LANGUAGES["en"]).says
    is_whole = bool(found) and all(it.is_whole for it in found)
    if not is_whole and (both := _two_reminders(message)):
        first, second = (_offer(_choices([it], now, zone), now, zone) for it in both)
        raise Invalid(says.two_reminders.format(first=first, second=second))
    if not (choices := _choices(found, now, zone)):
        raise Invalid(says.when.format(examples=says.examples))
    if is_whole and len(choices) == 1:
        return choices[0]
    question = says.which_do_you_mean if is_whole else says.which_words
    raise Invalid(question.format(offers=_offer(choices, now, zone)))


def _choices(readings: Sequence[Reading], now: datetime, zone: tzinfo) -> list[Reading]:
    """One reading for each meaning. If none has a meaning, it raises the reason."""
    choices, errors = [], []
    for reading in readings:
        try:
            reading.understood(now, zone)
        except AmbiguousTimeError as doubt:
            choices += _choices([evolve(reading, when=it) for it in doubt.choices], now, zone)
        except Invalid as error:
            errors.append(error)
        else:
            choices.append(reading)
    if errors and not choices:
        raise errors[0]
    return choices


def _offer(choices: Sequence[Reading], now: datetime, zone: tzinfo) -> str:
    """The message for each meaning, with what it would set."""
    offers, language = [], choices[0].language
    for reading in choices:
        times, effect = reading.understood(now, zone).schedule, language.says.no_end
        if times.at:
            effect = language.says.only_once.format(
                at=spoken(times.at, zone, now, language.calendar)
            )
        elif times.until or times.times:
            effect = schedule.in_words(times, schedule.first(times, now, zone), now, zone, language)
        offers.append(language.says.offer.format(request=reading.request(), effect=effect))
    return f",{language.says.either}".join(offers)


def _two_reminders(message: str) -> tuple[Reading, Reading] | None:
    """The halves of "in 2 hours to check the oven and in 3 hours to turn it off"."""
    message, joints = tidy(message), "|".join(it.requests.joint for it in LANGUAGES.values())
    for joint in re.finditer(f"(?i),? (?:{joints}) |[,;.] ", message):
        if not (firsts := _readings(message[: joint.start()])):
            continue
        first, rest = firsts[0], message[joint.end() :]
        opening = first.language.says.request.partition("{")[0]
        if seconds := _readings(rest) or _readings(opening + rest):
            return first, _on_the_day_of(seconds[0], first)
    return None


def _on_the_day_of(reading: Reading, earlier: Reading) -> Reading:
    """A time that names no day has that of the earlier one."""
    own, other = read(reading.when, reading.language), read(earlier.when, earlier.language)
    if not (own and other and own.said.clocks) or _names_a_day(own) or not _names_a_day(other):
        return reading
    days = (other.words[it.start : it.end] for it in other.pieces if "clocks" not in it.slots)
    when = " ".join([*days, own.words])
    return evolve(reading, when=when) if read(when, reading.language) else reading


def _opened(message: str) -> tuple[re.Match[str], Language] | None:
    polite = "|".join(it.requests.polite for it in LANGUAGES.values())
    for language in LANGUAGES.values():
        pattern = _REQUEST.format(polite=polite, opening=language.requests.opening)
        if found := re.fullmatch(pattern, tidy(message)):
            return found, language
    return None


def _readings(message: str) -> list[Reading]:
    """What the message may ask for. The time may come before the text, after it, or both."""
    if not (opened := _opened(message)):
        return []
    found, opened_in = opened
    for head, joint, rest, language in _splits(found["first"], found["rest"].split(), opened_in):
        if not head:
            may_ask = "?" in found["end"] or texts.may_be_a_question(" ".join(rest))
            is_task = joint in language.requests.to_do
            return [] if may_ask and not is_task else _time_last("", joint, rest, language)
        # `cognix remind` opens in English, whatever the language of the rest.
        if (phrase := read(head, language)) and language in (opened_in, phrase.language):
            first = _time_first(head, " ".join(rest), language)
            if first.is_whole:
                return [first]
            last = _time_last(head, joint, rest, language)
            return last if last and last[0].is_whole and _ends_it(head, last[0]) else [*last, first]
    return []


def _splits(
    first: str, words: list[str], opened_in: Language
) -> Iterator[tuple[str, str, list[str], Language]]:
    """Each word that can join a time to a text, the last first, with what stands around it."""
    for language in sorted(LANGUAGES.values(), key=lambda it: it is not opened_in):
        for start in range(min(_LONGEST_TIME, len(words) - 2), -1, -1):
            joint = words[start].casefold()
            if joint in (*language.requests.to_do, *language.requests.to_know):
                head = " ".join([first, *words[:start]]).strip()
                yield head, joint, words[start + 1 :], language


def _time_first(when: str, text: str, language: Language) -> Reading:
    if quoted := _QUOTED.fullmatch(text):
        return Reading(when, quoted[1].strip(), language, is_whole=True)
    return Reading(when, text, language, is_whole=_is_only_text(text, read(when, language)))


def _time_last(head: str, joint: str, rest: list[str], language: Language) -> list[Reading]:
    for end in range(max(1, len(rest) - _LONGEST_TIME), len(rest)):
        tail, text = " ".join(rest[end:]), " ".join(rest[:end]).rstrip(",")
        if not (phrase := read(when := f"{head} {tail}".strip(), language)):
            continue
        reading = _time_first(when, text, language)
        if texts.leads_into_a_time(text) or (not reading.is_whole and texts.has_second_time(text)):
            return []
        # In "about the party on Friday", the day may be the party's.
        is_ours = joint in language.requests.to_do or bool(re.search(r"\d", tail))
        if not (head or _QUOTED.fullmatch(text)):
            is_fact = joint == language.requests.to_know[0]
            is_ours &= not (
                is_fact or texts.may_own_the_time(text, has_hour=bool(phrase.said.clocks))
            )
        is_sure = is_ours and _stands_out(phrase, len(phrase.words) - len(tail.rstrip(",")))
        return [evolve(reading, is_whole=is_sure and reading.is_whole)]
    return []


def _ends_it(head: str, reading: Reading) -> bool:
    """Whether all that follows the text is a repeat's last day: "…to take it for 7 days"."""
    before, whole = read(head, reading.language), read(reading.when, reading.language)
    if not (before and whole and before.said.repeats):
        return False
    is_in_days = not (whole.said.lasts and whole.said.lasts.seconds)
    is_one_day = not (whole.said.end and whole.said.end.clocks)
    return is_in_days and is_one_day and whole.said.slots - before.said.slots <= {"end", "lasts"}


def _stands_out(phrase: Phrase, start: int) -> bool:
    """Whether the words from `start` on are surely a time, even at the end of a sentence.

    These are not: "Python 3.12", "sell at 15", "estudar 2 horas", "pagar as duas", "Black Friday",
    "get some sun at 5pm", "do it 20 times", "a reunião das 15h".
    """
    pieces, said = [it for it in phrase.pieces if it.end > start], phrase.said
    first = pieces[0].slots
    if said.times or (said.lasts and said.lasts.seconds) or pieces[0].start < start:
        return False
    is_a_name = texts.is_possessive(phrase.words[start:].split()[0])
    if is_a_name and not (said.repeats or first.keys() == {"part"}):
        return False
    clocks = next((it for it in pieces if "clocks" in it.slots), None)
    is_day_name = "weekdays" in first and not first.get("is_short")
    clock = clocks and clocks.slots["clocks"][0]
    is_marked = bool(clock and (clock.half or clock.is_named))
    if first.get("is_weak") and not (is_marked if "clocks" in first else clocks and is_day_name):
        return bool(clocks and "pair" in first)
    if not (clocks and clock) or is_marked or said.part or "clocks" not in clocks.places:
        return True
    words = phrase.words[clocks.start : clocks.end].casefold()
    has_figures = bool(re.search(r"\d[:h]", words))
    if clocks.slots.get("has_preposition"):
        is_an_hour = int(clock.hour) <= 12 and not texts.is_article(words.split()[0])
        return has_figures or is_an_hour or _names_a_day(phrase) or "à" in words
    return has_figures and _names_a_day(phrase)


def _names_a_day(phrase: Phrase) -> bool:
    return bool(phrase.said.repeats or phrase.said.slots & DATE_SLOTS)


def _is_only_text(text: str, phrase: Phrase | None) -> bool:
    if not phrase or texts.has_second_time(text):
        return False
    said = phrase.said
    has_hour = said.clocks or (said.after and not (said.after.days or said.after.months))
    has_end = not said.repeats or said.end or said.lasts or said.times
    if has_hour and has_end and _names_a_day(phrase):
        return True
    return not texts.has_room_for_a_time(
        texts.without_place(text) if _names_a_day(phrase) else text
    )
