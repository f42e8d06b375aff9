"""Puts the host together, and says what is wrong with it."""

import contextlib
from functools import partial
from urllib.parse import urlsplit

import trio

from cognix.plugin import ConfigError, Host, HostConfig, OutcomeUnknown, ToolError

from . import auth, old_drafts
from .api import Api
from .changes import Changes
from .client import Client
from .reading import Reader
from .request import Catalog
from .router import Router
from .source import Source
from .spec import Spec
from .tools import api_family
from .transport import check_url, exchange
from .watch import value_kind

_HOW_TO_CALL = "Call the app's API. The path is concrete, such as /notes/4, with no query."
_BODY = {"description": "A JSON value, most often an object"}


def open_host(config: HostConfig) -> Host:
    url = check_url(config.url, "config.toml: [host] url")
    auth.check_scheme(config.auth)
    if not config.spec:
        raise ConfigError(
            "config.toml: [host] spec is missing. Name the app's OpenAPI file or its URL, "
            "or run `cognix connect URL`."
        )
    with contextlib.suppress(ConfigError):  # reported by the first call, and by the doctor
        auth.read_token(config.token_file)
    source = Source(config, partial(_build, url, config))
    return Host(
        title=f"the app at {urlsplit(url).netloc}",
        families=[api_family(source, "the app", _HOW_TO_CALL, _BODY)],
        problems=lambda: trio.run(_problems, url, config),
        watch_kinds=[value_kind(source.current)],
        secrets=[config.token_file] if config.token_file else [],
    )


def _build(url: str, config: HostConfig, spec: Spec | None, classes: bytes) -> Api:
    assert spec
    rules = old_drafts.classify(spec, classes, config.classes)
    client = Client(url, config.token_file, config.auth or auth.infer_scheme(spec))
    return Changes(Reader(Catalog(url, spec, Router(spec.operations), rules), client))


async def _problems(url: str, config: HostConfig) -> list[str]:
    try:
        api = await Source(config, partial(_build, url, config)).load()
        scheme = config.auth or auth.infer_scheme(api.catalog.spec)
        signed_in = auth.credential(config.token_file, scheme)
    except ConfigError as error:
        return [str(error)]
    classes, operations = api.catalog.classes, api.catalog.spec.operations
    problems = list(classes.warnings)
    if closed := len(operations) - len(classes.rules):
        problems.append(
            f"{closed} of {len(operations)} operations have no class and are refused. "
            "`cognix classes check` lists them."
        )
    if config.token_file and not signed_in and (config.auth or api.catalog.spec.security):
        problems.append(f"{config.token_file} holds no token. Save the app's token in it.")
    try:
        await exchange("HEAD", url, {})
    except (ToolError, OutcomeUnknown) as error:
        problems.append(f"{error} Start the app, or correct [host] url in config.toml.")
    return problems
