"""What `cognix connect` and `cognix classes` do."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import tomlkit
import trio
from attrs import evolve

from cognix.plugin import ConfigError, HostConfig, Risk, config_path, decode_text, host_config

from . import auth, classes, draft, old_drafts
from .discover import Found, discover
from .loading import load_spec
from .spec import Spec, is_url
from .transport import check_url, origin


def connect(
    url: str, spec: str | None, classes_file: Path | None, token_file: Path | None
) -> Iterator[str]:
    """Set the app up as the host, and say what was done. On an error nothing is written."""
    url = check_url(url if "://" in url else f"http://{url}", "The URL")
    earlier, suffix = _carried_over(host_config(), url)
    beside = config_path().with_name
    classes_file = (classes_file or earlier.classes or beside(f"classes{suffix}.toml")).absolute()
    token_file = (token_file or earlier.token_file or beside(f"host-token{suffix}")).absolute()
    config = evolve(
        earlier,
        url=url,
        spec=spec and (spec if is_url(spec) else str(Path(spec).absolute())),
        classes=classes_file,
        token_file=token_file,
    )
    signed_in = bool(auth.read_token(token_file))
    found = trio.run(discover, url, config)
    reviewed = classes_file.exists()
    data = classes.read_file(classes_file) if reviewed else b""
    known = old_drafts.classify(found.spec, data, classes_file)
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
    yield f"Set [host] in {config_path()}."
    yield ""
    yield "Next:"
    if not reviewed:
        yield f"  Review {classes_file}. Lower a change to 1 if it may run with Undo alone."
    elif guesses:
        yield "  Run `cognix classes check` for lines to add to the classes file."
    if not signed_in:
        basic = (config.auth or auth.infer_scheme(found.spec)) == "basic"
        what = "user:password" if basic else "a token"
        yield f"  If the app needs a sign-in, save {what} in {token_file}."
    yield "  Run `cognix`. If the service is running, `cognix service stop` first."


def check(spec: str | None, classes_file: Path | None) -> tuple[bool, list[str]]:
    """Whether every operation has a class, and what to tell the owner."""
    loaded, path = _load(spec, classes_file)
    known = old_drafts.classify(loaded, classes.read_file(path), path)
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
    spec: str | None, classes_file: Path | None, names: Sequence[str], keep: bool
) -> Iterator[str]:
    """Settle the raised lines of an old draft, or the named ones, and say what each now is."""
    loaded, path = _load(spec, classes_file)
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
        yield f"{left} more still raised. `cognix classes check` lists them."


def _load(spec: str | None, classes_file: Path | None) -> tuple[Spec, Path | None]:
    """The spec and the path of the classes file that the options name, else the host's."""
    config = HostConfig(spec=spec) if spec else host_config()
    if not config.spec:
        raise ConfigError("Name the spec with --spec, or set up a host with `cognix connect URL`.")
    return trio.run(load_spec, config.spec, config), classes_file or config.classes


def _guess_the_rest(spec: Spec, known: classes.Classes) -> list[draft.Guess]:
    """A guess for each operation with no class. The whole spec is the evidence."""
    missing = {it.identity for it in spec.operations if it not in known.rules}
    guesses = draft.guess(spec.operations) if missing else []
    return [it for it in guesses if it.operation.identity in missing]


def _carried_over(old: HostConfig, url: str) -> tuple[HostConfig, str]:
    """What still holds of the old host, and what keeps the names of new files apart from its.

    One app's token must never be sent to another, nor its classes be taken for another's.
    """
    if old.kind == "local" or (old.url and origin(old.url) == origin(url)):
        return old, ""
    return HostConfig(), re.sub(r"\W+", "-", origin(url).partition(":")[2])


def _save(config: HostConfig, found: Found) -> None:
    """Change `[host]` in one step, and keep every other line and comment."""
    folder, path = config_path().parent, config_path().resolve()
    document = tomlkit.parse(decode_text(path.read_bytes(), path) if path.exists() else "")
    if "host" not in document:
        document["host"] = tomlkit.table()
    table = document["host"]
    assert isinstance(table, dict)
    table.update(kind="openapi", url=found.url, spec=found.location)
    for key, file in ("classes", config.classes), ("token_file", config.token_file):
        table[key] = file.name if file and file.parent == folder else str(file)
    if config.auth is None:
        table.pop("auth", None)
    _replace(path, tomlkit.dumps(document))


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
