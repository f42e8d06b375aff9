"""Where one run works, and which of its requests take a card there."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar

import trio
from attrs import Factory, asdict, define, evolve

from cognix._mail.gate import FileChange, Running, excess
from cognix.plugin import Permission, Reading, is_private

from . import writes
from .copies import Copy
from .file_diffs import with_diffs
from .journal import Journal
from .reads import ReadRules
from .versions import Versions

T = TypeVar("T")

_WRITE_SECONDS = 2.0
_MOVED = "The copy changed after the card was drawn. Ask again."


@define
class InPlace:
    """In the owner's folder. Each write takes a card, and is noted for Undo."""

    _reads: ReadRules
    _journal: Journal
    _one_at_a_time: trio.CapacityLimiter = Factory(lambda: trio.CapacityLimiter(1))

    async def card_for(self, request: Permission, *, is_listed: bool) -> Permission | None:
        """The request as its card must show it, or None if it needs none."""
        if _paths(request):
            return await _reading(writes.checked, request, self._reads.folder, self._reads.env)
        if request.reads:
            if not await _reading(self._reads.takes_a_card, request.reads):
                return None
            return evolve(request, reads=self._reads.followed(request.reads))
        return None if is_listed else request

    async def skipped(self, search: Reading) -> list[str]:
        return await _reading(self._reads.skipped, search)

    async def begin(self, request: Permission, card: Permission | None) -> None:
        """Just before the agent hears that it may. Raises `OSError` if that cannot be noted."""
        if paths := [self._reads.folder / it for it in _paths(request)]:
            await self._noting(self._journal.before_write, request.id, paths)
        elif not request.reads:
            await self._noting(self._journal.before_command)

    async def end(self, request: Permission) -> None:
        """It was carried out, or it will not be."""
        if _paths(request):
            await self._noting(self._journal.after_write, request.id)

    async def _noting(self, note: Callable[..., T], *arguments: object) -> T:
        return await trio.to_thread.run_sync(note, *arguments, limiter=self._one_at_a_time)


@define(kw_only=True)
class OnCopy(InPlace):
    """On a copy. A write in it needs no card, so no command may run on one that nobody has seen."""

    _copy: Copy
    _seen_at: Path
    _copy_reads: ReadRules
    _guarded: Sequence[str]
    """Globs for the files from which Git or the CLI would take settings or code."""
    _versions: Versions
    _commands: set[str] = Factory(set)
    """The requests that may run code, from when they come until they end."""
    _free_writes: dict[str, trio.Event] = Factory(dict)

    async def card_for(self, request: Permission, *, is_listed: bool) -> Permission | None:
        if _paths(request):
            return await self._card_for_write(request)
        if not request.reads:
            return await self._card_for_command(request, is_listed=is_listed)
        followed = await _reading(self._follow, request.reads.path)
        reading = evolve(request.reads, path=str(followed))
        is_plain = len(await _reading(self._places, request.reads.path)) == 1
        asks = [await _reading(it.takes_a_card, there) for it, there in self._rules(reading)]
        return None if is_plain and not any(asks) else evolve(request, reads=reading)

    async def skipped(self, search: Reading) -> list[str]:
        search = evolve(search, path=str(await _reading(self._follow, search.path)))
        lists = [await _reading(it.skipped, there) for it, there in self._rules(search)]
        return sorted({name for names in lists for name in names})

    async def begin(self, request: Permission, card: Permission | None) -> None:
        if _paths(request):
            await self._noting(self._before_write, request)
        elif not request.reads:
            shown = card.unseen if isinstance(card, Running) else ()
            await self._noting(self._copy.before_command, shown)

    async def end(self, request: Permission) -> None:
        self._commands.discard(request.id)
        if request.id in self._free_writes:
            self._free_writes.pop(request.id).set()
        else:
            await super().end(request)

    async def _card_for_write(self, request: Permission) -> Permission | None:
        if not self._commands:  # one that waits or runs would find an edit that it did not show
            self._free_writes[request.id] = trio.Event()
            if await self._noting(lambda: all(map(self._is_free, _paths(request)))):
                return None
            self._free_writes.pop(request.id).set()
        located = await _reading(self._located, request)
        return await _reading(writes.checked, located, self._copy.root, self._reads.env)

    async def _card_for_command(self, request: Permission, *, is_listed: bool) -> Permission | None:
        self._commands.add(request.id)
        with trio.move_on_after(_WRITE_SECONDS):
            for written in [*self._free_writes.values()]:
                await written.wait()
        env, is_still = self._reads.env, not self._free_writes
        unseen = await self._noting(self._copy.unseen, env)
        if is_listed and is_still and not unseen:
            return None
        draw = partial(with_diffs, versions=self._versions, folder=self._copy.folder, env=env)
        if excess(unseen) or excess(shown := await _reading(draw, unseen)):
            # Or no command could run again, not even one to clear away what another has left.
            shown = await _reading(draw, self._copy.written(unseen))
        staleness = partial(self._noting, _staleness, self._copy, env, unseen)
        return Running(
            **asdict(request, recurse=False),
            unseen=shown,
            unshown=len(unseen) - len(shown),
            staleness=staleness,
        )

    def _follow(self, path: str) -> Path:
        return self._copy.follow(path, self._seen_at)

    def _places(self, path: str) -> set[Path]:
        """Some programs follow a link before a `..`, and some after."""
        return {self._follow(path), self._follow(os.path.normpath(self._seen_at / path))}

    def _name(self, place: Path) -> str | None:
        """Its path from the project, if it is in the copy."""
        return str(place.relative_to(self._seen_at)) if self._seen_at in place.parents else None

    def _reached(self, path: str) -> set[Path]:
        """With the link itself, which a deletion or a move takes."""
        named = self._seen_at / path
        return self._places(path) | {self._follow(str(named.parent)) / named.name}

    def _is_free(self, path: str) -> bool:
        """A path that a CLI might tidy or expand, as by trimming it or at a `~`, is not."""
        names = [self._name(it) for it in self._reached(path)]
        is_plain = path == path.strip() and not path.startswith(("~", "@")) and path.isprintable()
        return is_plain and all(name and not self._is_guarded(name) for name in names)

    def _is_guarded(self, name: str) -> bool:
        """A private file is too, since a move would bring it into view."""
        folded = PurePath(name.casefold())
        within = [folded, *folded.parents[:-1]]
        if folded.parts == ("head",):  # Git would take the folder for a repository, with its config
            return True
        if any(it.match(glob.casefold()) for it in within for glob in (".git", *self._guarded)):
            return True
        copy, env = self._copy, self._reads.env
        if (copy.root / name).is_dir():
            return True
        if name in copy.notes.edited and copy.notes.edited[name] is None:
            return False
        holders = [it for it in (copy.folder, copy.root) if os.path.lexists(it / name)]
        return any(is_private(it / name, it, env) for it in holders)

    def _located(self, request: Permission) -> Permission:
        """With the paths that its links lead to: from the copy, or else whole."""

        def locate(path: str) -> str:
            return self._name(place := self._follow(path)) or str(place)

        edits = tuple(evolve(it, path=locate(it.path)) for it in request.edits)
        return evolve(request, edits=edits, writes=tuple(map(locate, request.writes)))

    def _before_write(self, request: Permission) -> None:
        places = {it for path in _paths(request) for it in self._reached(path)}
        self._copy.before_write(filter(None, map(self._name, places)))
        if outside := [it for it in places if not self._name(it)]:
            self._journal.before_write(request.id, outside)

    def _rules(self, reading: Reading) -> list[tuple[ReadRules, Reading]]:
        """What is private in the owner's folder stays so, whatever the copy's `.gitignore` says."""
        if Path(reading.path) in self._copy.root.parents:
            return [(self._reads, reading), (self._copy_reads, reading)]
        if not Path(reading.path).is_relative_to(self._seen_at):
            return [(self._reads, reading)]
        name = Path(reading.path).relative_to(self._seen_at)
        theirs = [self._reads] if os.path.lexists(self._reads.folder / name) else []
        rules = [self._copy_reads, *theirs]
        return [(it, evolve(reading, path=str(it.folder / name))) for it in rules]


def _paths(request: Permission) -> list[str]:
    return [*(edit.path for edit in request.edits), *request.writes]


def _staleness(copy: Copy, env: Mapping[str, str], shown: Sequence[FileChange]) -> str | None:
    now, then = ({(it.path, it.new) for it in changes} for changes in (copy.unseen(env), shown))
    return None if now <= then else _MOVED


async def _reading(judge: Callable[..., T], *arguments: object) -> T:
    return await trio.to_thread.run_sync(judge, *arguments, abandon_on_cancel=True)
