"""The `update` watch: a newer Cognix, or a newer version of a package that the owner names."""

import re

from cognix.plugin import JsonObject, Report, ToolError, WatchKind, hookimpl, parameters

COGNIX = "cognix-copilot"
_NAMES = {
    "pypi": (r"[a-zA-Z0-9][\w.-]*", "a package's name, such as hermes-agent"),
    "npm": (r"(?:@[\w.-]+/)?[a-zA-Z0-9][\w.-]*", "a package's name, such as opencode-ai"),
    "command": (r"\w[\w.+-]*", "the bare name of a program on the PATH, such as claude"),
}


@hookimpl
def cognix_watch_kinds() -> list[WatchKind]:
    name = {"type": "string", "maxLength": 214}
    kind = WatchKind(
        name="update",
        label="An update is out",
        description="A newer Cognix, or a PyPI or npm package newer than the installed command.",
        title=_title,
        parameters=parameters(
            pypi={**name, "title": "PyPI package"},
            npm={**name, "title": "npm package"},
            command={**name, "title": "Program", "description": "Run for the installed version."},
            optional=[*_NAMES],
        ),
        check=_check,
        poll=_poll,
        every_minutes=12 * 60,
    )
    return [kind]


def _package(fields: JsonObject) -> str:
    return str(fields.get("npm") or fields.get("pypi") or COGNIX)


def _title(fields: JsonObject) -> str:
    runs = f" (runs `{fields['command']} --version`)" if "command" in fields else ""
    return f"Updates of {_package(fields)}{runs}"


async def _check(fields: JsonObject) -> None:
    """Runs and sends nothing, since the watch may be only a brain's proposal."""
    from . import versions

    for field, (pattern, meaning) in _NAMES.items():
        if field in fields and not re.fullmatch(pattern, fields[field], re.ASCII):
            raise ToolError(f"`{field}` must be {meaning}.")
    if "pypi" in fields and "npm" in fields:
        raise ToolError("Give `pypi` or `npm`, not both.")
    if "command" in fields and not fields.keys() & {"pypi", "npm"}:
        raise ToolError("Name the program's package too, as `pypi` or `npm`.")
    await versions.check_origin(_package(fields), fields.get("command"), on_npm="npm" in fields)


async def _poll(fields: JsonObject) -> list[Report]:
    from . import versions

    return await versions.poll(_package(fields), fields.get("command"), on_npm="npm" in fields)
