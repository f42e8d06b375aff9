"""Compares the version of an installed copy with the latest on the index that it came from."""

import re
from functools import partial
from pathlib import Path

import trio
from packaging.version import InvalidVersion, Version

from cognix.plugin import Report, ToolError

from .. import _program
from . import COGNIX, indexes, origins

_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+(?:[.+-]?[a-zA-Z0-9]+)*+")
_ASK_THE_PROGRAM = "Install it, or give the watch a `command` whose --version tells its version."


async def check_origin(package: str, command: str | None, *, on_npm: bool) -> None:
    """Refuse a copy whose files say that it did not come from an index."""
    is_cognix = not on_npm and re.sub(r"[_.-]+", "-", package.lower()) == COGNIX
    if command:
        check = partial(origins.check_program, command, package, on_npm=on_npm)
        await trio.to_thread.run_sync(check)
    if is_cognix or not (on_npm or command):
        await trio.to_thread.run_sync(origins.python_version, package)
    if is_cognix and indexes.is_public_pypi():  # pip keeps no record of `--find-links`
        raise ToolError(
            "Cognix is not published on PyPI, so this copy did not come from there. If it came "
            "from an index of your own, set PIP_INDEX_URL to that."
        )


async def poll(package: str, command: str | None, *, on_npm: bool) -> list[Report]:
    await check_origin(package, command, on_npm=on_npm)
    if command:
        installed = await _version_of_program(command)
    else:
        installed = await (_version_in_npm if on_npm else _version_in_python)(package)
    listing = await (indexes.on_npm if on_npm else indexes.on_pypi)(package, installed)
    latest = listing.latest
    if _rank(latest, semver=on_npm) <= _rank(installed, semver=on_npm):
        return [Report(subject=package, state="current")]
    if listing.has_installed is False:
        raise origins.not_from_an_index(package, f"the index has no version {installed} of it")
    text = f"{package} {latest} is available. You have {installed}."
    return [Report(subject=package, state=latest, text=text, tone="problem")]


async def _version_of_program(command: str) -> str:
    said = await _program.run(command, "--version")
    if said.status:
        raise ToolError(f"`{command} --version` failed: {said.complaint}. Try it in a shell.")
    if not (found := _VERSION.search(f"{said.stdout}\n{said.stderr}")):
        raise ToolError(f"`{command} --version` shows no version. Name another `command`.")
    return found[0]


async def _version_in_npm(package: str) -> str:
    said = await _program.run("npm", "root", "--global", npm_config_update_notifier="false")
    if said.status:
        raise ToolError(f"`npm root --global` failed: {said.complaint}. Try it in a shell.")
    if version := origins.npm_version(package, Path(said.stdout.strip(), package)):
        return version
    raise ToolError(f"{package} is not a global npm package. {_ASK_THE_PROGRAM}")


async def _version_in_python(package: str) -> str:
    if version := await trio.to_thread.run_sync(origins.python_version, package):
        return version
    raise ToolError(f"{package} is not in Cognix's Python. {_ASK_THE_PROGRAM}")


def _rank(version: str, *, semver: bool) -> Version:
    """In semver, whatever follows a dash comes before the release, and a build does not count."""
    try:
        return Version(re.sub("-.*", ".dev0", version.partition("+")[0]) if semver else version)
    except InvalidVersion:
        raise ToolError(f"{version[:80]!r} is not a version. Check the watch's names.") from None
