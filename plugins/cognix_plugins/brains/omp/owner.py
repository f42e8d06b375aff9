"""Finds, in the owner's omp folders, only what it takes to reach their model."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from cognix.plugin import JsonObject

from .._shared.config import owners_home, parse_yaml, read_settings

_KEPT = (
    "auth",
    "defaultThinkingLevel",
    "disabledProviders",
    "enabledModels",
    "modelProviderOrder",
    "modelRoles",
    "tier",
)


def login_files(env: Mapping[str, str]) -> dict[str, Path]:
    """Logins and providers, each by the place that it has under `~/.omp` by default."""
    root, agent, data = _folders(env)
    names = (".env", "models.yml", "models.yaml")
    return {
        ".env": root / ".env",
        "auth-broker.token": root / "auth-broker.token",
        "agent/agent.db": data / "agent.db",
        **{f"agent/{name}": agent / name for name in names},
    }


def model_settings(env: Mapping[str, str]) -> JsonObject:
    _, agent, _ = _folders(env)
    path = agent / ("config.yml" if (agent / "config.yml").exists() else "config.yaml")
    # All that we keep is text. With types, a thinking level of `off` would be taken for false.
    config = read_settings(path, partial(parse_yaml, typed=False))
    return {key: config[key] for key in _KEPT if config.get(key)}


def _folders(env: Mapping[str, str]) -> tuple[Path, Path, Path]:
    """Its root, and the folders of its settings and of its database."""
    name = env.get("OMP_PROFILE", env.get("PI_PROFILE"))
    profile = f"profiles/{name}" if name and name != "default" else ""
    root = owners_home(env) / (env.get("PI_CONFIG_DIR") or ".omp") / profile
    custom = env.get("PI_CODING_AGENT_DIR")
    if custom and not profile:
        return root, Path(custom), Path(custom)
    xdg = env.get("XDG_DATA_HOME")
    if xdg and (migrated := Path(xdg, "omp", profile)).is_dir():
        return root, root / "agent", migrated
    return root, root / "agent", root / "agent"
