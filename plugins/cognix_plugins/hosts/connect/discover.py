"""Finds an app's spec from any address of the app, by GETs at that origin alone."""

import contextlib
import html
import re
from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import urljoin, urlsplit

import trio
from attrs import Factory, define, evolve, frozen

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, ToolError

from ..openapi import bases, probing
from ..openapi.calls import auth
from ..openapi.calls.transport import Reply, exchange, origin
from ..openapi.loading import AppDown, load_spec
from ..openapi.spec.document import MAX_BYTES
from ..openapi.spec.operations import Spec, is_url
from ..openapi.tables import MAIN

_FOLDERS = ("", "/api", "/api/v1", "/api/v2", "/api/v3", "/v1", "/docs", "/api/docs", "/swagger")
_FILES = ("openapi.json", "openapi.yaml", "swagger.json", "swagger.yaml", "spec.yaml", "docs.json")
_USUAL_PLACES = (
    *(f"{folder}/{file}" for folder in _FOLDERS for file in _FILES),
    *("/openapi.yml", "/swagger.v1.json", "/swagger/v1/swagger.json", "/openapi/v1.json"),
    *("/swagger/doc.json", "/v3/api-docs", "/v2/api-docs", "/api-json", "/api/schema/"),
    *("/q/openapi", "/openapi/v2", "/api/openapi/specification", "/.well-known/openapi.json"),
    *("/schema/openapi.json", "/documentation/json", "/docs/json", "/docs/api.json", "/__api__"),
)
_DOCS_PAGES = (
    *("/", "/api", "/docs", "/api/docs", "/api/v1/docs", "/api-docs", "/redoc", "/swagger"),
    *("/swagger-ui/index.html", "/api/swagger", "/apidocs/", "/.well-known/api-catalog"),
)
_FILE_ENDINGS = (".json", ".yaml", ".yml")
_AT_ONCE = 6
_MOST_NAMED = 24
_SECONDS = 30.0

_LINK = re.compile(r"<([^>]*)>[^,]*\brel=\"?[^\",]*\b(?:service-desc|service-doc|describedby)")
_QUOTED = re.compile(r"""["'`]([^"'`\s<>]{1,300})(?=["'`])""")
_CALLED_A_SPEC = re.compile(
    r"""(?:spec[-_]?url|Redoc\.init|apiDescriptionUrl)["']?\s*[=:(]\s*["'`]([^"'`\s<>]+)""", re.I
)
_GIVEN_TO_A_VIEWER = re.compile(r"""\b(?:config)?url["']?\s*[=:]\s*["'`]([^"'`\s<>]+)""", re.I)
_VIEWER = re.compile(r"SwaggerUIBundle|SwaggerUI\(|api-reference")
_NAMED_LIKE_DOCS = re.compile(
    r"(?:^|/)(?:[\w.-]*(?:openapi|swagger|api-?docs?)[\w.-]*\.(?:json|ya?ml)|swagger-initializer\.js"
    r"|(?:openapi|swagger(?:-ui)?|redoc|api-?docs?|api/docs?)(?:/|/index\.html)?)$",
    re.IGNORECASE,
)
_NEVER_FOLLOWED = re.compile(r"(?:log|sign)[-_]?(?:out|off)", re.IGNORECASE)


class SignInFirst(ConfigError):
    """The app shows no spec to a stranger, and may show one for the right token."""


@frozen
class Found:
    spec: Spec
    location: str
    bases: Sequence[str]
    """Where the API may start. Always on the owner's origin, whatever the spec says."""


async def discover(config: HostConfig) -> Found:
    """Look at `config.url`, at what it names and under it, unless `config` names the spec."""
    url = config.url or ""
    found = await _named(config, config.spec) if config.spec else await _search(config, url)
    location, spec = found
    is_of_docs = url == location.rstrip("/") or _NAMED_LIKE_DOCS.search(url)
    typed = bases.app_root(url.rpartition("/")[0]) if is_of_docs and urlsplit(url).path else url
    return Found(spec, location, bases.candidates(typed, spec, location))


async def _named(config: HostConfig, location: str) -> tuple[str, Spec]:
    try:
        return location, await load_spec(location, config)
    except AppDown:
        raise
    except ConfigError:
        is_its_own = is_url(location) and origin(location) == origin(config.url or "")
        reply = await probing.get(location) if is_its_own else ""
        if isinstance(reply, Reply) and probing.is_denial(reply):
            raise _sign_in_first(config, location, reply) from None
        raise


async def _search(config: HostConfig, url: str) -> tuple[str, Spec]:
    if url.endswith(_FILE_ENDINGS):
        return await _named(config, url)
    search = _Search(config, url)
    if found := await search.run():
        return found
    if auth.read_token(config.token_file):
        for scheme, credential in (await _that_sign_in(config, search.denied)).items():
            if found := await _Search(evolve(config, auth=scheme), url, credential).run():
                return found
            search.denied.clear()  # the token is not what is missing
    name = "NAME" if config.name == MAIN else config.name
    if address := await mcp_address(url):
        raise ConfigError(
            f"No OpenAPI file is at {url}, but an MCP server is. Connect that: "
            f"`cognix connect --name {name} --mcp {address}`."
        )
    if search.moved:
        raise ConfigError(f"{url} redirects to {search.moved}. If that is your app, connect that.")
    if search.denied:
        raise _sign_in_first(config, *next(iter(search.denied.items())))
    raise ConfigError(
        f"No OpenAPI file is at {url} or in the usual places there. Name it with --spec FILE or "
        "--spec URL: many apps keep it with their source or their docs. If the app has an MCP "
        f"server instead, run `cognix connect --name {name} --mcp -- COMMAND`."
    )


@define
class _Search:
    """One pass over the places, as a stranger or with one credential."""

    _config: HostConfig
    _url: str
    _credential: auth.Credential | None = None
    denied: dict[str, Reply] = Factory(dict)
    moved: str | None = None
    """Another origin, to which the owner's address redirects."""
    _folders: list[str] = Factory(list)
    """Where the owner's address redirects to within the origin, if that is a folder."""
    _seen: set[str] = Factory(set)
    _followed: int = 0

    async def run(self) -> tuple[str, Spec] | None:
        url = self._url
        if found := await self._visit([url]):
            return found
        roots = dict.fromkeys([url, *self._folders, bases.app_root(url), origin(url)])
        places = [root + it for root in roots for it in (*_USUAL_PLACES, *_DOCS_PAGES)]
        for at in range(0, len(places), _AT_ONCE):
            if found := await self._visit(places[at : at + _AT_ONCE]):
                return found
        return None

    async def _visit(self, group: Sequence[str]) -> tuple[str, Spec] | None:
        places = [it for it in group if it not in self._seen]
        self._seen.update(places)
        replies = await probing.each(partial(_fetch, self._credential), places)
        named: list[str] = []
        for place, reply in zip(places, replies, strict=True):
            if isinstance(reply, str):
                if place == self._url and not self._credential:
                    raise AppDown(f"{reply} Is the app running?")
            elif probing.is_denial(reply):
                self.denied[place] = reply
            elif spec := await self._as_spec(place, reply):
                return place, spec
            else:
                named += (more := list(self._named_by(place, reply)))
                if place == self._url and not reply.ok:
                    self._folders += [it.rstrip("/") for it in more[-1:] if it.endswith("/")]
        named = [it for it in dict.fromkeys(named) if it not in self._seen]
        named = named[: _MOST_NAMED - self._followed]
        self._followed += len(named)
        return await self._visit(named) if named else None

    async def _as_spec(self, place: str, reply: Reply) -> Spec | None:
        """Raises `ConfigError` for a file that says it is a spec and cannot be read."""
        says_so = re.search(
            rb"""(?:^|["'{])(?:openapi|swagger)["']?\s*:\s*["']?[23]""", reply.data, re.M
        )
        if not (reply.ok and says_so) or probing.is_page(reply) or place.endswith(".js"):
            return None
        return await load_spec(place, self._config)

    def _named_by(self, place: str, reply: Reply) -> Iterator[str]:
        """A page may know its app by another name, so only the path is taken from an address."""
        for address in _addresses(reply):
            try:
                parts = urlsplit(urljoin(place, html.unescape(address).replace("\\/", "/")))
            except ValueError:
                continue
            is_elsewhere = origin(parts.geturl()) != origin(place)
            if is_elsewhere and not reply.ok and place == self._url:
                self.moved = origin(parts.geturl())
            is_plain = parts.path.startswith("/") and parts.geturl().isprintable()
            if is_plain and not _NEVER_FOLLOWED.search(parts.path):
                yield origin(place) + parts.path + (f"?{parts.query}" if parts.query else "")


def _addresses(reply: Reply) -> list[str]:
    """Those that a reply gives for a spec or a page of API docs. No other link is followed."""
    found = _LINK.findall(reply.headers.get("link", ""))
    if 300 <= reply.status < 400 and "location" in reply.headers:
        found.append(reply.headers["location"])
    text = reply.data[: 2**19].decode(errors="replace") if reply.ok else ""
    found += _CALLED_A_SPEC.findall(text)
    found += _GIVEN_TO_A_VIEWER.findall(text) if _VIEWER.search(text) else []
    return found + [it for it in _QUOTED.findall(text) if _NAMED_LIKE_DOCS.search(it)]


async def _fetch(credential: auth.Credential | None, url: str) -> Reply | str:
    with trio.move_on_after(_SECONDS):  # some apps take long to make their spec
        try:
            return await exchange("GET", url, {}, limit=MAX_BYTES, credential=credential)
        except (ToolError, OutcomeUnknown) as error:
            return str(error)
    return f"{url} did not answer within {_SECONDS:g} seconds."


async def _that_sign_in(config: HostConfig, denied: dict[str, Reply]) -> dict[str, auth.Credential]:
    """The scheme that lifts a refusal. With no refusal to go by, the likeliest."""
    signed = probing.credentials(config, [config.auth] if config.auth else auth.USUAL)
    if not denied:
        return dict(list(signed.items())[:1])
    for place in sorted(denied, key=lambda it: not it.endswith(_FILE_ENDINGS))[:2]:
        for scheme, credential in signed.items():
            reply = await _fetch(credential, place)
            if isinstance(reply, Reply) and not probing.is_denial(reply):
                return {scheme: credential}
    return {}


def _sign_in_first(config: HostConfig, place: str, reply: Reply) -> SignInFirst:
    asks = f"{place} answered {reply.status}"
    if auth.read_token(config.token_file):
        return SignInFirst(
            f"The app does not accept the token, however it is sent: {asks}. Give a valid one, "
            "or name a copy of its OpenAPI file with --spec."
        )
    return SignInFirst(
        f"The app shows no OpenAPI file without a sign-in: {asks}. Save its token in a file and "
        "add --token-file FILE, or name a copy of the spec with --spec."
    )


async def mcp_address(url: str) -> str | None:
    """An MCP server refuses a plain GET in JSON-RPC's words, or says where to sign in."""
    for address in dict.fromkeys([url, f"{url}/mcp", f"{origin(url)}/mcp", f"{url}/api/mcp"]):
        with trio.move_on_after(probing.SECONDS):
            try:
                reply = await exchange("GET", address, {"Accept": "application/json"}, limit=2**16)
            except (ToolError, OutcomeUnknown):
                continue
            value, is_named_so = reply.value(), address.endswith("/mcp")
            asks = "resource_metadata" in reply.headers.get("www-authenticate", "")
            takes_posts = reply.status == 405 and "POST" in reply.headers.get("allow", "")
            speaks = isinstance(value, dict) and "jsonrpc" in value
            if speaks or (is_named_so and (asks or takes_posts)):
                return address
    return None


async def speaks_old_mcp(url: str) -> bool:
    """Such a server opens a stream that never ends, and first names where to post."""
    with trio.move_on_after(probing.SECONDS), contextlib.suppress(ToolError, OutcomeUnknown):
        reply = await exchange("GET", url, {"Accept": "text/event-stream"}, limit=16)
        return re.match(rb"event: ?endpoint", reply.data) is not None
    return False
