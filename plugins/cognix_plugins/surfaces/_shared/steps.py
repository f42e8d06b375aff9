"""A plan's steps by number. People count from 1, and the API from 0."""

import re
from collections.abc import Iterable
from itertools import groupby

_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?", re.ASCII)


def positions(typed: str, total: int) -> set[int]:
    """Read "3, 5-7". Raises `ValueError`, with words for the owner."""
    found = set[int]()
    joined = re.sub(r" ?[-–] ?", "-", " ".join(typed.split()))
    for part in joined.replace(",", " ").split() or [""]:
        if not (match := _RANGE.fullmatch(part)):
            raise ValueError("Name steps by their numbers, as in 3,5-7.")
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= total:
            raise ValueError(f"There is no step {part}. The steps are 1 to {total}.")
        found.update(range(first - 1, last))
    return found


def numbers(chosen: Iterable[int]) -> str:
    """Write positions as `positions` reads them."""
    pairs = groupby(enumerate(sorted(chosen)), lambda pair: pair[1] - pair[0])
    runs = [[position + 1 for _, position in run] for _, run in pairs]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
