"""A host's table in `config.toml`, as `cognix connect` reads and writes it for any kind of host."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from attrs import evolve
from tomlkit.items import InlineTable

from cognix.plugin import ConfigError, HostConfig, config_path, decode_text, host_config

from ..openapi.editing import replace_file
from ..openapi.tables import MAIN, file_suffix

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")


def check_name(name: str | None) -> None:
    if name is not None and not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} cannot be a host's name. Use up to 32 lower-case letters, digits, - and _, "
            "beginning with a letter or a digit."
        )


def host_so_far(name: str) -> HostConfig:
    """The host's table, or a blank one. Raises `ConfigError` if the file or that table is wrong."""
    try:
        return host_config(name)
    except ConfigError as error:
        is_the_files_fault = str(error) == _fault_of_main()
        if is_the_files_fault or name in _read().get("hosts", ()):
            raise
        return HostConfig(name=name)


def replaces(old: HostConfig, *, is_same_app: bool) -> bool:
    """Whether another app gives way. Only `main` may: a name that is taken is an error."""
    if old.kind == "local" or is_same_app:
        return False
    if old.name != MAIN:
        raise ConfigError(
            f"`{old.name}` is already the name of {old.url or old.kind}. "
            f"Choose another, or first run `cognix hosts remove {old.name}`."
        )
    return True


def with_files(
    old: HostConfig,
    place: str,
    *,
    is_same_app: bool,
    classes_file: Path | None = None,
    token_file: Path | None = None,
) -> HostConfig:
    """The host with the files that the options name, else those that are its own.

    One app's token must never be sent to another, nor its classes be taken for another's. So new
    files are named for their `place`, which is an origin or another word that tells the app, and
    cannot be those that a removed host has left.
    """
    kept = old if old.kind == "local" or is_same_app else HostConfig(name=old.name)
    others, beside = _files_of_others(old.name), config_path().with_name
    if old.name != MAIN:
        suffix = file_suffix(old.name, place)
    elif kept is old and not others.keys() & {
        beside(it).resolve() for it in ("classes.toml", "host-token")
    }:
        suffix = ""
    else:
        suffix = re.sub(r"\W+", "-", f"-{place.rpartition('://')[2]}")
    token_file = (token_file or kept.token_file or beside(f"host-token{suffix}")).absolute()
    if token_file != kept.token_file and (owner := others.get(token_file.resolve())):
        raise ConfigError(
            f"{token_file} belongs to the host `{owner}`. Name another file with --token-file."
        )
    classes_file = (classes_file or kept.classes or beside(f"classes{suffix}.toml")).absolute()
    return evolve(kept, classes=classes_file, token_file=token_file)


def make_folder() -> None:
    config_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)


def save(config: HostConfig, keys: Mapping[str, object]) -> None:
    """Set these keys of the host's table in one step, and keep every other line and comment.

    None removes a key. A path beside the config is written as its name.
    """
    folder, document = config_path().parent, _read()
    if config.name == MAIN:
        if "host" not in document:
            document["host"] = tomlkit.table()
        table = document["host"]
    else:
        hosts = document.get("hosts", {})
        if config.name not in hosts and isinstance(hosts, InlineTable):
            hosts[config.name] = tomlkit.inline_table()
        elif config.name not in hosts:  # as text, since tomlkit misplaces it among dotted keys
            document = tomlkit.parse(f"{tomlkit.dumps(document)}\n[{config.table}]\n")
        table = document["hosts"][config.name]
    for key, value in keys.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Path):
            table[key] = value.name if value.parent == folder else str(value)
        elif table.get(key) != value:
            table[key] = _inline(value) if isinstance(value, dict) else value
    make_folder()
    replace_file(config_path(), tomlkit.dumps(document))


def _inline(values: dict[str, object]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(values)
    return table


def _read() -> Any:
    path = config_path()
    return tomlkit.parse(decode_text(path.read_bytes(), path) if path.exists() else "")


def _fault_of_main() -> str | None:
    try:
        host_config()
    except ConfigError as error:
        return str(error)
    return None


def _files_of_others(name: str) -> dict[Path, str]:
    """The token and classes files of every other host, even a broken one, with its name."""
    document = _read()
    tables = {MAIN: document.get("host"), **document.get("hosts", {})}
    return {
        (config_path().parent / os.path.expanduser(file)).resolve(): other  # noqa: PTH111
        for other, table in tables.items()
        if other != name and isinstance(table, dict)
        for file in map(table.get, ("classes", "token_file"))
        if isinstance(file, str) and file.isprintable()
    }
