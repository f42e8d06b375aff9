"""What `cognix connect` and `cognix classes` do."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomlkit
import trio
from attrs import evolve
from tomlkit.items import InlineTable

from cognix.plugin import ConfigError, HostConfig, Risk, config_path, decode_text, host_config

from ..openapi.calls import auth
from ..openapi.calls.transport import normal_url, origin
from ..openapi.classes import rules as classes
from ..openapi.drafting import draft, old_drafts
from ..openapi.loading import load_spec
from ..openapi.spec.operations import Spec, is_url
from ..openapi.tables import MAIN, file_suffix, option
from .discover import Found, discover

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")


def connect(
    url: str, name: str | None, spec: str | None, classes_file: Path | None, token_file: Path | None
) -> Iterator[str]:
    """Set the app up as a host, and say what was done. On an error nothing is written."""
    if name is not None and not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} cannot be a host's name. Use up to 32 lower-case letters, digits, - and _, "
            "beginning with a letter or a digit."
        )
    url = normal_url(url if "://" in url else f"http://{url}", "The URL")
    old = _host_so_far(name or MAIN)
    replaces = old.kind != "local" and (old.kind != "openapi" or not _is_at(old, url))
    if replaces and old.name != MAIN:
        raise ConfigError(
            f"`{name}` is already the name of {old.url or old.kind}. "
            f"Choose another, or first run `cognix hosts remove {name}`."
        )
    config = _with_files(old, url, classes_file, token_file)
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

    config_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not reviewed:
        classes_file.write_text(draft.render(guesses), encoding="utf-8")
    if not token_file.exists():
        token_file.touch(mode=0o600)
    _save(config, found)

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
    _replace(path, text.replace("\n", "\r\n") if b"\r" in data else text)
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


def _read_config() -> Any:
    path = config_path()
    return tomlkit.parse(decode_text(path.read_bytes(), path) if path.exists() else "")


def _host_so_far(name: str) -> HostConfig:
    """The host's table, or a blank one. Raises `ConfigError` if the file or that table is wrong."""
    try:
        return host_config(name)
    except ConfigError as error:
        is_the_files_fault = str(error) == _fault_of_main()
        if is_the_files_fault or name in _read_config().get("hosts", ()):
            raise
        return HostConfig(name=name)


def _fault_of_main() -> str | None:
    try:
        host_config()
    except ConfigError as error:
        return str(error)
    return None


def _is_at(config: HostConfig, url: str) -> bool:
    return origin(config.url or "") == origin(url)


def _with_files(
    old: HostConfig, url: str, classes_file: Path | None, token_file: Path | None
) -> HostConfig:
    """The host at `url`, with the files that the options name, else those that are its own.

    One app's token must never be sent to another, nor its classes be taken for another's. So new
    files are named for their origin, and cannot be those that a removed host has left.
    """
    kept = old if old.kind == "local" or _is_at(old, url) else HostConfig(name=old.name)
    others, beside = _files_of_others(old.name), config_path().with_name
    if old.name != MAIN:
        suffix = file_suffix(old.name, origin(url))
    elif kept is old and not others.keys() & {
        beside(it).resolve() for it in ("classes.toml", "host-token")
    }:
        suffix = ""
    else:
        suffix = re.sub(r"\W+", "-", origin(url).partition(":")[2])
    token_file = (token_file or kept.token_file or beside(f"host-token{suffix}")).absolute()
    if token_file != kept.token_file and (owner := others.get(token_file.resolve())):
        raise ConfigError(
            f"{token_file} belongs to the host `{owner}`. Name another file with --token-file."
        )
    classes_file = (classes_file or kept.classes or beside(f"classes{suffix}.toml")).absolute()
    return evolve(kept, url=url, classes=classes_file, token_file=token_file)


def _files_of_others(name: str) -> dict[Path, str]:
    """The token and classes files of every other host, even a broken one, with its name."""
    document = _read_config()
    tables = {MAIN: document.get("host"), **document.get("hosts", {})}
    return {
        (config_path().parent / os.path.expanduser(file)).resolve(): other  # noqa: PTH111
        for other, table in tables.items()
        if other != name and isinstance(table, dict)
        for file in map(table.get, ("classes", "token_file"))
        if isinstance(file, str) and file.isprintable()
    }


def _save(config: HostConfig, found: Found) -> None:
    """Change the host's table in one step, and keep every other line and comment."""
    folder, document = config_path().parent, _read_config()
    if config.name == MAIN:
        if "host" not in document:
            document["host"] = tomlkit.table()
        table = document["host"]
    else:
        hosts = document.get("hosts", {})
        if config.name not in hosts and isinstance(hosts, InlineTable):
            hosts[config.name] = tomlkit.inline_table()
        elif config.name not in hosts:  # as text, since tomlkit misplaces it among dotted keys
            document = tomlkit.parse(f"{tomlkit.dumps(document)}\n[{config.table}]\n")
        table = document["hosts"][config.name]
    table.update(kind="openapi", url=found.url, spec=found.location)
    for key, file in ("classes", config.classes), ("token_file", config.token_file):
        table[key] = file.name if file and file.parent == folder else str(file)
    if config.auth is None:
        table.pop("auth", None)
    _replace(config_path(), tomlkit.dumps(document))


def _replace(file: Path, text: str) -> None:
    """Write a file in one step, and keep its mode and any link to it."""
    path = file.resolve()
    new = path.with_name(f".{path.name}.new")
    new.touch(mode=0o600)
    new.write_bytes(text.encode())
    if path.exists():
        shutil.copymode(path, new)
    new.replace(path)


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
