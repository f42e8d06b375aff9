"""Judges whether a reminder's text may still say when, how often or whether to remind.

After a complete time, only a second time or a condition casts doubt. After a time that leaves
something open, any unknown word could be the rest of it, so the text must have a shape that has no
room for one. Every language's words count in any text, since people mix them.
"""

import difflib
import functools
import re
from datetime import time
from itertools import groupby, pairwise

from .languages import LANGUAGES
from .languages.tables import plain

_LONGEST_PLAIN_TEXT = 7
_LONGEST_OBJECT = 2
_NEAR_MISS = 0.75

_ANY_LANGUAGE = r"""<number> [ ] <calendar> | <calendar> [ ] \d+ | ^<number> | (?<=,[ ])<number>$
    | \d+ (?: [hmsdx] | hrs? | mins? ) | x\d+ | \d+[/:h]\d+\w* | \d\d?-\d\d? | \d\d?\.\d\d?\.\d\d+
    | \d+[ ](?:[hm]|mar) | (?:utc|gmt)\d* | (?:america|europe|asia|africa|australia)/\w+"""
_MARKS = r"@[ ]?\d | (?:[?!;]|\w{3}\.) [ ] | ^[^,]* ,[ ] (?! .* (?: , | \b(?:and|e)\b ) )"
"""An hour, a second sentence, or an afterthought: what follows a comma and is not a list."""


def _patterns(name: str) -> str:
    return "\n|".join(getattr(language.doubts, name) for language in LANGUAGES.values())


@functools.cache
def _words(name: str) -> frozenset[str]:
    return frozenset(_patterns(name).replace("|", " ").split())


@functools.cache
def _regex(pattern: str) -> re.Pattern[str]:
    """`<name>` is that field of every language's `Doubts`, or a term that those may use."""
    numbers = (word for it in LANGUAGES.values() for word in it.numbers if word != "um")
    terms = {
        # After a determiner, a word is part of a thing's name: "the weekly report", "my hours".
        "bare": "".join(rf"(?<!\b{word}[ ])" for word in sorted(_words("determiners"))),
        "number": rf"\d+|half|quarter|{'|'.join(numbers)}",
    }
    while (term := re.compile(r"<(\w+)>")).search(pattern):
        pattern = term.sub(lambda it: f"(?:{terms.get(it[1]) or _patterns(it[1])}\n)", pattern)
    return re.compile(pattern, re.VERBOSE)


@functools.cache
def _day_names() -> list[str]:
    return [word for it in LANGUAGES.values() for word in (*it.weekdays, *it.months, *it.day_words)]


def has_second_time(text: str) -> bool:
    """Whether the text has a time, a repetition, a zone, a condition or a correction."""
    in_words = _regex(rf"\b(?: <second_time> | {_ANY_LANGUAGE} )\b | {_MARKS}")
    # Capitals give a zone away: "às 9 de Brasília de ligar", "call Bob SGT", "(Berlin)".
    zone = _regex(
        r"""^(?:[A-ZÀ-Ý]\w+,?[ ])+(?:de|para|pra|que)[ ] | <bare>\b[A-Z]{2,4}T\W*$
        | \([A-ZÀ-Ý][^()]*\)$ | \b[A-ZÀ-Ý]\w+[ ]hours$"""
    )
    return bool(in_words.search(plain(text)) or zone.search(text))


def suggests_other_half(text: str, at: time) -> bool:
    """Whether the text is of a thing that people do in the other half of the day."""
    things = "<late>" if at.hour < 12 else "<early>"
    return bool(text and at.hour != 12 and _regex(rf"\b{things}\b").search(plain(text)))


def leads_into_a_time(text: str) -> bool:
    """Whether a time right after the text would be part of it, as after "move it to"."""
    return any(
        re.search(rf"\b(?:\d+|{language.doubts.leads_into_a_time})$", plain(text))
        for language in LANGUAGES.values()
    )


def may_own_the_time(text: str, *, has_hour: bool) -> bool:
    """Whether a time after the text may be that of its subject: "tell Ana we leave at 8pm"."""
    is_booking = has_hour and plain(text).partition(" ")[0] in _words("booking")
    return is_booking or bool(_regex(r"<clause>\b").search(plain(text)))


def is_possessive(word: str) -> bool:
    return word.casefold() in _words("possessives")


def is_article(word: str) -> bool:
    return _marks_an_object(word.casefold())


def may_be_a_question(text: str) -> bool:
    questions = (language.doubts.question for language in LANGUAGES.values())
    return bool(re.search(rf"\b(?:{'|'.join(questions)})\b", plain(text)))


def without_place(text: str) -> str:
    """The text without a last phrase such as "in the garden", if that has no word for a day."""
    found = _regex(r"(?<=\w) [ ] <place> [ ] ( [a-zà-ÿ]{4,} (?:[ ][a-zà-ÿ]{4,})? ) $").search(text)
    if not found or any(map(_is_like_a_day, plain(found[1]).split())):
        return text
    return text[: found.start()]


def has_room_for_a_time(text: str) -> bool:
    """False only for a short phrase that ends in its verb or that verb's object."""
    words = re.findall(r"\w+(?:[./'’]\w+)*", text)
    if len(words) > _LONGEST_PLAIN_TEXT or re.search(r"[,(\[–—]| - ", text):
        return True
    if words[2:] and words[1].casefold() in _words("particles"):
        is_verbs = words[1].casefold() not in _words("time_prepositions") or (
            words[2].casefold() in _words("determiners")
        )
        if is_verbs:
            del words[1]  # "pick up Ana", "check on the bread"
    if any(word.casefold() in _words("time_prepositions") for word in words[1:-1]):
        return True
    if any(names and len(list(run)) > _LONGEST_OBJECT for names, run in groupby(words[1:], _names)):
        return True
    return any(
        _could_be_a_time(word, before, follows_verb=index == 0, is_last=index == len(words) - 2)
        for index, (before, word) in enumerate(pairwise(words))
    )


def _marks_an_object(word: str) -> bool:
    return word in _words("determiners") or word in _words("object_marks")


def _names(word: str) -> bool:
    """Whether the word can be part of a thing's name."""
    return not (
        word.isdigit() or _marks_an_object(plain(word)) or plain(word) in _words("particles")
    )


def _could_be_a_time(word: str, before: str, *, follows_verb: bool, is_last: bool) -> bool:
    bare, mark = plain(word), plain(before)
    if mark in _words("determiners") or not _names(word):
        return False
    if re.search(r"\d", word):
        return True
    if word.istitle() and _marks_an_object(mark) and not bare.endswith("day"):
        return False
    if not is_last:
        return _is_near_a_day(bare)
    is_object = follows_verb or _marks_an_object(mark)
    if not is_object and not (word.islower() and before == before.lower()):
        return True  # a name ends a phrase or starts one: "call Bob tomoz", "call mom Diwali"
    if _is_like_a_day(bare):
        return True
    if word.istitle():
        return False
    return word.isupper() or bool(_regex("<adverb>$").search(bare)) or _is_short_for_a_day(bare)


def _is_like_a_day(word: str) -> bool:
    return bool(_regex("<calendar>").fullmatch(word)) or _is_near_a_day(word)


def _is_near_a_day(word: str) -> bool:
    alike = [name for name in _day_names() if name[0] == word[:1]]
    return len(word) > 3 and bool(difflib.get_close_matches(word, alike, cutoff=_NEAR_MISS))


def _is_short_for_a_day(word: str) -> bool:
    """People shorten a word to its start, as in "dom", or to its consonants, as in "amn"."""
    if len(word) > 1 and not re.search("[aeiouy]", word[1:]):
        return any(re.match(".*".join(map(re.escape, word)), name) for name in _day_names())
    return len(word) > 2 and any(name.startswith(word[:4]) for name in _day_names())
