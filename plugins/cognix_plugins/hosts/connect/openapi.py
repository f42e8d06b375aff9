"""`cognix connect` for an app with an OpenAPI file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import trio
from attrs import evolve

from cognix.plugin import HostConfig, config_path, hosts_cache

from ..openapi import bases, editing, health
from ..openapi.calls import auth
from ..openapi.calls.request import Catalog
from ..openapi.calls.transport import normal_url, origin
from ..openapi.classes import profiles, rules
from ..openapi.drafting import draft
from ..openapi.opening import build
from ..openapi.probing import Finding, Prober, Standing
from ..openapi.spec.operations import Spec, is_url
from ..openapi.tables import MAIN, option
from . import docs, naming, review, table
from .checking import accept, check, guess_the_rest
from .discover import Found, SignInFirst, discover
from .sign_in import TokenPrompt, token_prompt

__all__ = ["accept", "check", "connect"]

_WARNINGS_SHOWN = 5


def connect(
    url: str, name: str | None, spec: str | None, classes_file: Path | None, token_file: Path | None
) -> Iterator[str]:
    """Set the app up as a host, and say what works or is missing. An error writes nothing."""
    table.check_name(name)
    url = normal_url(url if "://" in url else f"http://{url}", "The URL")
    old = table.host_so_far(name or MAIN)
    same = old.kind == "openapi" and origin(old.url or "") == origin(url)
    replaces = table.replaces(old, is_same_app=same)
    config = table.with_files(
        old, origin(url), is_same_app=same, classes_file=classes_file, token_file=token_file
    )
    spec = spec and (spec if is_url(spec) else str(Path(spec).absolute()))
    config = evolve(config, url=url, spec=spec, cache=hosts_cache())
    classes_file, token_file = config.classes, config.token_file
    assert classes_file
    assert token_file
    auth.read_token(token_file)  # a file that cannot be used stops it here

    with token_prompt(config) as prompt:
        found = _discover(prompt)
        reviewed = classes_file.exists()
        data = rules.read_file(classes_file) if reviewed else _first_classes(found.spec).encode()
        catalog = build(config, found.spec, data).catalog
        total = len(found.spec.operations)
        title = (
            config.title or catalog.classes.about.title or trio.run(naming.title, found.spec, url)
        )
        yield f"Found {title}: {total} operations, from {found.location}."
        shown_by_token = prompt.has_token
        finding = _prove(prompt, catalog, found)
        if reviewed and finding.standing is Standing.UNTRIED:
            finding = _prove(prompt, _with_drafts(config, catalog), found)
        if prompt.has_token and (
            shown_by_token or finding.scheme or finding.standing is Standing.WORKS
        ):
            prompt.save(token_file)
            yield f"Saved the token in {token_file}."
        elif prompt.has_token and finding.standing is Standing.WRONG_TOKEN:
            finding = evolve(finding, standing=Standing.NO_TOKEN)

    table.make_folder()
    if not reviewed:
        classes_file.write_bytes(data)
    if not token_file.exists():
        token_file.touch(mode=0o600)
    config = evolve(config, url=finding.url, spec=found.location, title=title)
    config = evolve(config, auth=finding.scheme or config.auth)
    _save(config, catalog, dropped=old.options if replaces else None)

    if finding.standing is Standing.WORKS:
        how = f'signed in as "{finding.scheme}"' if finding.scheme else "with no sign-in"
        yield f"It works: {finding.evidence} at {finding.url}, {how}."
    if is_url(server := found.spec.server) and origin(server) != origin(url):
        yield f"The spec names {server} as its server. Cognix calls only the address you gave."
    yield f"Set [{config.table}] in {config_path()}. No restart is needed."
    if replaces:
        yield f"That replaces {old.url or old.kind}, whose files are kept."
        if name is None:
            yield "To have both, connect that one again, and add --name NAME for the second."
    yield from _tell_of_classes(config, catalog, reviewed=reviewed)
    if decided := review.decide_reads(editing.class_lines(catalog)):
        editing.change_classes(catalog, classes_file, decided)
        catalog = build(config, found.spec, rules.read_file(classes_file)).catalog
    yield from docs.offer(config, catalog.classes.about.docs or found.spec.docs_url)
    yield from review.report(
        config,
        editing.class_lines(catalog),
        uncallable={str(it): why for it, why in editing.why_uncallable(catalog).items()},
        questions=catalog.classes.about.questions or naming.questions(catalog),
        missing=_missing(config, catalog, finding),
    )


def _discover(prompt: TokenPrompt) -> Found:
    while True:
        try:
            return trio.run(discover, prompt.config)
        except SignInFirst:
            if not prompt.ask("token", was_refused=bool(auth.read_token(prompt.config.token_file))):
                raise


def _prove(prompt: TokenPrompt, catalog: Catalog, found: Found) -> Finding:
    while True:
        finding = trio.run(Prober(prompt.config, catalog).find, found.bases)
        was_refused = finding.standing is Standing.WRONG_TOKEN
        if not (was_refused or finding.standing is Standing.NO_TOKEN):
            return finding
        if not prompt.ask(health.credential_word(prompt.config, catalog), was_refused=was_refused):
            return finding


def _with_drafts(config: HostConfig, catalog: Catalog) -> Catalog:
    """To find the app by: what the owner's file leaves out is classed as it would be with none."""
    drafts = build(config, catalog.spec, _first_classes(catalog.spec).encode()).catalog.classes
    both = {**drafts.rules, **catalog.classes.rules}
    return evolve(catalog, classes=evolve(catalog.classes, rules=both))


def _first_classes(spec: Spec) -> str:
    """A line for each operation that the spec does not mark: the profile's, else a drafted one."""
    profile = profiles.pick(spec)
    known = {it.identity: rule for it, rule in profile.rules(spec).items()} if profile else {}
    lines = [
        draft.Guess(it.operation, known[it.operation.identity])
        if it.operation.identity in known
        else it
        for it in guess_the_rest(spec, rules.classify(spec, b"", None))
    ]
    text = draft.render(lines)
    if not profile:
        return text
    top = (
        f"# What Cognix may do in {profile.title}. The classes are from its model-labelled "
        "profile, or else drafted: review them."
    )
    return f'profile = "{profile.name}"\n\n{text.replace(draft.TITLE, top)}'


def _save(config: HostConfig, catalog: Catalog, dropped: Iterable[str] | None) -> None:
    """`dropped` are the keys of the kind of host that was there before."""
    root = bases.app_root(config.url or "")
    screens = {name: root + path for name, path in catalog.classes.about.screens.items()}
    keys = "title", "url", "spec", "classes", "token_file", "auth"
    values = dict.fromkeys(dropped or ()) | {"kind": "openapi"}
    values |= {key: getattr(config, key) for key in keys}
    table.save(config, values | {"screens": screens | config.screens or None})


def _tell_of_classes(config: HostConfig, catalog: Catalog, *, reviewed: bool) -> Iterator[str]:
    warnings, host = catalog.classes.warnings, option("--host", config)
    yield from warnings[:_WARNINGS_SHOWN]
    if len(warnings) > _WARNINGS_SHOWN:
        yield f"`cognix classes check{host}` has {len(warnings) - _WARNINGS_SHOWN} more like those."
    operations = catalog.spec.operations
    if reviewed:
        yield f"Kept {config.classes} as it is."
        if gap := len(operations) - len(catalog.classes.rules):
            many = "operation has" if gap == 1 else "operations have"
            yield f"{gap} {many} no class there. `cognix classes check{host}` has lines to add."
        return
    title = catalog.classes.about.title
    source = f"Cognix's profile of {title}" if title else "the spec's words"
    yield f"Drafted {config.classes} from {source}. Review it."
    if marked := sum(it.mark is not None for it in operations):
        yield f"{marked} more keep the class that the spec's x-copilot gives them."


def _missing(config: HostConfig, catalog: Catalog, finding: Finding) -> str | None:
    match finding.standing:
        case Standing.WORKS:
            return None
        case Standing.LIMITED:
            return (
                f"The app knows the token, but {finding.evidence}. If you limited its rights on "
                "purpose, nothing is wrong."
            )
        case Standing.UNTRIED:
            return (
                f"No read is open that needs no arguments, so {finding.url} is a guess. "
                f"If the app needs a sign-in, save a token in {config.token_file}."
            )
        case _:
            return health.advice(config, finding, health.credential_word(config, catalog))
