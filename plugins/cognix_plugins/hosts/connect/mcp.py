"""What `cognix connect --mcp` and `cognix classes` do for an MCP server."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import tomlkit
import trio
from attrs import evolve

from cognix.plugin import (
    ClassLine,
    ConfigError,
    CredentialNeeded,
    HostConfig,
    Risk,
    ToolError,
    config_path,
    decode_text,
    launcher,
    visible,
)

from ..mcp import catalog, drafting, options
from ..mcp.catalog import Offer
from ..mcp.connection import Connection
from ..mcp.files import Files, Tools
from ..mcp.host import title
from ..mcp.options import Options
from ..mcp.server import START_SECONDS, Server, download_warning
from ..mcp.stdio import NoSandbox
from ..openapi import editing
from ..openapi.classes import rules
from ..openapi.drafting import draft
from ..openapi.spec.operations import is_url
from ..openapi.tables import MAIN, option
from . import review, table
from .discover import mcp_address, speaks_old_mcp

_BARE_ADDRESS = re.compile(r"[\w.-]+:\d+(?:/\S*)?")


def connect(
    words: Sequence[str],
    name: str | None,
    env: Sequence[str],
    classes_file: Path | None,
    token_file: Path | None,
    sandbox: bool,
) -> Iterator[str]:
    """Set the server up as a host, and say what was done. If it does not answer, nothing is."""
    table.check_name(name)
    old = table.host_so_far(name or MAIN)
    old = _typed(old) if old.kind == "mcp" else evolve(old, options=Options())
    config = _described(old, words)
    is_same = old.kind == "mcp" and options.identity(old) == options.identity(config)
    replaces = table.replaces(old, is_same_app=is_same)
    config = evolve(config, title=None) if replaces else config
    kept = old.options if is_same else config.options
    given = evolve(kept, env=kept.env | _variables(env), sandbox=kept.sandbox and sandbox)
    named = table.with_files(
        old,
        options.identity(config),
        is_same_app=is_same,
        classes_file=classes_file,
        token_file=token_file,
    )
    has_token = token_file or (is_same and old.token_file)
    config = evolve(
        config,
        options=given,
        classes=named.classes,
        token_file=named.token_file if has_token else None,
        auth=old.auth if is_same else None,
    )
    options.check(config)

    table.make_folder()  # the sandbox can hide only what exists
    config, tools = _first_contact(config)
    assert config.classes
    files, is_new = Files(config), not config.classes.exists()
    if not is_same:
        files.forget_seen()
    if is_new:
        guesses = drafting.guess(catalog.spec_of(tools).operations, tools)
        editing.replace_file(config.classes, draft.render(guesses))
        files.pin(tools)
    offer = _offer(config, tools)
    _save(config, dropped=("title", "screens") if replaces else ())

    yield f"Found {len(tools)} tools at {config.url or shlex.join(config.options.command[:1])}."
    yield from offer.for_owner.classes.warnings
    yield f"{'Drafted' if is_new else 'Kept'} {config.classes}."
    yield f"Set [{config.table}] in {config_path()}. No restart is needed."
    if replaces:
        yield f"That replaces {old.url or old.kind}, whose files are kept."
    if is_same and not classes_file:
        yield from _go_through(config, offer)
    if decided := review.decide_reads(catalog.class_lines(_offer(config, tools))):
        editing.set_classes(config.classes, decided)
    lines = catalog.class_lines(_offer(config, tools))
    yield from review.report(config, lines, questions=_questions(config, lines))


def check(config: HostConfig, classes_file: Path | None) -> tuple[bool, list[str]]:
    """Whether the owner has accepted every tool as it is, and what to tell them."""
    config, offer = _listed(config, classes_file)
    spec, classes = offer.for_owner.spec, offer.for_owner.classes
    said = list(classes.warnings)
    if offer.unseen:
        said.append(f"{len(offer.unseen)} of {len(offer.tools)} tools are refused:")
        said += [_shown(offer, name) for name in offer.unseen]
        said.append(f"To accept them, run `cognix classes accept{option('--host', config)}`.")
    else:
        risks = [rule.risk for rule in classes.rules.values()]
        tally = ", ".join(f"{risks.count(risk)} of class {risk}" for risk in Risk)
        said.append(f"{len(risks)} tools have a class: {tally}.")
    return not (offer.unseen or spec.skipped), said


def accept(config: HostConfig, classes_file: Path | None, named: Sequence[str]) -> Iterator[str]:
    """Accept the new and changed tools, or the named ones. A changed one keeps its class."""
    config, offer = _listed(config, classes_file)
    waiting = {f"POST {catalog.path_of(name)}": name for name in offer.unseen}
    if stray := [it for it in named if it not in waiting]:
        raise ConfigError(f'"{stray[0]}" is no new or changed tool. Write it like "POST /TOOL".')
    names = [waiting[it] for it in named or waiting]
    yield from (_shown(offer, name) for name in names)
    _accept(config, offer, names, may_keep_class=True)
    yield f"Accepted {len(names)}." if names else "No tool is new or changed."


def _described(old: HostConfig, words: Sequence[str]) -> HostConfig:
    """The server that the words name. A command that names a file here will start here too."""
    config = HostConfig(name=old.name, kind="mcp", title=old.title, launcher=launcher())
    url = f"http://{words[0]}" if _BARE_ADDRESS.fullmatch(words[0]) else words[0]
    if len(words) == 1 and is_url(url):
        return evolve(config, url=url, options=Options())
    paths = [it.rpartition("=")[2] for it in words[(0 if "/" in words[0] else 1) :]]
    is_local = any(it and not it.startswith("/") and os.path.lexists(it) for it in paths)
    return evolve(
        config, options=Options(command=tuple(words), cwd=Path.cwd() if is_local else None)
    )


def _questions(config: HostConfig, lines: Sequence[ClassLine]) -> list[str]:
    reads = [it for it in lines if it.risk is Risk.READ or it.probably_reads]
    reads = [it for it in reads if "deprecated" not in it.summary.lower()]
    asked = [f"What does {it.operation.removeprefix('POST /')} show?" for it in reads]
    return [
        f"What can you do with {title(config) if config.name == MAIN else config.name}?",
        *asked,
    ]


def _variables(pairs: Sequence[str]) -> dict[str, str]:
    """`NAME` alone takes its value from the environment, so that no shell's history has it."""
    variables = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (equals or name in os.environ):
            raise ConfigError("--env takes NAME=VALUE, or the NAME of a variable that is set.")
        variables[name] = value if equals else os.environ[name]
    return variables


def _typed(config: HostConfig) -> HostConfig:
    """The host as the service would open it."""
    return evolve(config, options=options.parse(config), launcher=launcher())


def _first_contact(config: HostConfig) -> tuple[HostConfig, Tools]:
    """The tools, once the owner has signed in or done without a sandbox, if that is needed."""
    try:
        return config, _tools(config)
    except NoSandbox as error:
        if not review.has_terminal():
            raise ToolError(f"{error} Here, that is --no-sandbox.") from None
        click.echo(visible(str(error)))
        click.confirm("Run it with no sandbox?", abort=True)
        config = evolve(config, options=evolve(config.options, sandbox=False))
    except CredentialNeeded:
        if config.token_file:
            raise
        trio.run(_sign_in, config)
    except ToolError as error:
        if not (config.url and (advice := trio.run(_other_way_in, config, config.url))):
            raise
        raise ToolError(f"{str(error).rstrip('.')}. {advice}") from None
    return config, _tools(config)


async def _other_way_in(config: HostConfig, url: str) -> str | None:
    if await speaks_old_mcp(url):
        return "It uses the old HTTP+SSE transport. Start it with streamable HTTP, or over stdio."
    if (address := await mcp_address(url.rstrip("/"))) in (None, url.rstrip("/")):
        return None
    return f"One answers nearby: `cognix connect{option('--name', config)} --mcp {address}`."


async def _sign_in(config: HostConfig) -> None:
    connection = Connection(config, may_sign_in=True)
    try:
        async with connection.open():
            await connection.tools()
    except ToolError as error:
        raise ToolError(f"{error} If it takes a token, name its file with --token-file.") from None


def _tools(config: HostConfig) -> Tools:
    async def ask() -> Tools:
        async with server.running():
            return await server.tools(START_SECONDS + 5)

    files = Files(config)
    options.register_secrets(config.options)
    if warning := download_warning(config, files):
        click.echo(visible(warning))
        if review.has_terminal():
            click.confirm("Go on?", default=True, abort=True)
        files.note_warning()
    server = Server(config, files)
    files.save_listed(tools := trio.run(ask))
    return tools


def _listed(config: HostConfig, classes_file: Path | None) -> tuple[HostConfig, Offer]:
    config = evolve(_typed(config), classes=classes_file or config.classes)
    options.check(config)
    return config, _offer(config, _tools(config))


def _offer(config: HostConfig, tools: Tools) -> Offer:
    return catalog.offer(config, Files(config), tools, rules.read_file(config.classes))


def _shown(offer: Offer, name: str) -> str:
    return f"POST {catalog.path_of(name)}: {offer.unseen[name]}".replace("\n", "\n    ")


def _go_through(config: HostConfig, offer: Offer) -> Iterator[str]:
    """With nobody there to say that a changed tool may keep a low class, it gets its draft's."""
    if not offer.unseen:
        return
    yield from (_shown(offer, name) for name in offer.unseen)
    is_asked = review.has_terminal()
    if not is_asked or click.confirm("Accept these?"):
        _accept(config, offer, list(offer.unseen), may_keep_class=is_asked)
        yield "Accepted." if is_asked else "Each of these now asks first, or is closed."


def _accept(config: HostConfig, offer: Offer, names: Sequence[str], may_keep_class: bool) -> None:
    """Draft a line for each tool that has none, and pin them all."""
    if not (path := config.classes):
        raise ConfigError(f"[{config.table}] has no `classes`. Name a file for them there.")
    spec, data = offer.for_owner.spec, rules.read_file(path)
    lines = rules.classify(spec, data, path).rules
    document = tomlkit.parse(decode_text(data, path))
    raised = {}
    for guess in drafting.guess([it for it in spec.operations if it.name in names], offer.tools):
        if guess.operation not in lines:
            [(key, line)] = tomlkit.parse(f"{guess}\n").body
            document.setdefault("classes", tomlkit.table()).add(key, line)
        elif not may_keep_class and lines[guess.operation].risk < guess.risk:
            raised[str(guess.operation)] = guess.risk
    text = tomlkit.dumps(document)
    editing.replace_file(path, text.replace("\n", "\r\n") if b"\r" in data else text)
    if raised:
        editing.set_classes(path, raised)
    Files(config).pin({name: offer.tools[name] for name in names})


def _save(config: HostConfig, dropped: Sequence[str]) -> None:
    """`dropped` are the keys that spoke of the app that was there before."""
    given: Options = config.options
    if given.env and config_path().exists():  # it may be about to hold a secret
        config_path().chmod(0o600)
    table.save(
        config,
        {
            **dict.fromkeys(dropped),
            "kind": "mcp",
            "url": config.url,
            "command": list(given.command) or None,
            "env": given.env or None,
            "cwd": given.cwd and str(given.cwd),
            "sandbox": None if given.sandbox else False,
            "spec": None,
            "auth": config.auth,
            "classes": config.classes,
            "token_file": config.token_file,
        },
    )
