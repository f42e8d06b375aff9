"""`config.toml`: the wiring, which no tool can change."""

import os
import re
import tomllib
import unicodedata
from pathlib import Path

from attrs import evolve, field, frozen

from cognix._convert import Invalid, parse
from cognix.plugin import ConfigError, HostConfig, JsonObject, decode_text

_BACKSLASHES = "Put a path that has backslashes in single quotes, or use forward slashes."


@frozen(kw_only=True)
class BrainConfig:
    protocol: str | None = None
    command: tuple[str, ...] | None = None
    env: dict[str, str] = field(factory=dict, repr=False)
    allow_unproven: bool = False
    silence_seconds: float | None = None
    tool_timeout_seconds: float | None = None


@frozen(kw_only=True)
class Config:
    brain: str | None = None
    port: int | None = None
    idle_seconds: float = 600
    card_seconds: float = 1800
    host: HostConfig = field(factory=HostConfig)
    brains: dict[str, BrainConfig] = field(factory=dict)


def load_config(path: Path) -> Config:
    """Read and check the file; one that is not there means the defaults."""
    try:
        config = parse(_read_toml(path), Config)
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


def _read_toml(path: Path) -> JsonObject:
    text = decode_text(path.read_bytes())
    try:
        return tomllib.loads(text)
    except ValueError as error:  # not only TOMLDecodeError: a number of thousands of digits
        hint = _syntax_hint(str(error), text)
        raise ConfigError(f"{path} is not valid TOML: {error}. {hint}") from None


def _syntax_hint(problem: str, text: str) -> str:
    if at := re.search(r"at line (\d+), column (\d+)", problem):
        rest = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :]
        if rest.startswith("```"):
            return "Remove the ``` lines: they came with the text from a Markdown page."
        if not rest[:1].isascii():
            name = unicodedata.name(rest[0], "stray character").lower()
            return f"The character there is a {name}. Type it again in plain ASCII."
    if "'\\'" in problem or "hex value" in problem:
        return _BACKSLASHES
    if "twice" in problem or "overwrite" in problem:
        return "Each key and each [table] may appear only once."
    return 'Lines read `key = "text"`, with straight quotes, and true and false in lower case.'


def _check(config: Config) -> None:
    if config.port is not None and not 0 <= config.port <= 65535:
        raise Invalid("`port` must be from 0 to 65535; 0 picks a free one.")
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
    host = config.host
    named: list[tuple[str, Path | str | None]] = [
        ("host.spec", host.spec),
        ("host.classes", host.classes),
        ("host.token_file", host.token_file),
        *(("host.docs", path) for path in host.docs),
    ]
    for name, brain in config.brains.items():
        command = brain.command or ()
        named += [(f"brains.{name}.command", program) for program in command[:1]]
        if any("\0" in text for text in (*command, *brain.env, *brain.env.values())):
            raise Invalid(f"`brains.{name}` has a NUL character in its `command` or `env`.")
        if any("=" in variable for variable in brain.env):
            raise Invalid(f'`brains.{name}.env` has = in a name. Write {{ NAME = "value" }}.')
    for key, path in named:
        if re.search(r"[\x00-\x1f]", str(path)):
            raise Invalid(f"`{key}` has a control character, such as \\n or \\t. {_BACKSLASHES}")


def _anchor(config: Config, folder: Path) -> Config:
    """Make every relative path start from the config's own folder."""

    def anchored(path: Path | str) -> Path:
        return folder / os.path.expanduser(path)  # noqa: PTH111 (Path's raises on `~nobody`)

    def command(words: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return (str(anchored(words[0])), *words[1:]) if words and "/" in words[0] else words

    host = config.host
    return evolve(
        config,
        host=evolve(
            host,
            spec=str(anchored(host.spec)) if host.spec and "://" not in host.spec else host.spec,
            classes=anchored(host.classes) if host.classes else None,
            token_file=anchored(host.token_file) if host.token_file else None,
            docs=tuple(map(anchored, host.docs)),
        ),
        brains={
            name: evolve(brain, command=command(brain.command))
            for name, brain in config.brains.items()
        },
    )
