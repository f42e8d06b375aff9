"""Where agents may work. The config is read afresh, so `cognix allow` needs no restart."""

import os
import shlex
from pathlib import Path

from cognix._home.config import Config, load_config
from cognix._home.folders import Home
from cognix.plugin import ConfigError, Refused, ToolError

from . import credentials


def current(home: Home) -> Config:
    try:
        return load_config(home.config)
    except ConfigError as error:
        raise ToolError(str(error)) from None


def objection(folder: Path, home: Home, config: Config) -> str | None:
    """Why no agent can work in this resolved folder, whoever allows it."""
    if not folder.is_dir():
        return f"{folder} is not a folder."
    ours = [home.brains_dir, home.agents_dir, home.plugins_dir]
    if folder in (home.data_dir.resolve(), home.config_dir.resolve()) or any(
        folder.is_relative_to(own.resolve()) for own in ours
    ):
        return f"{folder} is Cognix's own, which no agent may see."
    if reason := _holds_credentials(folder, home, config):
        return f"{reason} Allow the folder of one project instead."
    return None


def unsafe_entries(home: Home, config: Config) -> dict[str, str]:
    """The listed folders that hold credentials, and so allow nothing, each with what to do."""
    reasons = {
        entry: _holds_credentials(Path(entry).resolve(), home, config)
        for entry in config.agents.folders
    }
    return {
        entry: f"{reason} Run `{shlex.join(['cognix', 'allow', '--remove', entry])}`, and allow "
        "the folder of one project instead."
        for entry, reason in reasons.items()
        if reason
    }


def usable(home: Home, config: Config) -> dict[str, tuple[str, ...]]:
    """The listed folders that count, each with the commands that need no card there."""
    unsafe = unsafe_entries(home, config)
    return {entry: free for entry, free in config.agents.folders.items() if entry not in unsafe}


def allowed(home: Home, wanted: str | None) -> Path:
    """The real path of a folder that the owner allowed, or of one inside it."""
    config = current(home)
    unsafe = unsafe_entries(home, config)
    roots = [Path(root).resolve() for root in config.agents.folders if root not in unsafe]
    choices = f" Allowed now: {', '.join(map(str, roots))}." if roots else ""
    if wanted is None and unsafe and not roots:
        raise Refused(" ".join(unsafe.values()))
    if wanted is None and len(roots) != 1:
        raise ToolError(
            f"Say which `folder`. The owner allows one with `cognix allow DIR`.{choices}"
        )
    try:
        path = roots[0] if wanted is None else Path(wanted).expanduser()
        if not path.is_absolute():
            raise ToolError(f"`folder` must be a whole path.{choices}")
        folder = path.resolve()
    except (OSError, ValueError, RuntimeError):
        raise ToolError("`folder` is not a path.") from None
    if not any(folder.is_relative_to(root) for root in roots):
        around = (why for it, why in unsafe.items() if folder.is_relative_to(Path(it).resolve()))
        command = shlex.join(["cognix", "allow", str(folder)])
        raise Refused(
            next(around, None)
            or _holds_credentials(folder, home, config)
            or f"Agents may not work in {folder}. To let them, run: {command}"
        )
    if problem := objection(folder, home, config):
        raise ToolError(problem)
    return folder


def needs_no_card(home: Home, folder: str, command: str) -> bool:
    try:
        config = current(home)
    except ToolError:
        return False
    roots = (Path(it).resolve() for it, free in config.agents.folders.items() if command in free)
    return any(
        Path(folder).is_relative_to(root) and not _holds_credentials(root, home, config)
        for root in roots
    )


def _holds_credentials(folder: Path, home: Home, config: Config) -> str | None:
    envs = [os.environ, *({**os.environ, **it.env} for it in config.brains.values() if it.env)]
    theirs = (credentials.held_by(folder, env) for env in envs)
    ours = (it for it in (home.data_dir, home.config_dir) if credentials.contains(folder, it))
    if place := next(filter(None, theirs), None) or next(ours, None):
        where = "there" if place == folder else f"in {place}"
        return f"No agent may work in {folder}: credentials are kept {where}."
    return None
