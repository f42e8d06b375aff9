"""Docs that Cognix keeps a copy of in its home: a site's pages, or a host's own descriptions.

A copy is a folder. Each page is a file that holds its outline and is named by its digest;
`pages.json` names them, and `state.json` says how the last refresh went. Every file is replaced in
one step, so a reader needs no lock.
"""

import contextlib
import fcntl
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import attrs

from cognix._home.folders import digest, write_private

from .outline import Outline, Section
from .text import Unusable, unreadable

REFRESH_SECONDS = 24 * 3600

_FIRST_RETRY_SECONDS = 60
_LAST_RETRY_SECONDS = 3600


class Busy(Exception):
    """Another process is refreshing the copy."""


@attrs.frozen(kw_only=True)
class State:
    started: float = 0
    """When the latest refresh began. One that is cut short goes on under the same time."""
    finished: float = 0
    """When a refresh last came to its end."""
    retry_at: float = 0
    rests_until: float = 0
    """Before this, not even a command tries again."""
    failures: int = 0
    """How many tries in a row have failed."""
    problem: str | None = None
    done: int = 0
    known: int = 0
    """The addresses that the refresh has dealt with, and those that it knows of."""
    skipped: list[str] = attrs.Factory(list)
    made_from: str = ""
    """A stamp of the files that the last try read."""

    @property
    def is_unfinished(self) -> bool:
        return self.started > self.finished

    @property
    def is_complete(self) -> bool:
        return bool(self.finished) and not self.is_unfinished

    def is_due(self, now: float, made_from: str = "") -> bool:
        if made_from != self.made_from:
            return True
        if self.problem:
            return not 0 < self.retry_at - now <= REFRESH_SECONDS
        return self.is_unfinished or not 0 <= now - self.finished < REFRESH_SECONDS

    def failing(self, now: float, problem: str, rest: float = 0) -> Self:
        """`rest` is the least time to let pass before the next try."""
        pause = min(_FIRST_RETRY_SECONDS << min(self.failures, 10), _LAST_RETRY_SECONDS)
        rest = min(rest, REFRESH_SECONDS)
        return attrs.evolve(
            self,
            retry_at=now + max(pause, rest),
            rests_until=now + rest,
            failures=self.failures + 1,
            problem=problem,
        )

    def ending(self, now: float) -> Self:
        return attrs.evolve(self, finished=max(now, self.started), failures=0, problem=None)


@attrs.frozen
class Copy:
    folder: Path

    def state(self) -> State:
        saved = self.read("state")
        return State(**{key: saved[key] for key in attrs.fields_dict(State) if key in saved})

    def files(self) -> dict[str, Path]:
        """By page name."""
        return {name: self.file(it) for name, it in self.read("pages").items()}

    def file(self, digest: str) -> Path:
        return self.folder / f"pages/{digest}.json"

    def read(self, name: str) -> dict[str, Any]:
        """A missing or damaged file is empty, and the next refresh writes it again."""
        try:
            value = json.loads((self.folder / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return {}
        return value if isinstance(value, dict) else {}

    def write(self, name: str, value: Mapping[str, object]) -> None:
        (self.folder / "pages").mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(self.folder / f"{name}.json", json.dumps(value))

    def save_state(self, state: State) -> None:
        self.write("state", attrs.asdict(state))

    def add(self, outline: Outline) -> str:
        """Store a page, and return its digest. It is seen once `pages.json` names it."""
        value = attrs.asdict(outline)
        name = digest(json.dumps(value))
        self.write(f"pages/{name}", value)
        return name

    def keep_only(self, digests: Collection[str]) -> None:
        for file in (self.folder / "pages").iterdir():
            if file.stem not in digests:
                file.unlink()

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """For the one process that refreshes it. Raises `Busy`."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.folder / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Busy from None
            yield


def read_outline(file: Path) -> Outline:
    try:
        saved = json.loads(file.read_bytes())
        return Outline(**saved | {"sections": [Section(**it) for it in saved["sections"]]})
    except OSError as error:
        raise Unusable(unreadable(error)) from error
    except (ValueError, TypeError, KeyError):
        raise Unusable("its copy is damaged") from None
