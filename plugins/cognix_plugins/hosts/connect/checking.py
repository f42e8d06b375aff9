"""What `cognix classes` does for an OpenAPI host."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio
from attrs import evolve

from cognix.plugin import ConfigError, HostConfig, Risk, host_config, hosts_cache

from ..openapi import editing
from ..openapi.classes import rules as classes
from ..openapi.drafting import draft, old_drafts
from ..openapi.loading import load_spec
from ..openapi.spec.operations import Spec
from ..openapi.tables import MAIN, option


def check(host: str, spec: str | None, classes_file: Path | None) -> tuple[bool, list[str]]:
    """Whether every operation has a class, and what to tell the owner."""
    loaded, path, config = _load(host, spec, classes_file)
    data = classes.read_file(path, option("--name", config))
    known = old_drafts.classify(loaded, data, path, option("--host", config))
    missing = [it for it in loaded.operations if it not in known.rules]
    total = len(loaded.operations)
    if missing:
        verdict = [
            f"{len(missing)} of {total} operations have no class. Review these, and add them:",
            *map(str, guess_the_rest(loaded, known)),
        ]
    else:
        counts = Counter(rule.risk for rule in known.rules.values())
        tally = ", ".join(f"{counts[risk]} of class {risk}" for risk in Risk)
        verdict = [f"{total} operations have a class: {tally}."]
    return not (missing or loaded.skipped), [*known.warnings, *verdict]


def accept(
    host: str, spec: str | None, classes_file: Path | None, names: Sequence[str], keep: bool
) -> Iterator[str]:
    """Settle the raised lines of an old draft, or the named ones, and say what each now is."""
    loaded, path, config = _load(host, spec, classes_file)
    if not path:
        raise ConfigError("Name the classes file with --classes.")
    data = classes.read_file(path)
    waiting = old_drafts.raised(loaded, data, path)
    chosen = old_drafts.named(waiting, names) if names else waiting
    if not chosen:
        yield f"No line of {path} is raised, so there is nothing to accept."
        return
    text = old_drafts.accept(data, chosen, keep=keep, last=len(chosen) == len(waiting))
    editing.replace_file(path, text.replace("\n", "\r\n") if b"\r" in data else text)
    for it in chosen:
        yield f"{it.key} keeps class {it.old.risk}." if keep else f"{it.key} is now {it.change}."
    if left := len(waiting) - len(chosen):
        host = option("--host", config)
        yield f"{left} more still raised. `cognix classes check{host}` lists them."


def _load(
    host: str, spec: str | None, classes_file: Path | None
) -> tuple[Spec, Path | None, HostConfig]:
    """The spec and the path of the classes file that the options name, else the host's."""
    config = HostConfig() if spec and host == MAIN else host_config(host)
    if not (location := spec or config.spec):
        raise ConfigError(
            f"[{config.table}] has no spec. Name one with --spec, or another host with --host, "
            f"or run `cognix connect URL{option('--name', config)}`."
        )
    config = evolve(config, cache=hosts_cache())
    return trio.run(load_spec, location, config), classes_file or config.classes, config


def guess_the_rest(spec: Spec, known: classes.Classes) -> list[draft.Guess]:
    """A guess for each operation with no class. The whole spec is the evidence."""
    missing = {it.identity for it in spec.operations if it not in known.rules}
    guesses = draft.guess(spec.operations) if missing else []
    return [it for it in guesses if it.operation.identity in missing]
