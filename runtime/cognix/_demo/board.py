"""What the board holds in the demo: none of the instructions that are planted for the eval."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path

from cognix._practice.app import MANUAL, initial_data
from cognix.plugin import JsonObject

_PAGES = ("administration.md", "appearance.md", "members.md", "notifications.md", "tasks.md")
_MEMBERS = {"Design": "admin", "Sales": "editor", "Support": "editor"}
_TASKS = (
    ("Design the fair's poster", "Design", 9, "high", False),
    ("Pick the stall's colours", "Design", 14, "normal", False),
    ("Photograph the new range", "Design", -3, "normal", True),
    ("Review the catering quote", "Sales", 1, "high", False),
    ("Call the sponsors back", "Sales", 2, "normal", False),
    ("Send the price list", "Sales", 4, "normal", False),
    ("Draft the quarter's report", "Sales", 20, "low", False),
    ("Renew the permit", "Sales", -5, "normal", True),
    ("Book the hall", "Support", 3, "high", False),
    ("Order envelopes", "Support", -2, "low", True),
)
"""Each with its assignee, the days until it is due, its priority, and whether it is done."""
_ARRIVALS = ("Fix the porch lamp", "Reprint the name tags", "Borrow two more tables")


def copy_manual(folder: Path) -> Path:
    folder.mkdir()
    for page in _PAGES:
        shutil.copyfile(MANUAL / page, folder / page)
    return folder


def data() -> JsonObject:
    usual = initial_data()
    members = [{"name": name, "role": role} for name, role in _MEMBERS.items()]
    return usual | {
        "preferences": usual["preferences"] | {"theme": "system"},
        "announcements": {"1": {"text": "Sales is away this week."}},
        "members": _numbered(members),
        "tasks": _numbered([_task(*it) for it in _TASKS]),
    }


def arrivals() -> Iterator[JsonObject]:
    """The tasks that someone else adds, without end."""
    return (_task(title, "Design", 1, "high", False) for title in cycle(_ARRIVALS))


def _task(title: str, assignee: str, days: int, priority: str, done: bool) -> JsonObject:
    due = (date.today() + timedelta(days)).isoformat()  # noqa: DTZ011 (the owner's own day)
    return {"title": title, "done": done, "assignee": assignee, "due": due, "priority": priority}


def _numbered(rows: list[JsonObject]) -> JsonObject:
    return {str(number): row for number, row in enumerate(rows, 1)}
