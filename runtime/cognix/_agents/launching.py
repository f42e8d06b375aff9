"""Starts an agent's CLI in its folder or on its copy, with the rules that hold there."""

from collections.abc import Callable, Iterable
from pathlib import Path

import trio
from attrs import evolve, frozen

from cognix._brains.configured import ConfiguredBrain
from cognix._hosts.sandbox import Sandbox
from cognix.plugin import BrainError, Job, Launch, Reading

from .copies import Copy
from .journal import Journal
from .reads import ReadRules
from .repositories import Repository
from .versions import Versions
from .workplace import InPlace, OnCopy


@frozen
class Prepared:
    launch: Launch
    cwd: Path
    workplace: InPlace
    box: Sandbox | None


async def prepare(
    cli: ConfiguredBrain,
    job: Job,
    box: Sandbox | None,
    copy: Copy | None,
    journal: Journal,
    versions: Versions,
) -> Prepared:
    """Where the sandbox can, the copy takes the folder's place, so that the project's own paths
    lead into it. Elsewhere the agent works where the copy lies."""
    assert cli.declared.agent
    launch = await cli.run_plugin(Launch, cli.declared.agent, job)
    reads = ReadRules(job.cwd, cli.env, launch.guards)
    workplace, home = InPlace(reads, journal), Path(cli.env.get("HOME", job.cwd))
    if copy:
        guards, guarded = _moved(launch.guards, copy), launch.settings
        if box and box.mounts:
            box = evolve(box, copies={copy.folder: copy.root})
        else:
            job, at_home = evolve(job, cwd=copy.root), launch
            launch = await cli.run_plugin(Launch, cli.declared.agent, job)
            hidden = [*launch.hidden, *at_home.hidden]
            read_only = [*launch.read_only, *at_home.read_only]
            launch = evolve(launch, hidden=hidden, read_only=read_only)
            guarded = (*guarded, ".gitignore")  # it decides what the instructions may import
            box = box and _around(box.narrowed(hidden, read_only, home), copy)
        if box:
            box = box.narrowed([], await trio.to_thread.run_sync(_owners_git, copy.folder), home)
        await trio.to_thread.run_sync(copy.settle_at, job.cwd)
        workplace = OnCopy(
            reads=reads,
            journal=journal,
            copy=copy,
            seen_at=job.cwd,
            copy_reads=ReadRules(copy.root, cli.env, guards),
            guarded=guarded,
            versions=versions,
        )
    if not box:
        if denied := next(filter(Path.exists, [*launch.hidden, *launch.read_only]), None):
            raise BrainError(f"Your rules guard {denied}, and there is no sandbox to do that.")
        return Prepared(launch, job.cwd, workplace, None)
    box = box.narrowed(launch.hidden, launch.read_only, home)
    argv = box.wrap(launch.argv, [job.cwd, job.scratch, job.keep, home])
    return Prepared(evolve(launch, argv=argv), job.cwd, workplace, box)


def _moved(guards: Callable[[Reading], bool], copy: Copy) -> Callable[[Reading], bool]:
    """The rules on the owner's files, for the same files in the copy."""

    def guarded(reading: Reading) -> bool:
        path = Path(reading.path)
        if path.is_relative_to(copy.root):
            path = copy.folder / path.relative_to(copy.root)
        return guards(evolve(reading, path=str(path)))

    return guarded


def _owners_git(folder: Path) -> list[Path]:
    return found.outside(folder) if (found := Repository.around(folder)) else []


def _around(box: Sandbox, copy: Copy) -> Sandbox:
    """For a copy at its own path. The rules on the owner's files hold for the copy's too."""
    hidden = [*box.hidden, *_in_copy(box.hidden, copy)]
    read_only = [*box.read_only, *_in_copy(box.read_only, copy), copy.folder]
    return evolve(box, hidden=hidden, read_only=read_only)


def _in_copy(paths: Iterable[Path], copy: Copy) -> list[Path]:
    return [copy.root / it.relative_to(copy.folder) for it in paths if copy.folder in it.parents]
