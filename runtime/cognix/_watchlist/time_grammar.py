"""Reads the words of a time by a language's table. It knows no language, and no calendar.

A phrase is a run of pieces in any order. Each matches one row and fills some slots of `Said`. A
phrase is read only if pieces cover all of it and no slot is filled twice.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from attrs import evolve, field, fields_dict, frozen

from .languages import LANGUAGES
from .languages.tables import DAY, LAST, MINUTE, Language, Part, Row, Span, folded, tidy

_LONGEST = 200
_TERM = re.compile(r"<(?:(\w+):)?(\w+)>")
_GAP = re.compile(r",? |,|$")


@frozen(kw_only=True)
class Clock:
    """A time of day as it was written."""

    hour: str
    minute: int = 0
    before: int = 0
    """Minutes to the hour, as in "ten to five"."""
    half: Literal["a", "p"] | None = None
    is_exact: bool = False
    """Its form is that of the 24-hour clock."""
    is_named: bool = False
    is_terse: bool = False
    """As "930" is, which could be any number."""
    is_in_words: bool = False
    is_bare: bool = False
    """It is only a number."""


@frozen
class Piece:
    start: int
    end: int
    slots: Mapping[str, Any]
    places: Mapping[str, tuple[int, int]]
    """Where in the phrase each of its terms stands."""


@frozen(kw_only=True)
class Said:
    """What a phrase says, or its part that names where a repeat starts or ends."""

    after: Span | None = None
    shift: Span | None = None
    """Is added to the day, as in "a week from Friday"."""
    keeps_hour: bool = False
    offset: int | None = None
    """In days from today."""
    weekdays: tuple[int, ...] = ()
    """From Monday as 0."""
    which: Literal["this", "coming", "next", "any"] | None = None
    week: int | None = None
    nth: int | None = None
    day: int | None = None
    second_day: int | None = None
    pair: tuple[int, int] | None = None
    """A day and a month in figures, in their written order."""
    month: int | None = None
    year: int | None = None
    months_ahead: int | None = None
    years_ahead: int | None = None
    names_month: bool = False
    clocks: tuple[Clock, ...] = ()
    part: Part | None = None
    every: Span | None = None
    recurs: bool = False
    """It repeats on its weekdays, or else daily."""
    per_day: int | None = None
    on_the_hour: bool = False
    excepted: tuple[int, ...] = ()
    opens: Clock | None = None
    closes: Clock | None = None
    lasts: Span | None = None
    times: int | None = None
    start: "Said | None" = None
    end: "Said | None" = None
    pieces: tuple[Piece, ...] = field(default=(), eq=False)

    @property
    def slots(self) -> set[str]:
        """Those that are filled."""
        empty = Said()
        filled = (it for it in fields_dict(Said) if getattr(self, it) is not getattr(empty, it))
        return set(filled) - {"pieces"}

    @property
    def repeats(self) -> bool:
        return bool(self.every or self.recurs)

    def piece(self, slot: str) -> Piece:
        return next(piece for piece in self.pieces if slot in piece.slots)


DATE_SLOTS = frozenset(
    {"after", "shift", "offset", "weekdays", "which", "week", "nth", "day", "pair", "month"}
    | {"year", "months_ahead", "years_ahead", "names_month"}
)
TIME_SLOTS = frozenset({"clocks", "part", "keeps_hour"})


@frozen
class Phrase:
    """Words that have the form of a time, though perhaps of one that is ambiguous or impossible."""

    words: str
    language: Language
    said: Said
    pieces: Sequence[Piece]

    def reworded(self, place: tuple[int, int], words: str) -> str:
        return f"{self.words[: place[0]]}{words}{self.words[place[1] :]}"


@functools.lru_cache(maxsize=128)
def read(words: str, likeliest: Language | None = None) -> Phrase | None:
    """Figures alone, such as "6:30", are in the `likeliest` language."""
    if len(words := tidy(words).rstrip(",")) > _LONGEST:
        return None
    languages = sorted(LANGUAGES.values(), key=lambda it: it is not likeliest)
    for mix in (*([it] for it in languages), languages):  # some people mix two
        rules = [rule for language in mix for rule in _grammar(language).pieces]
        covers = _covers(folded(words), 0, _finder(folded(words), rules))
        for pieces in itertools.islice(covers, 50):
            if pieces and (said := _said(pieces)):
                return Phrase(words, mix[0], said, pieces)
    return None


def is_span(words: str, language: Language) -> bool:
    return _grammar(language).terms["span"].matches(folded(words))


def _covers(text: str, at: int, find: Callable[[int], list[Piece]]) -> Iterator[list[Piece]]:
    """Each way to cover the text from `at`, those with the longest first piece first."""
    if at == len(text):
        yield []
        return
    for piece in find(at):
        yield from ([piece, *rest] for rest in _covers(text, _past_gap(text, piece), find))


def _past_gap(text: str, piece: Piece) -> int:
    return len(text) - len(text[piece.end :].lstrip(", "))


def _finder(text: str, rules: Sequence["_Rule"]) -> Callable[[int], list[Piece]]:
    ends = sorted({gap.start() for gap in _GAP.finditer(text)}, reverse=True)

    @functools.cache
    def find(at: int) -> list[Piece]:
        """The pieces that start there, and after which the rest can be covered."""
        possible = [rule for rule in rules if rule.regex.match(text, at)]
        pieces = (rule.piece(text, at, end) for end in ends if end > at for rule in possible)
        return [it for it in pieces if it and (it.end == len(text) or find(_past_gap(text, it)))]

    return find


def _said(pieces: Sequence[Piece]) -> Said | None:
    """None if the pieces do not go together."""
    sections: dict[str, list[Piece]] = {"": []}
    current = ""
    for piece in pieces:
        if section := piece.slots.get("section"):
            if section in sections or (piece.slots.get("needs_start") and current != "start"):
                return None
            sections[current := section] = []
        else:
            current = current if _goes_on(piece, sections[current], sections[""]) else ""
            sections[current].append(piece)
    parts = {name: _merged(them) for name, them in sections.items()}
    first = pieces[0].slots
    if not all(parts.values()) or first.get("follows"):
        return None
    if len(pieces) > 1 and any(it.slots.get("is_alone") for it in pieces):
        return None
    main = parts.pop("")
    assert main
    return evolve(main, start=parts.get("start"), end=parts.get("end"))


def _goes_on(piece: Piece, section: Sequence[Piece], main: Sequence[Piece]) -> bool:
    """In "every day until Friday at 8" the hour is the repeat's; after "every hour", the end's."""
    slots = piece.slots.keys() & fields_dict(Said).keys()
    is_hourly = any(it.slots.get("every", DAY).seconds for it in main)
    return slots <= DATE_SLOTS or (slots <= DATE_SLOTS | TIME_SLOTS and (is_hourly or not section))


def _merged(pieces: Sequence[Piece]) -> Said | None:
    slots: dict[str, Any] = {}
    for piece in pieces:
        if any(slots.get(name, it) != it for name, it in piece.slots.items() if name in _SLOTS):
            return None
        slots |= piece.slots
    said = Said(**{name: it for name, it in slots.items() if name in _SLOTS}, pieces=tuple(pieces))
    if not pieces or (slots.get("needs_last") and said.day != LAST):
        return None
    if said.clocks and not _is_a_clock(said):
        return None
    if slots.get("is_iso"):  # "2030-01-31 10:00"
        clocks = (
            evolve(it, is_exact=len(it.hour) == 2 and not (it.is_bare or it.half))
            if not it.is_exact
            else it
            for it in said.clocks
        )
        said = evolve(said, clocks=tuple(clocks))
    return said


def _is_a_clock(said: Said) -> bool:
    """A number with no "at" is an hour only beside a part of the day, or after a day's name."""
    piece, clock = said.piece("clocks"), said.clocks[0]
    if not piece.slots.get("is_weak") or clock.half or said.part:
        return True
    if not (clock.is_bare or clock.is_terse):
        return True
    names_a_day = said.offset is not None or said.weekdays or said.every == DAY
    is_placed = piece is not said.pieces[0] or said.offset is not None
    return bool(names_a_day and is_placed and not (clock.is_terse or said.day))


_SLOTS = fields_dict(Said).keys() - {"pieces"}


@frozen
class _Term:
    """What a row can name: a pattern with no groups, and how to read what it matched."""

    pattern: str
    read: Callable[[str], Any]

    def matches(self, text: str) -> bool:
        return bool(re.fullmatch(self.pattern, text))

    @classmethod
    def of_words(cls, table: Mapping[str, Any], suffix: str = "") -> Self:
        return cls(f"{_any(table)}{suffix}", lambda text: table[text.rstrip(".")])

    @classmethod
    def of_rows(cls, rules: Sequence["_Rule"], build: Callable[[str, dict[str, Any]], Any]) -> Self:
        def read(text: str) -> Any:
            piece = next(filter(None, (rule.piece(text, 0, len(text)) for rule in rules)))
            return build(text, dict(piece.slots))

        return cls("|".join(re.sub(r"\(\?P<\w+>", "(?:", it.source) for it in rules), read)

    def listed(self, joint: str, most: int, build: Callable[[list[Any]], Any] = tuple) -> "_Term":
        """One or more of it."""
        whole = f"(?:{self.pattern})(?:(?:{joint})(?:{self.pattern})){{0,{most - 1}}}"

        def items(text: str) -> list[Any] | None:
            if self.matches(text):
                return [self.read(text)]
            for end in range(len(text) - 1, 0, -1):
                gap = self.matches(text[:end]) and re.match(joint, text[end:])
                if gap and (rest := items(text[end + gap.end() :])):
                    return [self.read(text[:end]), *rest]
            return None

        return _Term(whole, lambda text: (found := items(text)) and build(found))


class _Rule:
    """A row, with its terms filled in."""

    def __init__(self, row: Row, terms: Mapping[str, _Term]) -> None:
        self._row, self._terms = row, terms
        self._groups: dict[str, tuple[str, _Term]] = {}
        self.source = _TERM.sub(self._group, re.sub(r"\((?!\?)", "(?:", row.pattern))

    def _group(self, found: re.Match[str]) -> str:
        name, term = f"g{len(self._groups)}", self._terms[found[2]]
        self._groups[name] = found[1] or found[2], term
        return f"(?P<{name}>{term.pattern})"

    @functools.cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def piece(self, text: str, start: int, end: int) -> Piece | None:
        if not (found := self.regex.fullmatch(text, start, end)):
            return None
        slots, places = dict(self._row.slots), {}
        if words := slots.pop("clock_words", None):
            slots["clocks"] = self._terms["clocks"].read(words)
        for name, (slot, term) in self._groups.items():
            if found[name] is not None:
                slots[slot], places[slot] = term.read(found[name]), found.span(name)
        if None in slots.values() or not _settle(slots):
            return None
        return Piece(start, end, slots, places)


@frozen
class _Days:
    numbers: tuple[int, ...]
    is_plural: bool
    is_short: bool


def _settle(slots: dict[str, Any]) -> bool:
    """Turn what a row's terms gave into slots of `Said`. False if they contradict."""
    if isinstance(days := slots.get("weekdays"), _Days):
        slots |= {"weekdays": days.numbers, "is_short": days.is_short}
        if last := slots.pop("to", None):
            count = (last.numbers[0] - days.numbers[0]) % 7 + 1
            slots["weekdays"] = tuple((days.numbers[0] + n) % 7 for n in range(count))
        if last or days.is_plural or len(days.numbers) > 2:
            slots["recurs"] = True
    if isinstance(days := slots.get("excepted"), _Days):
        slots["excepted"] = days.numbers
    if "pair" in slots:
        slots["pair"], year = slots["pair"][:2], slots["pair"][2:]
        slots |= {"year": year[0] if year[0] > 99 else 2000 + year[0]} if year else {}
    for slot in ("day", "month"):
        if isinstance(slots.get(slot), str):
            slots[slot] = int(slots[slot])
    if "skips" in slots:
        slots["every"] = _scaled(slots["every"], slots.pop("skips"))
    if (echo := slots.pop("echo", None)) is not None:  # "de 2 em 2 horas", "de hora em hora"
        every = slots["every"]
        sizes = (every.months, every.days, every.days / 7, every.seconds / 60, every.seconds / 3600)
        return bool(echo == every or (echo and echo in sizes))
    return True


def _scaled(unit: Span, by: float) -> Span:
    return Span(unit.months * by, unit.days * by, unit.seconds * by)


def _amount(_: str, slots: dict[str, Any]) -> Span:
    count = slots.get("amount", 1) + slots.get("more", 0) + slots.get("minutes", 0) / 60
    return _scaled(slots["unit"], count)


def _sum(spans: list[Span]) -> Span:
    months, days = sum(it.months for it in spans), sum(it.days for it in spans)
    return Span(months, days, round(sum(it.seconds for it in spans), 3))


def _any(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


@frozen
class _Grammar:
    terms: Mapping[str, _Term]
    pieces: Sequence[_Rule]


@functools.cache  # building it takes long enough to show in the service's start-up
def _grammar(language: Language) -> _Grammar:
    terms = _number_terms(language) | _name_terms(language)
    joint = f"{language.list_joint}|, ?"

    def clock(text: str, slots: dict[str, Any]) -> Clock:
        hour = slots.pop("hour")
        is_bare = terms["hour"].matches(text) or terms["loose"].matches(text)
        written = hour if hour.isdigit() else str(terms["number"].read(hour))
        return Clock(hour=written, is_in_words=not hour.isdigit(), is_bare=is_bare, **slots)

    amount = _Term.of_rows([_Rule(row, terms) for row in language.amounts], _amount)
    terms["span"] = amount.listed(f"{joint}| ?", 3, _sum)
    terms["clock"] = _Term.of_rows([_Rule(row, terms) for row in language.clocks], clock)
    terms["clocks"] = terms["clock"].listed(joint, 4)
    terms["weekdays"] = terms["day_name"].listed(
        f"{joint}|/| ",
        7,
        lambda days: _Days(
            tuple(dict.fromkeys(it.numbers[0] for it in days)),
            is_plural=any(it.is_plural for it in days),
            is_short=days[0].is_short,
        ),
    )
    return _Grammar(terms, [_Rule(row, terms) for row in language.pieces])


def _number_terms(language: Language) -> dict[str, _Term]:
    numbers, ordinals = language.numbers, language.ordinals
    tens = _any(word for word, n in numbers.items() if n >= 20) + language.tens_joint

    def words(table: Mapping[str, int], among: range) -> str:
        ones = _any(word for word, n in table.items() if 0 < n < 10)
        return f"{tens}{ones}|{_any(word for word, n in table.items() if n in among)}"

    def value(text: str) -> int:
        if figures := re.match(r"\d+", text):
            return int(figures[0])
        return sum(numbers.get(it) or ordinals.get(it, 0) for it in re.findall(r"\w+", text))

    def amount(text: str) -> float:
        return float(text.replace(",", ".")) if text[0].isdigit() else value(text)

    spelt, figures = words(numbers, range(100)), r"[01]?\d|2[0-3]"
    ordinal = rf"\d\d?(?:{language.ordinal_mark})|{words(ordinals, range(32))}"
    fives = _any(word for word, n in numbers.items() if n in (5, 10, 15, 20))
    nth = _any(word for word, n in ordinals.items() if n < 5)
    return {
        "number": _Term(rf"\d{{1,4}}|{spelt}", value),
        "amount": _Term(rf"\d{{1,7}}(?:[.,]\d\d?)?|{spelt}", amount),
        "figures": _Term(r"\d\d?", str),
        "hour": _Term(f"{figures}|{words(numbers, range(24))}", str),
        "loose": _Term(r"\d+[ -]\d+|\d+ \w+ \d+", str),
        "mm": _Term(r"[0-5]\d", int),
        "minutes": _Term(rf"[0-5]\d|{words(numbers, range(5, 60))}", value),
        "fives": _Term(f"5|[12][05]|{fives}(?:{language.tens_joint}{fives})?", value),
        "round_minutes": _Term(f"5|[1-5][05]|{fives}", lambda text: _scaled(MINUTE, value(text))),
        "half": _Term("[ap]", str),
        "ordinal": _Term(ordinal, value),
        "day": _Term(rf"{ordinal}|\d\d?|{words(numbers, range(32))}", value),
        "nth": _Term(f"[1-4](?:{language.ordinal_mark})|{nth}", value),
        "year": _Term(r"(?:19|2[01])\d\d", int),
        "pair": _Term(
            r"\d\d?/\d\d?(?:/\d\d(?:\d\d)?)?|\d\d?[-.]\d\d?[-.]\d{4}",
            lambda text: tuple(map(int, re.findall(r"\d+", text))),
        ),
    }


def _name_terms(language: Language) -> dict[str, _Term]:
    full, short = language.weekdays, language.short_weekdays
    mark = f"(?:{language.weekday_mark})?" if language.weekday_mark else ""

    def day_name(text: str) -> _Days:
        word = re.split(r"\W", text)[0]
        if word in short:
            return _Days((short[word],), is_plural=False, is_short=True)
        return _Days((full[word.removesuffix("s")],), is_plural=word not in full, is_short=False)

    return {
        "unit": _Term.of_words(language.units),
        "part": _Term.of_words(language.parts),
        "month": _Term.of_words(language.months, r"\.?"),
        "day_name": _Term(rf"{_any(full)}s?{mark}|{_any(short)}\.?", day_name),
    }
