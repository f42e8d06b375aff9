"""Puts the host together. Its spec, and all the code that reads one, wait for its first use."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import trio
from attrs import Factory, define, field, frozen

from cognix.plugin import (
    Attachment,
    ClassLine,
    ConfigError,
    Host,
    HostConfig,
    Link,
    Risk,
    ToolError,
)

from .calls import auth
from .introduction import Introduction
from .source import Source
from .tables import check_url, key, option
from .tools import api_family
from .watches.kinds import watch_kinds

if TYPE_CHECKING:
    from .api import Api
    from .probing import Finding
    from .spec.operations import Spec


def open_host(config: HostConfig) -> Host:
    url = check_url(config.url, key(config, "url"))
    auth.check_scheme(config)
    if not config.spec:
        raise ConfigError(
            f"{key(config, 'spec')} is missing. Name the app's OpenAPI file or its URL, "
            f"or run `cognix connect URL{option('--name', config)}`."
        )
    with contextlib.suppress(ConfigError):  # reported by the first call, and by the doctor
        auth.read_token(config.token_file)
    source = Source(config, partial(_build, config))
    life = _Life(config, source)
    return Host(
        title=f"the app at {urlsplit(url).netloc}",
        families=[api_family(source)],
        problems=life.problems,
        watch_kinds=watch_kinds(source, config),
        attach=life.attach,
        secrets=[config.token_file] if config.token_file else [],
        classes=_Classes(config, source),
        overview=Introduction(config, source).overview,
        describe=partial(_describe, config),
        described_in=[] if "://" in config.spec else [Path(config.spec)],
        docs_headers=partial(_docs_headers, config),
    )


def _describe(config: HostConfig) -> dict[str, str]:
    from .describing import pages
    from .loading import load_spec

    return pages(trio.run(load_spec, config.spec or "", config))


def _docs_headers(config: HostConfig) -> list[dict[str, str]]:
    from .loading import credentials

    return [it.headers for it in credentials(config.url or "", config) if it.headers]


@define
class _Life:
    """In the service a check uses the spec that is loaded, since a large one takes seconds."""

    _config: HostConfig
    _source: Source
    _service: trio.lowlevel.TrioToken | None = None
    _refused: dict[str, Finding] = field(factory=dict, repr=False)

    def attach(self, link: Link) -> Attachment:
        self._source.uploads = link.files
        return Attachment(run=self._run)

    async def _run(self) -> None:
        self._service = trio.lowlevel.current_trio_token()
        await self._source.drop_when_idle()

    def problems(self) -> list[str]:
        from .health import find_problems

        config = self._config
        if self._service:
            return trio.from_thread.run(
                find_problems, config, self._source, self._refused, trio_token=self._service
            )
        source = Source(config, partial(_build, config))
        return trio.run(find_problems, config, source, self._refused)


@frozen
class _Classes:
    _config: HostConfig
    _source: Source
    _lock: trio.Lock = Factory(trio.Lock)

    async def lines(self) -> Sequence[ClassLine]:
        catalog = (await self._source.current()).catalog
        from .editing import class_lines, why_uncallable

        return await trio.to_thread.run_sync(lambda: class_lines(catalog, why_uncallable(catalog)))

    async def change(self, classes: Mapping[str, Risk]) -> None:
        if not (path := self._config.classes):
            raise ToolError(f"{key(self._config, 'classes')} is missing. Name a file there first.")
        async with self._lock:
            catalog = (await self._source.current()).catalog
            from .editing import change_classes

            try:
                await trio.to_thread.run_sync(change_classes, catalog, path, classes)
            except (ConfigError, OSError) as error:
                raise ToolError(f"No class was changed. {error}") from None


def _build(config: HostConfig, spec: Spec | None, classes: bytes) -> Api:
    from .opening import build

    return build(config, spec, classes)
