"""Makes the host's API from its files, and says what is wrong with it. Imported at first use."""

from functools import partial

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, ToolError

from . import editing
from .api import Api
from .calls import auth
from .calls.client import Client
from .calls.request import Catalog
from .calls.router import Router
from .calls.transport import exchange, normal_url
from .changes.changing import Changes
from .changes.reading import Reader
from .drafting import old_drafts
from .source import Source
from .spec.operations import Spec
from .tables import key, option


def build(config: HostConfig, spec: Spec | None, classes: bytes) -> Api:
    assert spec
    url = normal_url(config.url, key(config, "url"))
    rules = old_drafts.classify(spec, classes, config.classes, option("--host", config))
    rules = editing.remarked(rules, classes)
    client = Client(url, config, config.auth or auth.infer_scheme(spec))
    return Changes(Reader(Catalog(url, spec, Router(spec.operations), rules), client))


async def find_problems(config: HostConfig) -> list[str]:
    try:
        api = await Source(config, partial(build, config)).load()
        scheme = config.auth or auth.infer_scheme(api.catalog.spec)
        signed_in = auth.credential(config.token_file, scheme)
    except ConfigError as error:
        return [str(error)]
    classes, operations = api.catalog.classes, api.catalog.spec.operations
    problems = list(classes.warnings)
    if closed := len(operations) - len(classes.rules):
        problems.append(
            f"{closed} of {len(operations)} operations have no class and are refused. "
            f"`cognix classes check{option('--host', config)}` lists them."
        )
    if config.token_file and not signed_in and (config.auth or api.catalog.spec.security):
        problems.append(f"{config.token_file} holds no token. Save the app's token in it.")
    try:
        await exchange("HEAD", api.catalog.url, {})
    except (ToolError, OutcomeUnknown) as error:
        problems.append(f"{error} Start the app, or correct [{config.table}] url in config.toml.")
    return problems
