"""What is wrong with a host, found by real calls, in words that say what to do."""

from cognix.plugin import ConfigError, HostConfig

from . import bases, probing
from .calls import auth
from .calls.request import Catalog
from .calls.transport import origin
from .probing import Finding, Prober, Standing
from .signing import wrong_scheme
from .source import Source
from .spec.operations import is_url
from .tables import option


async def find_problems(
    config: HostConfig, source: Source, refused: dict[str, Finding]
) -> list[str]:
    """`refused` lasts from check to check, so that a wrong token is tried in every scheme once."""
    url, spec = config.url or "", config.spec or ""
    is_served = is_url(spec) and origin(spec) == origin(url)
    if is_served and isinstance(reply := await probing.get(origin(url) + probing.NOWHERE), str):
        return [advice(config, Finding(Standing.DOWN, url, reply))]  # the spec would wait longer
    try:
        catalog = (await source.load()).catalog
        auth.credential(config.token_file, probing.first_scheme(config, catalog))
    except ConfigError as error:
        return [(is_served and await _why_no_spec(config, error)) or str(error)]
    problems = list(catalog.classes.warnings)
    total = len(catalog.spec.operations)
    if closed := total - len(catalog.classes.rules):
        problems.append(
            f"{closed} of {total} operations have no class and are refused. "
            f"`cognix classes check{option('--host', config)}` lists them."
        )
    return [*problems, *await _try(config, catalog, refused)]


def advice(config: HostConfig, finding: Finding, what: str = "token") -> str:
    """What is missing for a call to work. `what` is the kind of credential."""
    file = config.token_file or f"a file, and name it as token_file under [{config.table}]"
    key = f"[{config.table}] url in config.toml"
    match finding.standing:
        case Standing.NO_TOKEN:
            return f"The app wants a sign-in: {finding.evidence}. Save a {what} in {file}."
        case Standing.WRONG_TOKEN:
            return (
                f"The app does not accept the {what}, however it is sent: {finding.evidence}. "
                f"Save a valid one in {file}."
            )
        case Standing.NO_API:
            return f"The API is not at {finding.url}: {finding.evidence}. Correct {key}."
        case Standing.FAILING:
            return f"The app is failing, or is down behind its proxy: {finding.evidence}."
        case _:
            return f"{finding.evidence} Start the app, or correct {key}."


def credential_word(config: HostConfig, catalog: Catalog) -> str:
    return "user:password" if probing.first_scheme(config, catalog).lower() == "basic" else "token"


async def _try(config: HostConfig, catalog: Catalog, refused: dict[str, Finding]) -> list[str]:
    others = bases.candidates(bases.app_root(catalog.url), catalog.spec, config.spec or "")
    token = auth.read_token(config.token_file)
    found = await Prober(config, catalog).check(others, refused.get(token))
    refused.clear()
    if found.standing is Standing.WRONG_TOKEN:
        refused[token] = found
    if found.standing is Standing.UNTRIED:
        reply = await probing.get(origin(catalog.url) + probing.NOWHERE)
        is_down = isinstance(reply, str)
        return [advice(config, Finding(Standing.DOWN, found.url, str(reply)))] if is_down else []
    problems = []
    if found.url != catalog.url:
        problems.append(
            f'The API is not at {catalog.url}. Set url = "{found.url}" under [{config.table}] '
            "in config.toml."
        )
    if found.standing not in (Standing.WORKS, Standing.LIMITED):
        problems.append(advice(config, found, credential_word(config, catalog)))
    elif config.auth and found.scheme not in (None, config.auth):
        problems.append(wrong_scheme(config, found))
    return problems


async def _why_no_spec(config: HostConfig, error: ConfigError) -> str | None:
    """An app may show its spec only to those who are signed in."""
    spec = config.spec or ""
    if spec not in str(error):
        return None
    reply = await probing.get(spec)
    if isinstance(reply, str) or not probing.is_denial(reply):
        return None
    standing = Standing.WRONG_TOKEN if auth.read_token(config.token_file) else Standing.NO_TOKEN
    return advice(config, Finding(standing, spec, f"{spec} answered {reply.status}"))
