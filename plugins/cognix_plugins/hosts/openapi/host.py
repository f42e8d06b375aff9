"""Puts the host together. Its spec, and all the code that reads one, wait for its first use."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import trio

from cognix.plugin import Attachment, ConfigError, Host, HostConfig

from .calls import auth
from .source import Source
from .tables import check_url, key, option
from .tools import api_family
from .watch import value_kind

if TYPE_CHECKING:
    from .api import Api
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
    return Host(
        title=f"the app at {urlsplit(url).netloc}",
        families=[api_family(source)],
        problems=partial(_problems, config),
        watch_kinds=[value_kind(source)],
        attach=lambda link: Attachment(run=source.drop_when_idle),
        secrets=[config.token_file] if config.token_file else [],
    )


def _build(config: HostConfig, spec: Spec | None, classes: bytes) -> Api:
    from .opening import build

    return build(config, spec, classes)


def _problems(config: HostConfig) -> list[str]:
    from .opening import find_problems

    return trio.run(find_problems, config)
