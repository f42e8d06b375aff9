"""Where agents may work. The config is read afresh, so `cognix allow` needs no restart."""

import shlex
from pathlib import Path

from cognix._config import AgentsConfig, load_config
from cognix._home import Home
from cognix.plugin import ConfigError, Refused, ToolError


def current(home: Home) -> AgentsConfig:
    try:
        return load_config(home.config).agents
    except ConfigError as error:
        raise ToolError(str(error)) from None


def objection(folder: Path, home: Home) -> str | None:
    """Why no agent can work in this resolved folder, whoever allows it."""
    if not folder.is_dir():
        return f"{folder} is not a folder."
    ours = [home.brains_dir, home.agents_dir, home.plugins_dir]
    if folder in (home.data_dir.resolve(), home.config_dir.resolve()) or any(
        folder.is_relative_to(own.resolve()) for own in ours
    ):
        return f"{folder} is Cognix's own, which no agent may see."
    return None


def allowed(home: Home, wanted: str | None) -> Path:
    """The real path of a folder that the owner allowed, or of one inside it."""
    roots = [Path(root).resolve() for root in current(home).folders]
    choices = f" Allowed now: {', '.join(map(str, roots))}." if roots else ""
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
        command = shlex.join(["cognix", "allow", str(folder)])
        raise Refused(f"Agents may not work in {folder}. To let them, run: {command}")
    if problem := objection(folder, home):
        raise ToolError(problem)
    return folder


def needs_no_card(home: Home, folder: str, command: str) -> bool:
    try:
        listed = current(home).folders
    except ToolError:
        return False
    return any(
        command in commands and Path(folder).is_relative_to(Path(root).resolve())
        for root, commands in listed.items()
    )
