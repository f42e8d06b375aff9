"""Puts the host together, and says what is wrong with it."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import TYPE_CHECKING

import trio
from attrs import evolve

from cognix.plugin import Attachment, ConfigError, Host, HostConfig, ToolError

from ..openapi.calls.transport import normal_url
from ..openapi.source import Source
from ..openapi.tables import key, option
from ..openapi.tools import api_family
from ..openapi.watches.kinds import items_kind
from . import release
from .families import adapt
from .feed import follow
from .inbox import Inbox
from .screens import screens
from .watches import watch_kinds

if TYPE_CHECKING:
    from ..openapi.api import Api
    from ..openapi.spec.operations import Spec


def open_host(config: HostConfig) -> Host:
    config = _completed(config)
    daemon = release.daemon_of(config)
    address, source = daemon.address, Source(config, partial(_build, config))
    with contextlib.suppress(ConfigError):  # reported by the first call, and by the doctor
        address.owner_token()  # so that it is redacted from the start
    return Host(
        title="PiCode (also called COGNIX[WS])",
        families=[api_family(source)],
        adapt=partial(adapt, daemon, source, has_docs=bool(config.docs or config.docs_urls)),
        docs=config.docs,
        screens=list(screens(address).values()),
        watch_kinds=[*watch_kinds(daemon), items_kind(source, config)],
        feed=partial(follow, daemon),
        attach=lambda link: Attachment(
            run=partial(_run, Inbox(daemon, link), source), is_channel=True
        ),
        secrets=[address.folder, address.token_file, address.extension_file],
        problems=lambda: trio.run(_problems, config),
    )


async def _run(inbox: Inbox, source: Source) -> None:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(source.drop_when_idle)
        await inbox.run()


def _build(config: HostConfig, spec: Spec | None, classes: bytes) -> Api:
    from .catalog import merge
    from .changes import Changes

    return Changes(merge(spec, classes, config.classes), release.daemon_of(config))


def _completed(config: HostConfig) -> HostConfig:
    """The config, with what `cognix picode-docs` has copied in place of what it leaves out."""
    if config.auth:
        raise ConfigError(f"{key(config, 'auth')} is not for PiCode. Remove it.")
    if config.url is not None:
        url = normal_url(config.url, key(config, "url"))
        config = evolve(config, url=url.removesuffix("/api"))
    if not release.copied_version(config):
        return config
    spec, docs = str(release.folder(config) / "openapi.json"), (release.folder(config) / "docs",)
    return evolve(config, spec=config.spec or spec, docs=config.docs or docs)


async def _problems(config: HostConfig) -> list[str]:
    return [*await _daemon_problems(config), *await _class_problems(config)]


async def _daemon_problems(config: HostConfig) -> list[str]:
    try:
        version = await release.running_version(release.daemon_of(config))
    except ToolError as error:
        return [str(error)]
    command = f"cognix picode-docs{option('--host', config)}"
    if (copied := release.copied_version(config)) not in (None, version):
        return [f"PiCode is {version}, and the docs are of {copied}. Run `{command}`."]
    if release.is_newer(version) and not config.spec:
        newer = f"PiCode {version} is newer than {release.FOLLOWED}, so what it added is refused."
        return [f"{newer} Run `{command}` to have those operations listed here."]
    return []


async def _class_problems(config: HostConfig) -> list[str]:
    try:
        catalog = (await Source(config, partial(_build, config)).current()).catalog
    except ToolError as error:
        return [str(error)]
    problems = list(catalog.classes.warnings)
    if new := [it for it in catalog.spec.operations if it not in catalog.classes.rules]:
        problems.append(
            "These operations have no class, and are refused until the file that "
            f"[{config.table}] classes names gives them one: {', '.join(map(str, new))}."
        )
    return problems
