"""Finds, in the owner's omp folders, only what it takes to reach their model."""

from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import BrainError, JsonObject, decode_text

_KEPT = (
    "auth",
    "defaultThinkingLevel",
    "disabledProviders",
    "enabledModels",
    "modelProviderOrder",
    "modelRoles",
    "tier",
)


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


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
    import yaml

    _, agent, _ = _folders(env)
    path = next(filter(Path.exists, [agent / "config.yml", agent / "config.yaml"]), None)
    if path is None:
        return {}
    try:
        # All that we keep is text. The usual loader would take a thinking level of `off` for false.
        config = yaml.load(decode_text(path.read_bytes()), yaml.BaseLoader) or {}
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise BrainError(f"omp's configuration in {path} cannot be read: {error}") from None
    if not isinstance(config, dict):
        raise BrainError(f"omp's configuration in {path} is not a mapping.")
    return {key: config[key] for key in _KEPT if config.get(key)}


def _folders(env: Mapping[str, str]) -> tuple[Path, Path, Path]:
    """Its root, and the folders of its settings and of its database."""
    name = env.get("OMP_PROFILE", env.get("PI_PROFILE"))
    profile = f"profiles/{name}" if name and name != "default" else ""
    root = home(env) / (env.get("PI_CONFIG_DIR") or ".omp") / profile
    custom = env.get("PI_CODING_AGENT_DIR")
    if custom and not profile:
        return root, Path(custom), Path(custom)
    xdg = env.get("XDG_DATA_HOME")
    if xdg and (migrated := Path(xdg, "omp", profile)).is_dir():
        return root, root / "agent", migrated
    return root, root / "agent", root / "agent"
