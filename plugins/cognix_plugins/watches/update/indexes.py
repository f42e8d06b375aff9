"""Asks the owner's package indexes for a latest version. No watch can say where they are."""

import configparser
import contextlib
import json
import os
import re
from pathlib import Path
from urllib.parse import quote

import httpx2
import trio
from attrs import frozen
from packaging.utils import canonicalize_version

from cognix.plugin import Json, NotTextError, ToolError, decode_text

MAX_REPLY = 16 * 2**20
PATIENCE_SECONDS = 15

_PUBLIC_PYPI = re.compile(r"https?://(?:\w+\.)?pypi\.(?:python\.)?org\b", re.IGNORECASE)


@frozen
class Listing:
    latest: str
    has_installed: bool | None
    """Whether the index has the installed version too. None if it does not say."""


async def on_pypi(package: str, installed: str) -> Listing:
    root = _pip_index().rstrip("/").removesuffix("/simple").removesuffix("/pypi")
    match await _get(f"{root}/pypi/{package}/json", package, "PIP_INDEX_URL"):
        case {"info": {"version": str(latest)}, "releases": dict(releases)}:
            wanted = canonicalize_version(installed)
            return Listing(latest, wanted in map(canonicalize_version, releases))
        case {"info": {"version": str(latest)}}:
            return Listing(latest, None)
        case _:
            raise ToolError("The index does not speak PyPI's JSON API. Check PIP_INDEX_URL.")


async def on_npm(package: str, installed: str) -> Listing:
    root, name = _npm_registry(package).rstrip("/"), quote(package, safe="@")

    async def has(version: str) -> bool:
        try:
            await _get(f"{root}/{name}/{quote(version, safe='')}", package, "npm_config_registry")
        except _Missing:
            return False
        return True

    match await _get(f"{root}/-/package/{name}/dist-tags", package, "npm_config_registry"):
        case {"latest": str(latest)}:
            if latest == installed or await has(installed.partition("+")[0]):
                return Listing(latest, True)
            return Listing(latest, False if await has(latest) else None)
        case _:
            raise ToolError(f"The registry names no latest {package}. Check npm_config_registry.")


def is_public_pypi() -> bool:
    return bool(_PUBLIC_PYPI.match(_pip_index()))


class _Missing(ToolError):
    """The index answered 404."""


def _pip_index() -> str:
    if url := os.environ.get("PIP_INDEX_URL") or os.environ.get("UV_DEFAULT_INDEX"):
        return url
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for path in folder / "pip/pip.conf", Path.home() / ".pip/pip.conf", Path("/etc/pip.conf"):
        config = configparser.RawConfigParser(strict=False)
        try:
            config.read_string(_read(path))
        except configparser.Error:
            raise ToolError(f"{path} is not a valid pip.conf. Correct it.") from None
        for key in "index-url", "index_url":
            if url := config.get("global", key, fallback=None):
                return url
    return "https://pypi.org"


def _npm_registry(package: str) -> str:
    uncommented = re.sub(r"\s[#;].*", "", _read(Path.home() / ".npmrc"))
    lines = (line.partition("=") for line in uncommented.splitlines())
    config = {key.strip(): value.strip(" \t\"'") for key, _, value in lines}
    return (
        config.get(f"{package.partition('/')[0]}:registry")
        or os.environ.get("npm_config_registry")  # noqa: SIM112
        or os.environ.get("NPM_CONFIG_REGISTRY")
        or config.get("registry")
        or "https://registry.npmjs.org"
    )


def _read(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError:
        return ""
    except NotTextError as error:  # to go on without it would be to ask the wrong index
        raise ToolError(str(error)) from None


async def _get(address: str, package: str, variable: str) -> Json:
    """The JSON at an address, or None. An error shows only the host: the rest may be a secret."""
    try:
        url = httpx2.URL(address)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolError(f"The index's address is not an http or https URL. Check {variable}.")
    host = url.netloc.decode()
    try:
        status, data = await _download(url)
    except (httpx2.HTTPError, trio.TooSlowError):
        raise ToolError(f"{host} does not answer. Check the network and {variable}.") from None
    if status == 404:
        raise _Missing(f"{host} has no package {package}. Check the name and {variable}.")
    if status != 200:
        raise ToolError(f"{host} answered {status} for {package}. If it lasts, check {variable}.")
    if len(data) > MAX_REPLY:
        raise ToolError(f"{host} sent over {MAX_REPLY >> 20} MiB on {package}. Delete this watch.")
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(data.decode("utf-8-sig"))
    return None


async def _download(url: httpx2.URL) -> tuple[int, bytearray]:
    local = url.host in ("localhost", "127.0.0.1", "::1")  # never through a proxy
    data = bytearray()
    with trio.fail_after(PATIENCE_SECONDS):
        async with (
            httpx2.AsyncClient(follow_redirects=True, timeout=None, trust_env=not local) as client,
            client.stream("GET", url) as response,
        ):
            with trio.CancelScope() as reading:
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY:
                        reading.cancel()  # `break` would leave httpx2's inner generators open
    return response.status_code, data
