"""The keys that an MCP server's table has beyond those of every host."""

import hashlib
import json
import os
import re
from pathlib import Path

from attrs import field, frozen

from cognix.plugin import (
    REDACTED,
    ConfigError,
    HostConfig,
    JsonObject,
    config_path,
    redact,
    register_secret,
)

from ..openapi.tables import check_url, key


@frozen(kw_only=True)
class Options:
    command: tuple[str, ...] = ()
    env: dict[str, str] = field(factory=dict, repr=False)
    cwd: Path | None = None
    sandbox: bool = True


def parse(config: HostConfig) -> Options:
    """For a command, which gets the table's keys as they stand in the file."""
    keys: JsonObject = {"command": [], "env": {}, "cwd": "", "sandbox": True} | (
        config.options or {}
    )
    command, env, cwd, sandbox, *_ = keys.values()
    fits = [*map(type, keys.values())] == [list, dict, str, bool]
    if not (fits and all(isinstance(it, str) for it in (*command, *env.values()))):
        raise ConfigError(
            f"config.toml: [{config.table}] has a wrong key. `cognix hosts` names it."
        )
    folder = config_path().parent / os.path.expanduser(cwd)  # noqa: PTH111
    return Options(command=tuple(command), env=env, cwd=folder if cwd else None, sandbox=sandbox)


def check(config: HostConfig) -> None:
    """Raises `ConfigError` unless the table names one server, and only keys that apply to it."""
    options: Options = config.options
    if bool(options.command) == bool(config.url):
        raise ConfigError(f'{key(config, "command")} or `url` is needed, as in ["notes-server"].')
    stray: dict[str, object]
    if config.url:
        check_url(config.url, key(config, "url"))
        stray = {"env": options.env, "cwd": options.cwd, "sandbox": not options.sandbox}
    else:
        stray = {"token_file": config.token_file, "auth": config.auth}
    for name, value in {**stray, "spec": config.spec}.items():
        if value:
            kind = "`url`" if config.url else "`command`"
            raise ConfigError(f"{key(config, name)} does not apply to an MCP server with a {kind}.")
    if str(config.auth).lower().startswith("query:"):
        raise ConfigError(f"{key(config, 'auth')}: MCP forbids a token in the query.")
    words = [*options.command, *options.env, *options.env.values()]
    if any("\0" in word for word in words) or any(not it or "=" in it for it in options.env):
        raise ConfigError(f"{key(config, 'command')} or `env` has a NUL, or a name with `=`.")


def register_secrets(options: Options) -> None:
    """Hide each variable that looks like a secret, or the part of it that does, wherever it is."""
    for name, value in options.env.items():
        [shown] = redact({name: value}).values()
        if shown != value:
            register_secret(value)
            hidden = re.fullmatch("(.*?)".join(map(re.escape, shown.split(REDACTED))), value)
            for part in hidden.groups() if hidden else ():
                register_secret(part)


def identity(config: HostConfig) -> str:
    """What tells this server from the next one under the same name."""
    named = [config.url, config.options.command]
    return hashlib.sha256(json.dumps(named).encode()).hexdigest()[:12]
