"""Reads the files in which the owner has set up a CLI, and asks it things outside a session.

A missing file is an empty one. A broken one is an error: to go on without it could send the
conversation to the wrong provider.
"""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from cognix.plugin import BrainError, Json, JsonObject, decode_text


def owners_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, ValueError) as error:
        raise BrainError(f"{path} cannot be read: {error}") from None


def read_settings(path: Path, parse: Callable[[str], Json]) -> JsonObject:
    return parse_settings(read_text(path), parse, origin=path)


def parse_settings(source: str, parse: Callable[[str], Json], *, origin: Path | str) -> JsonObject:
    """`parse` raises `ValueError`."""
    try:
        settings = parse(source) if source.strip() else {}
    except (ValueError, RecursionError) as error:
        raise BrainError(f"{origin} cannot be read: {error}") from None
    if not isinstance(settings, dict):
        raise BrainError(f"{origin} cannot be read: it is not a table of settings.")
    return settings


def parse_yaml(source: str, *, typed: bool = True) -> Json:
    """Unless `typed`, every value is text."""
    import yaml

    try:
        return yaml.load(source, yaml.SafeLoader if typed else yaml.BaseLoader) or {}
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        # The parser's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"it is not valid YAML{where}.") from None


def ask(
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: Path | str,
    seconds: float,
    *,
    check: bool = True,
) -> subprocess.CompletedProcess[bytes]:
    """Run a CLI's subcommand. Raises `OSError` or `subprocess.SubprocessError`."""
    return subprocess.run(
        argv,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=seconds,
        check=check,
    )
