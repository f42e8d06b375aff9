"""Reads a spec, and the files that it refers to, from a folder or from its app."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

import trio
from attrs import evolve

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, ToolError

from .calls import auth
from .calls.transport import exchange, origin
from .spec.document import MAX_BYTES, parse, parse_any
from .spec.operations import Spec, is_url, read_operations, require_operations
from .spec.references import References
from .stamps import stamp

MAX_FILES = 1000
MAX_HOPS = 20


class AppDown(ConfigError):
    """Nothing answers at the spec's address."""


class _NotServed(ConfigError):
    """The app answered, but not with a file."""


class _Unreadable(Exception):
    """A file that the spec refers to cannot be had. The message is a clause that says why."""


async def load_spec(location: str, config: HostConfig) -> Spec:
    """Read a spec from a file or a URL. The token goes only to the app's own origin."""
    if not is_url(location):
        path = Path(await trio.Path(location).resolve())
        stamps = {Path(location): stamp(Path(location))}
        data = await trio.to_thread.run_sync(_read, Path(location))
        beside = partial(trio.to_thread.run_sync, partial(_read_beside, path.parent, stamps))
        spec = await _assemble(data, location, path.as_uri(), beside, config.cache)
        return evolve(spec, stamps=stamps)
    try:
        return await _download(location, None, config.cache)
    except AppDown:
        raise
    except ConfigError as error:  # apps ask for a sign-in with a 401, a 404, a redirect or a page
        failure = error
    for credential in credentials(location, config):
        try:
            return await _download(location, credential, config.cache)
        except AppDown:
            raise
        except _NotServed:
            continue
        except ConfigError as error:
            failure = error
    raise failure


def credentials(url: str, config: HostConfig) -> list[auth.Credential]:
    if origin(url) != origin(config.url or ""):
        return []
    is_pair = ":" in auth.read_token(config.token_file)
    schemes = [config.auth] if config.auth else [s for s in auth.USUAL if s != "basic" or is_pair]
    return [found for it in schemes if (found := auth.credential(config.token_file, it))]


async def _download(url: str, credential: auth.Credential | None, cache: Path | None) -> Spec:
    try:
        reply = await exchange("GET", url, {}, limit=MAX_BYTES, credential=credential)
        if not reply.ok:
            raise _NotServed(f"The spec cannot be fetched: {url} answered {reply.status}.")
        return await _assemble(reply.data, url, url, partial(_fetch_beside, url, credential), cache)
    except (ToolError, OutcomeUnknown) as error:
        raise AppDown(f"The spec cannot be fetched: {error} Is the app running?") from None


async def _assemble(
    data: bytes, source: str, url: str, read: Callable[[str], Awaitable[bytes]], cache: Path | None
) -> Spec:
    """Each round reads the files that the one before found it lacked."""
    references = References(await trio.to_thread.run_sync(parse, data, source, cache), url)
    files, size, hops = 0, len(data), 0
    while True:
        references.wanted, references.broken = set(), {}
        spec = await trio.to_thread.run_sync(read_operations, references)
        if not references.wanted:
            return require_operations(spec, source)
        hops += 1
        for other in sorted(references.wanted):
            files += 1
            try:
                if files > MAX_FILES or hops > MAX_HOPS:
                    raise _Unreadable(f"a spec may have {MAX_FILES} files, {MAX_HOPS} deep")
                size += len(data := await read(other) if size <= MAX_BYTES else b"")
                if size > MAX_BYTES:
                    raise _Unreadable(f"the spec's files are over {MAX_BYTES >> 20} MiB in all")
                references.add(other, await trio.to_thread.run_sync(parse_any, data, other, cache))
            except _Unreadable as error:
                references.give_up(other, str(error))
            except ConfigError:  # its words would quote a file that may be no part of a spec
                references.give_up(other, "it cannot be read as JSON or YAML")


async def _fetch_beside(spec_url: str, credential: auth.Credential | None, url: str) -> bytes:
    if not url.lower().startswith(origin(spec_url) + "/"):
        raise _Unreadable("it is outside the spec's origin")
    reply = await exchange("GET", url, {}, limit=MAX_BYTES, credential=credential)
    if not reply.ok:
        raise _Unreadable(f"the app answered {reply.status}")
    return reply.data


def _read_beside(folder: Path, stamps: dict[Path, object], url: str) -> bytes:
    if not url.startswith("file:///"):
        raise _Unreadable("it is outside the spec's folder")
    try:
        named = Path(unquote(urlsplit(url).path))
        if not (path := named.resolve()).is_relative_to(folder):
            raise _Unreadable("it is outside the spec's folder")
        stamps[named] = stamp(named)
        if not (path.suffix.lower() in (".json", ".yaml", ".yml") and path.is_file()):
            raise _Unreadable("there is no such .json or .yaml file")
    except (OSError, ValueError, RuntimeError):  # too long a name, a null byte, a loop of links
        raise _Unreadable("it names no file") from None
    return _read(path)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"The spec {path} cannot be read: {error.strerror}.") from None
