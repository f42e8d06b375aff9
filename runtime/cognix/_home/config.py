"""`config.toml`: the wiring, which no tool can change."""

import difflib
import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from attrs import asdict, evolve, field, fields, fields_dict, frozen

from cognix._model.errors import ConfigError
from cognix._model.json_values import Json, JsonObject
from cognix._model.strict import UNLISTED, Invalid, parse
from cognix._model.toml import BACKSLASHES, decode_toml

from .host_config import MAIN, HostConfig, origin

T = TypeVar("T")

MAX_AGENTS = 32
_HOST_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")


@frozen(kw_only=True)
class BrainConfig:
    protocol: str | None = None
    command: tuple[str, ...] | None = None
    env: dict[str, str] = field(factory=dict, repr=False)
    allow_unproven: bool = False
    silence_seconds: float | None = None
    tool_timeout_seconds: float | None = None


@frozen(kw_only=True)
class AgentsConfig:
    limit: int = 4
    folders: dict[str, tuple[str, ...]] = field(factory=dict)
    """Where agents may work, each with the exact commands that need no card there."""


@frozen(kw_only=True)
class Config:
    brain: str | None = None
    port: int | None = None
    public_url: str | None = None
    drift_check: bool = True
    idle_seconds: float = 600
    card_seconds: float = 1800
    host: HostConfig = field(factory=HostConfig)
    hosts: dict[str, HostConfig] = field(factory=dict)
    brains: dict[str, BrainConfig] = field(factory=dict)
    agents: AgentsConfig = field(factory=AgentsConfig)
    tables: dict[str, JsonObject] = field(factory=dict, repr=False, metadata={UNLISTED: True})
    """The plugins' own tables, by name. Each plugin checks its own."""


def load_config(path: Path) -> Config:
    """Read and check the file; one that is not there means the defaults."""
    try:
        data = decode_toml(path.read_bytes(), path)
        tables = {key: data.pop(key) for key in list(data) if _is_plugins(key, data[key])}
        main, named = data.pop("host", {}), data.pop("hosts", {})
        if not isinstance(named, dict):
            raise Invalid("`hosts` must have a table for each host, as in [hosts.shop].")
        every = [_host(name, table, path) for name, table in [(None, main), *named.items()]]
        host, *others = (_with_own_token(it, every, path) for it in every)
        hosts = {it.name: it for it in others}
        config = evolve(parse(data, Config), host=host, hosts=hosts, tables=tables)
        if config.host.problem and not hosts:
            raise ConfigError(config.host.problem)
        _check(config)
        _check_names(config)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply.") from None
    except Invalid as error:
        raise ConfigError(f"{path}: {error}") from None
    return _anchor(config, path.parent)


def plugin_table(config: Config, path: Path, name: str, record: type[T]) -> T | None:
    return _record(config.tables[name], record, name, path) if name in config.tables else None


def with_options(host: HostConfig, record: type | None, path: Path) -> HostConfig:
    """The host with its other keys as its kind's own record. Raises `ConfigError`."""
    if record is None:
        _record(host.options or {}, HostConfig, host.table, path)  # which names any such key
        return host
    return evolve(host, options=_record(host.options or {}, record, host.table, path))


def anchored(folder: Path, path: Path | str) -> Path:
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path's raises on `~nobody`)


def _record(table: JsonObject, record: type[T], name: str, path: Path) -> T:
    try:
        read: Any = parse(table, record, under=name)
    except Invalid as error:
        raise ConfigError(f"{path}: {error}") from None
    values = asdict(read, recurse=False).items()
    paths = {key: anchored(path.parent, it) for key, it in values if isinstance(it, Path)}
    return cast(T, evolve(read, **paths))


def _host(name: str | None, table: Json, path: Path) -> HostConfig:
    """`[host]`, or `[hosts.NAME]`. What is wrong with the table becomes its `problem`."""
    blank = HostConfig(name=name or MAIN)
    if name == MAIN:
        raise Invalid("`hosts.main` needs another name: `main` is the name of [host].")
    if name is not None and not _HOST_NAME.fullmatch(name):
        rule = "up to 32 lower-case letters, digits, - and _"
        return evolve(blank, problem=f"{path}: `hosts.{name}` needs another name: {rule}.")
    ours = [it.name for it in fields(HostConfig) if UNLISTED not in it.metadata]
    given = table if isinstance(table, dict) else {}
    options = {key: value for key, value in given.items() if key not in ours}
    try:
        host = parse(
            {key: given[key] for key in ours if key in given} if given else table,
            HostConfig,
            under=blank.table,
        )
        named = [("spec", host.spec), ("classes", host.classes), ("token_file", host.token_file)]
        _check_paths(
            (f"{blank.table}.{key}", it)
            for key, it in [*named, *(("docs", it) for it in host.docs)]
        )
        urls = _docs_urls(given.get("docs", ()), f"{blank.table}.docs")
    except Invalid as error:
        return evolve(blank, kind=str(given.get("kind", blank.kind)), problem=f"{path}: {error}")
    whole = partial(anchored, path.parent)
    return evolve(
        host,
        name=blank.name,
        options=options or None,
        spec=str(whole(host.spec)) if host.spec and "://" not in host.spec else host.spec,
        classes=whole(host.classes) if host.classes else None,
        token_file=whole(host.token_file) if host.token_file else None,
        docs=tuple(whole(it) for it in given.get("docs", ()) if it not in urls),
        docs_urls=urls,
    )


def _docs_urls(entries: Iterable[str], key: str) -> tuple[str, ...]:
    urls = tuple(dict.fromkeys(it for it in entries if re.match(r"\s*[a-zA-Z][\w+]*://", it)))
    for url in urls:
        if "@" in url.split("/")[2]:
            raise Invalid(f"`{key}` has an address with a user name or a password. Remove them.")
        if not _is_web_address(url):
            raise Invalid(f"`{key}` has {url!r}, which is neither a path nor an http(s) address.")
    return urls


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _with_own_token(host: HostConfig, every: Iterable[HostConfig], path: Path) -> HostConfig:
    """Two apps with one token file are both closed, since nothing tells whose the token is."""
    for other in every:
        if not (host.token_file and other.token_file) or origin(other) == origin(host):
            continue
        if os.path.realpath(host.token_file) == os.path.realpath(other.token_file):
            both = f"`{host.table}` and `{other.table}` are two apps with one `token_file`"
            return evolve(host, problem=f"{path}: {both}. Give each its own.")
    return host


def _is_plugins(key: str, value: object) -> bool:
    """A table that is neither one of ours nor a slip for one."""
    ours = [key for key in fields_dict(Config) if key != "tables"]
    return isinstance(value, dict) and not difflib.get_close_matches(key.lower(), ours, cutoff=0.8)


def _check(config: Config) -> None:
    if config.port is not None and not 0 <= config.port <= 65535:
        raise Invalid("`port` must be from 0 to 65535; 0 picks a free one.")
    if config.public_url is not None and not re.fullmatch(
        r"https://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?/?", config.public_url, re.ASCII | re.I
    ):
        raise Invalid('`public_url` must be an https address with no path: "https://me.example".')
    if not 1 <= config.agents.limit <= MAX_AGENTS:
        raise Invalid(f"`agents.limit` must be from 1 to {MAX_AGENTS}.")
    durations: dict[str, float | None] = {
        "idle_seconds": config.idle_seconds,
        "card_seconds": config.card_seconds,
    }
    for name, brain in config.brains.items():
        if name == "none" or not name.replace("-", "").replace("_", "").isalnum():
            raise Invalid(f"`brains.{name}` needs another name: letters, digits, - and _.")
        if brain.command is not None and not (brain.command and brain.command[0]):
            raise Invalid(f'`brains.{name}.command` is empty. Write it as ["program", "argument"].')
        durations[f"brains.{name}.silence_seconds"] = brain.silence_seconds
        durations[f"brains.{name}.tool_timeout_seconds"] = brain.tool_timeout_seconds
    for key, seconds in durations.items():
        if seconds is not None and not 0 < seconds <= 365 * 86400:
            raise Invalid(f"`{key}` must be more than 0, and at most a year.")


def _check_names(config: Config) -> None:
    """Paths and variables that the system would refuse, or take for something else."""
    named: list[tuple[str, str]] = [("agents.folders", path) for path in config.agents.folders]
    for name, brain in config.brains.items():
        command = brain.command or ()
        named += [(f"brains.{name}.command", program) for program in command[:1]]
        if any("\0" in text for text in (*command, *brain.env, *brain.env.values())):
            raise Invalid(f"`brains.{name}` has a NUL character in its `command` or `env`.")
        if any("=" in variable for variable in brain.env):
            raise Invalid(f'`brains.{name}.env` has = in a name. Write {{ NAME = "value" }}.')
    _check_paths(named)


def _check_paths(named: Iterable[tuple[str, Path | str | None]]) -> None:
    for key, path in named:
        if re.search(r"[\x00-\x1f]", str(path)):
            raise Invalid(f"`{key}` has a control character, such as \\n or \\t. {BACKSLASHES}")


def _anchor(config: Config, folder: Path) -> Config:
    """Make every relative path start from the config's own folder."""

    whole = partial(anchored, folder)

    def command(words: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return (str(whole(words[0])), *words[1:]) if words and "/" in words[0] else words

    return evolve(
        config,
        public_url=config.public_url and config.public_url.lower().rstrip("/").removesuffix(":443"),
        agents=evolve(
            config.agents,
            folders={str(whole(path)): it for path, it in config.agents.folders.items()},
        ),
        brains={
            name: evolve(brain, command=command(brain.command))
            for name, brain in config.brains.items()
        },
    )
