"""The `update` watch: a newer Cognix, or a newer version of a package that the owner names."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

from cognix.plugin import JsonObject, Report, ToolError, WatchKind, hookimpl, parameters

from .. import _program

if TYPE_CHECKING:
    from packaging.version import Version

_COGNIX = "cognix-copilot"
_NAMES = {
    "pypi": (r"[a-zA-Z0-9][\w.-]*", "a package's name, such as hermes-agent"),
    "npm": (r"(?:@[\w.-]+/)?[a-zA-Z0-9][\w.-]*", "a package's name, such as opencode-ai"),
    "command": (r"\w[\w.+-]*", "the bare name of a program on the PATH, such as claude"),
}
_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+(?:[.+-]?[a-zA-Z0-9]+)*+")
_ASK_THE_PROGRAM = "Install it, or give the watch a `command` whose --version tells its version."


@hookimpl
def cognix_watch_kinds() -> list[WatchKind]:
    kind = WatchKind(
        name="update",
        description="A newer Cognix, or pypi or npm package (installed: `command --version`).",
        title=_title,
        parameters=parameters(
            **{name: {"type": "string", "maxLength": 214} for name in _NAMES}, optional=[*_NAMES]
        ),
        check=_check,
        poll=_poll,
        every_minutes=12 * 60,
    )
    return [kind]


def _package(fields: JsonObject) -> str:
    return str(fields.get("npm") or fields.get("pypi") or _COGNIX)


def _title(fields: JsonObject) -> str:
    runs = f" (runs `{fields['command']} --version`)" if "command" in fields else ""
    return f"Updates of {_package(fields)}{runs}"


async def _check(fields: JsonObject) -> None:
    """Runs and sends nothing, since the watch may be only a brain's proposal."""
    for field, (pattern, meaning) in _NAMES.items():
        if field in fields and not re.fullmatch(pattern, fields[field], re.ASCII):
            raise ToolError(f"`{field}` must be {meaning}.")
    if "pypi" in fields and "npm" in fields:
        raise ToolError("Give `pypi` or `npm`, not both.")
    if "command" in fields and not fields.keys() & {"pypi", "npm"}:
        raise ToolError("Name the program's package too, as `pypi` or `npm`.")


async def _poll(fields: JsonObject) -> list[Report]:
    from . import indexes

    package, on_npm = _package(fields), "npm" in fields
    if "command" in fields:
        installed = await _version_of_program(fields["command"])
    else:
        installed = await _version_in_npm(package) if on_npm else _version_in_python(package)
    latest = await (indexes.latest_on_npm if on_npm else indexes.latest_on_pypi)(package)
    if _rank(latest, semver=on_npm) <= _rank(installed, semver=on_npm):
        return [Report(subject=package, state="current")]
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
    manifest = Path(said.stdout.strip(), package, "package.json")
    try:
        return str(json.loads(manifest.read_bytes())["version"])
    except (OSError, ValueError, LookupError):
        raise ToolError(f"{package} is not a global npm package. {_ASK_THE_PROGRAM}") from None


def _version_in_python(package: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        raise ToolError(f"{package} is not in Cognix's Python. {_ASK_THE_PROGRAM}") from None


def _rank(version: str, *, semver: bool) -> "Version":
    """In semver, whatever follows a dash comes before the release, and a build does not count."""
    from packaging.version import InvalidVersion, Version

    try:
        return Version(re.sub("-.*", ".dev0", version.partition("+")[0]) if semver else version)
    except InvalidVersion:
        raise ToolError(f"{version[:80]!r} is not a version. Check the watch's names.") from None
