"""What `cognix connect` and `cognix classes` do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio
from attrs import evolve

from cognix.plugin import ConfigError, HostConfig, Risk, config_path, host_config

from ..openapi import editing
from ..openapi.calls import auth
from ..openapi.calls.transport import normal_url, origin
from ..openapi.classes import rules as classes
from ..openapi.drafting import draft, old_drafts
from ..openapi.loading import load_spec
from ..openapi.spec.operations import Spec, is_url
from ..openapi.tables import MAIN, option
from . import table
from .discover import discover


def connect(
    url: str, name: str | None, spec: str | None, classes_file: Path | None, token_file: Path | None
) -> Iterator[str]:
    """Set the app up as a host, and say what was done. On an error nothing is written."""
    table.check_name(name)
    url = normal_url(url if "://" in url else f"http://{url}", "The URL")
    old = table.host_so_far(name or MAIN)
    same = old.kind == "openapi" and origin(old.url or "") == origin(url)
    replaces = table.replaces(old, is_same_app=same)
    config = table.with_files(
        old, origin(url), is_same_app=same, classes_file=classes_file, token_file=token_file
    )
    config = evolve(config, url=url)
    config = evolve(config, spec=spec and (spec if is_url(spec) else str(Path(spec).absolute())))
    classes_file, token_file, host = config.classes, config.token_file, option("--host", config)
    assert classes_file
    assert token_file
    signed_in = bool(auth.read_token(token_file))
    found = trio.run(discover, url, config)
    reviewed = classes_file.exists()
    data = classes.read_file(classes_file) if reviewed else b""
    known = old_drafts.classify(found.spec, data, classes_file, host)
    guesses = _guess_the_rest(found.spec, known)

    table.make_folder()
    if not reviewed:
        classes_file.write_text(draft.render(guesses), encoding="utf-8")
    if not token_file.exists():
        token_file.touch(mode=0o600)
    keys = {"kind": "openapi", "url": found.url, "spec": found.location, "auth": config.auth}
    table.save(config, keys | {"classes": classes_file, "token_file": token_file})

    title, total = found.spec.title or "the app", len(found.spec.operations)
    yield f"Found {title} at {found.url}: {total} operations, from {found.location}."
    if is_url(server := found.spec.server) and origin(server) != origin(found.url):
        yield f"The spec names {server} as its server. Cognix calls only the address you gave."
    yield from known.warnings
    if reviewed:
        yield f"Kept {classes_file} as it is."
        if guesses:
            many = "operation has" if len(guesses) == 1 else "operations have"
            yield f"{len(guesses)} {many} no class there, and will be refused."
    else:
        yield from _tell_of_draft(classes_file, guesses, marked=len(known.rules))
    yield f"Set [{config.table}] in {config_path()}."
    if replaces:
        yield f"That replaces {old.url or old.kind}, whose files are kept."
        if name is None:
            yield "To have both, connect that one again, and add --name NAME for the second."
    yield ""
    yield "Next:"
    if not reviewed:
        yield f"  Review {classes_file}. Lower a change to 1 if it may run with Undo alone."
    elif guesses:
        yield f"  Run `cognix classes check{host}` for lines to add to the classes file."
    if not signed_in:
        basic = (config.auth or auth.infer_scheme(found.spec)) == "basic"
        what = "user:password" if basic else "a token"
        yield f"  If the app needs a sign-in, save {what} in {token_file}."
    if config.name == MAIN:
        yield "  Run `cognix`. If the service is running, `cognix service stop` first."
    else:
        yield f"  Run `cognix`, and ask about {config.name}. No restart is needed."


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
            *map(str, _guess_the_rest(loaded, known)),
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
    return trio.run(load_spec, location, config), classes_file or config.classes, config


def _guess_the_rest(spec: Spec, known: classes.Classes) -> list[draft.Guess]:
    """A guess for each operation with no class. The whole spec is the evidence."""
    missing = {it.identity for it in spec.operations if it not in known.rules}
    guesses = draft.guess(spec.operations) if missing else []
    return [it for it in guesses if it.operation.identity in missing]


def _tell_of_draft(path: Path, guesses: Sequence[draft.Guess], marked: int) -> Iterator[str]:
    counts = Counter(it.risk for it in guesses)
    yield (
        f"Drafted {path}: {counts[Risk.READ]} read at once (class 0), "
        f"{counts[Risk.CONSEQUENTIAL]} ask first (class 2), {counts[Risk.NEVER]} closed (class 3)."
    )
    if likely := sum(it.probably_reads for it in guesses):
        yield (
            f'Of those that ask, the file marks {likely} "{draft.PROBABLY_A_READ}". '
            "Lower one to 0 if you know that it changes nothing."
        )
    if marked:
        yield f"{marked} more keep the class that the spec's x-copilot gives them."
    for it in guesses:
        if it.risk is Risk.NEVER:
            yield f"  closed {it.operation}: {it.reason}"
