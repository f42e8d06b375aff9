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

from cognix.plugin import Json, NotTextError, ToolError, decode_text

MAX_REPLY = 16 * 2**20
PATIENCE_SECONDS = 15


async def latest_on_pypi(package: str) -> str:
    root = _pip_index().rstrip("/").removesuffix("/simple").removesuffix("/pypi")
    match await _get(f"{root}/pypi/{package}/json", package, "PIP_INDEX_URL"):
        case {"info": {"version": str(version)}}:
            return version
        case _:
            raise ToolError("The index does not speak PyPI's JSON API. Check PIP_INDEX_URL.")


async def latest_on_npm(package: str) -> str:
    root = _npm_registry(package).rstrip("/")
    url = f"{root}/-/package/{quote(package, safe='@')}/dist-tags"
    match await _get(url, package, "npm_config_registry"):
        case {"latest": str(version)}:
            return version
        case _:
            raise ToolError(f"The registry names no latest {package}. Check npm_config_registry.")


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
        raise ToolError(f"{host} has no package {package}. Check the name and {variable}.")
    if status != 200:
        raise ToolError(f"{host} answered {status} for {package}. If it lasts, check {variable}.")
    if len(data) > MAX_REPLY:
        raise ToolError(f"{host} sent over {MAX_REPLY >> 20} MiB on {package}. Delete this watch.")
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(data)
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
