"""Times as people say them, in any of the languages. What is not certain is not understood."""

from datetime import datetime, time, tzinfo

from attrs import frozen

from cognix._model.strict import Invalid
from cognix._store.watches import Schedule

from .languages import LANGUAGES, language_of
from .languages.tables import (
    Language,
)
from .time_grammar import read
from .time_repeats import Repeats

EXAMPLES = LANGUAGES["en"].says.examples


@frozen
class Understood:
    schedule: Schedule
    language: Language
    other_hour: time | None = None
    """The hour that was not taken, if the words did not say which half of the day."""


def understand(
    words: str, now: datetime, zone: tzinfo, text: str = "", language: Language | None = None
) -> Understood:
    """Raises `Invalid`, which is an `AmbiguousTimeError` if the words have two likely readings.

    The reminder's `text` can only cast doubt on an hour: it never chooses one.
    """
    if not (phrase := read(words, language)):
        says = (language or language_of(words)).says
        raise Invalid(says.not_understood.format(examples=says.examples))
    reader = Repeats(phrase, now, zone, text)
    try:
        times = reader.repeat() if phrase.said.repeats else Schedule(at=reader.single())
        return Understood(times, phrase.language, reader.other_hour)
    except Invalid:
        raise
    except (ValueError, OverflowError):
        raise Invalid(phrase.language.says.no_such_time) from None
