"""How many everyday ways to say a time are understood, and is any understood wrongly?

    python contrib/benchmarks/reminder_phrases.py [FILE ...]

It reads the model-labelled files in questions/reminders/. Tune on tuning.tsv only; the others are
frozen. It is always 14:00 on Tuesday 15 January 2030, in America/Sao_Paulo.

A line has a phrase, its first firing and its second, with tabs between. The phrase is what goes in
a form's When, or a whole "remind me" message. A firing reads `2030-01-16 09:00`, or is only the
date if the phrase names no hour; `|` parts firings that are equally right. The second is `-` if
there is none. A fourth column may give how many there are in all. A first firing of `ask` says that
the phrase has two meanings, and `refuse` that it has none.
"""

import argparse
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from cognix._model.strict import Invalid
from cognix._store.watches import Schedule
from cognix._watchlist import schedule
from cognix._watchlist.reminder_phrases import language_of_request, understand_request
from cognix._watchlist.time_moments import AmbiguousTimeError
from cognix._watchlist.time_phrases import understand

QUESTIONS = Path(__file__).parent / "questions/reminders"
ZONE = ZoneInfo("America/Sao_Paulo")
NOW = datetime(2030, 1, 15, 14, tzinfo=ZONE).astimezone(UTC)
TARGET = 0.9
MOST_FIRINGS = 400


def firings(times: Schedule) -> Iterator[str]:
    at: datetime | None = schedule.first(times, NOW, ZONE)
    while at:
        yield f"{at.astimezone(ZONE):%Y-%m-%d %H:%M}"
        at = schedule.following(times, at, at, ZONE)


def judge(phrase: str, expected: Sequence[str]) -> tuple[str, str]:
    """`right`, `asked`, `refused` or `wrong`, and what came of the phrase."""
    try:
        if language_of_request(phrase):
            times = understand_request(phrase, NOW, ZONE).understood(NOW, ZONE).schedule
        else:
            times = understand(phrase, NOW, ZONE).schedule
        if times.at and times.at < NOW:
            raise Invalid("It has passed.")
        most = MOST_FIRINGS if expected[2:] else 2
        fired = list(itertools.islice(firings(times), min(times.times or most, most)))
    except Invalid as error:
        has_choices = isinstance(error, AmbiguousTimeError) or "`" in str(error)
        if expected[0] == "refuse" or (has_choices and expected[0] == "ask"):
            return "right", str(error)
        return "asked" if has_choices else "refused", str(error)
    got = [*[*fired, "-"][:2], str(len(fired))]
    is_right = all(
        any(option.strip() in (it, it[:10]) for option in wanted.split("|"))
        for it, wanted in zip(got, expected, strict=False)
    )
    return "right" if is_right else "wrong", ", ".join(got[: max(len(expected), 2)])


def cases(file: Path) -> Iterator[tuple[str, list[str]]]:
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            phrase, *expected = line.rstrip().split("\t")
            if not expected or (len(expected) < 2 and expected[0] not in ("ask", "refuse")):
                raise SystemExit(f"{file}: this line lacks a column: {line}")
            yield phrase, expected


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", type=Path, default=sorted(QUESTIONS.glob("*.tsv")))
    has_failed = False
    for file in parser.parse_args().files:
        counts = Counter[str]()
        for phrase, expected in cases(file):
            verdict, got = judge(phrase, expected)
            counts[verdict] += 1
            if verdict != "right":
                print(f"{verdict}: {phrase}\n  expected {', '.join(expected)}\n  got {got}")
        share = counts["right"] / counts.total()
        rest = ", ".join(f"{counts[it]} {it}" for it in ("asked", "refused", "wrong"))
        print(
            f"{file.name}: {counts['right']} of {counts.total()} understood ({share:.0%}), {rest}"
        )
        has_failed |= share < TARGET or bool(counts["wrong"])
    raise SystemExit(has_failed)


if __name__ == "__main__":
    main()
