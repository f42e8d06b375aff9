"""Runs the probe, and keeps its verdict for as long as nothing that it rests on changes."""

import contextlib
import hashlib
import importlib
import inspect
import json
from collections.abc import Callable
from pathlib import Path

import trio
from attrs import frozen
from cattrs import BaseValidationError

import cognix
from cognix._brains.configured import ConfiguredBrain
from cognix._home.folders import Home, stamp, write_private
from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix.plugin import BrainError

from .verdict import Observed, Verdict, judge


@frozen
class Proof:
    fingerprint: str
    version: str | None
    verdict: Verdict


class Proofs:
    """One small file for each brain, shared by the service and `cognix brains`."""

    def __init__(self, home: Home) -> None:
        self._folder = home.proofs_dir
        self._probed: set[str] = set()

    def current(self, brain: ConfiguredBrain, version: str | None) -> Verdict | None:
        kept = self._read(brain)
        return kept.verdict if kept and kept.fingerprint == _fingerprint(brain, version) else None

    async def require(self, brain: ConfiguredBrain, progress: Callable[[str], None]) -> None:
        """Return only if this very CLI is proved, probing it first if it is new."""
        version = await brain.version()
        verdict = self.current(brain, version)
        # A CLI with no version could have changed unseen, and a doubt may have been a hiccup.
        unseen = version is None and brain.name not in self._probed
        if not verdict or unseen or verdict.result == "inconclusive":
            verdict = await self.probe(brain, version, progress)
        if verdict.result != "proved":
            raise BrainError(explain_verdict(brain, version, verdict))

    async def probe(
        self, brain: ConfiguredBrain, version: str | None, progress: Callable[[str], None]
    ) -> Verdict:
        fingerprint = _fingerprint(brain, version)
        verdict = await _probe(brain, progress)
        self._probed.add(brain.name)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        proof = Proof(fingerprint, version, verdict)
        write_private(self._path(brain), dumps(records.unstructure(proof)))
        return verdict

    def _read(self, brain: ConfiguredBrain) -> Proof | None:
        try:
            return records.structure(json.loads(self._path(brain).read_bytes()), Proof)
        except (OSError, ValueError, BaseValidationError):
            return None

    def _path(self, brain: ConfiguredBrain) -> Path:
        return self._folder / f"{brain.name}.json"


def explain_verdict(brain: ConfiguredBrain, version: str | None, verdict: Verdict) -> str:
    """Why a brain that is not proved was not started, and what the owner can do."""
    state = "does not hold" if verdict.result == "open" else "could not be proved"
    findings = "; ".join(finding.rstrip(".") for finding in verdict.findings)
    return (
        f"Its lock {state}{f' on version {version}' if version else ''}, so it was not started: "
        f"{findings}. To go on, upgrade Cognix, go back to an earlier version of the CLI, choose "
        "another brain (`cognix brains`), or accept the risk with `allow_unproven = true` under "
        f"[brains.{brain.name}] in config.toml."
    )


async def _probe(brain: ConfiguredBrain, progress: Callable[[str], None]) -> Verdict:
    if not (probe := brain.declared.probe):
        return Verdict("inconclusive", ("Cognix cannot point this CLI at a scripted model",))
    progress("starting it")
    await trio.to_thread.run_sync(importlib.import_module, "cognix._brains.probe.trial")
    from .trial import Trial

    seen: dict[bool, Observed] = {}

    async def observe(locked: bool) -> None:
        which = "locked" if locked else "control"
        trial = Trial(brain, probe, locked=locked)
        seen[locked] = await trial.run(lambda doing: progress(f"{which}: {doing}"))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(observe, True)
        nursery.start_soon(observe, False)
    return judge(brain.declared.lock, seen[True], seen[False])


def _fingerprint(brain: ConfiguredBrain, version: str | None) -> str:
    """The binary, its arguments, its configuration, and the code that locks and probes it."""
    command = brain.declared.command
    programs = [Path(word) for word in (brain.executable() or "", *command[1:])]
    files = [str(path.resolve()) for path in programs if path.is_absolute() and _is_file(path)]
    files += [*_code_of(brain.declared.launch), *_code_of(judge)]
    facts = [cognix.__version__, version, command, brain.own_env, files, stamp(files)]
    return hashlib.sha256(dumps(facts).encode()).hexdigest()


def _is_file(path: Path) -> bool:
    with contextlib.suppress(OSError):  # an argument can be too long for a path
        return path.is_file()
    return False


def _code_of(function: Callable[..., object]) -> list[str]:
    """The files of its module's package; of the module alone, if that stands by itself."""
    module = inspect.getmodule(function)
    if not (module and getattr(module, "__file__", None)):
        return []
    file = Path(inspect.getfile(module))
    beside = file.parent.iterdir() if module.__package__ else [file]
    return sorted(str(path) for path in beside if path.is_file())
