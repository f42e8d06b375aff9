"""Finds an installed copy of a package, and refuses one that did not come from an index.

Anyone can register a name that is free on an index. For a copy that came from a folder, a file or a
repository, their release would be announced as its update.
"""

import contextlib
import json
import os
import re
import shutil
from importlib import metadata
from pathlib import Path

from cognix.plugin import JsonObject, ToolError, decode_text

_INDEX_CLIENTS = ("pip", "uv", "poetry", "pdm")
_LAUNCHER_BYTES = 4096
_PROGRAM = re.compile(rb"(?<![\w/.-])/[\w/.@+-]*/bin/[\w.+-]+")


def not_from_an_index(package: str, evidence: str) -> ToolError:
    return ToolError(
        f"This copy of {package} did not come from an index: {evidence}. A package of that name "
        "there may be someone else's, so it is not watched. Update it as you installed it."
    )


def python_version(package: str, command: str | None = None) -> str | None:
    """Return the version in the Python of `command`, or else in ours. None if it is not there."""
    if command is None:
        copies = metadata.distributions(name=package)
    else:
        copies = metadata.distributions(name=package, path=_site_folders(command))
    if (copy := next(iter(copies), None)) is None:
        return None
    if copy.read_text("direct_url.json") is not None:  # installers write it for all but a name
        raise not_from_an_index(package, "it was installed from a folder, a file or a repository")
    installer, *_ = (copy.read_text("INSTALLER") or "").lower().split() or ["no known installer"]
    if installer not in _INDEX_CLIENTS:
        raise not_from_an_index(package, f"it was put there by {installer}")
    return copy.version


def npm_version(package: str, folder: Path) -> str | None:
    """Return the version of the package in `folder`. None if there is no package."""
    if "version" not in (manifest := _manifest(folder)):
        return None
    if "node_modules" not in folder.resolve().parts:
        raise not_from_an_index(package, "it is a link to a folder")
    if manifest.get("private"):
        raise not_from_an_index(package, "it is marked private")
    if manifest.get("name", package) != package:
        raise not_from_an_index(package, "it is another package, installed under that name")
    return str(manifest["version"])


def check_program(command: str, package: str, *, on_npm: bool) -> None:
    """Refuse a program whose own files say that it did not come from the index.

    One that has no such files, like a lone binary, is taken on the word of the watch.
    """
    if not on_npm:
        python_version(package, command)
    elif program := shutil.which(command):
        for folder in Path(program).resolve().parents:
            if _manifest(folder).get("name") == package:
                npm_version(package, folder)
                return


def _site_folders(command: str) -> list[str]:
    """Where a program's packages may be: beside it, or beside a program that it starts."""
    if not (found := shutil.which(command)):
        return []
    programs = [Path(found).resolve()]
    with contextlib.suppress(OSError), programs[0].open("rb") as file:
        programs += (Path(os.fsdecode(it)) for it in _PROGRAM.findall(file.read(_LAUNCHER_BYTES)))
    return [
        str(folder)
        for program in programs
        for folder in program.parent.parent.glob("lib*/python*/*-packages")
    ]


def _manifest(folder: Path) -> JsonObject:
    with contextlib.suppress(OSError, ValueError, RecursionError):
        manifest = json.loads(decode_text((folder / "package.json").read_bytes()))
        if isinstance(manifest, dict):
            return manifest
    return {}
