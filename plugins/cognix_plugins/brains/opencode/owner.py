"""Reads, from the owner's OpenCode configuration, only what it takes to reach their model."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from cognix.plugin import Json, JsonObject
from cognix.plugin.frames import objects, text

from .._shared.config import owners_home, parse_settings, read_settings

_KEPT = ("provider", "model", "small_model", "enabled_providers", "disabled_providers")
_XDG_DEFAULTS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
NAMES = ("opencode.json", "opencode.jsonc")
_INLINE = "OPENCODE_CONFIG_CONTENT"
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_ENV = re.compile(r"\{env:([^}]+)\}")
_RELATIVE_FILE = re.compile(r"\{file:(?!/|~/)")


def folder(env: Mapping[str, str], variable: str) -> Path:
    """One of OpenCode's own folders, which follow XDG on every platform."""
    return Path(env.get(variable) or owners_home(env) / _XDG_DEFAULTS[variable]) / "opencode"


def config_files(env: Mapping[str, str]) -> list[Path]:
    """The files that OpenCode reads outside a project. A later one overrides an earlier one."""
    files = [folder(env, "XDG_CONFIG_HOME") / name for name in ("config.json", *NAMES)]
    if custom := env.get("OPENCODE_CONFIG"):
        files.append(Path(custom))
    files += [owners_home(env) / ".opencode" / name for name in NAMES]
    if custom := env.get("OPENCODE_CONFIG_DIR"):
        files += [Path(custom) / name for name in NAMES]
    return files


def project_files(folders: Iterable[Path]) -> list[Path]:
    """Likewise in a project, given its folders from the top down."""
    return [at / name for it in folders for at in (it, it / ".opencode") for name in NAMES]


def inline_config(env: Mapping[str, str], variable: str = _INLINE) -> JsonObject:
    return parse_settings(env.get(variable, ""), partial(_parse, env=env), origin=variable)


def provider_settings(env: Mapping[str, str]) -> JsonObject:
    """The owner's providers and choice of model, merged as OpenCode would merge them."""
    settings = _last_used_model(env)
    for path in config_files(env):
        kept = _kept(read_config(path, env))
        settings = merge(settings, _anchor_files(kept, path.parent))
    return dict(merge(settings, _kept(inline_config(env))))


def chosen_model(settings: JsonObject) -> str | None:
    """The `provider/model` that the settings name, if they name it plainly."""
    model = text(settings, "model").partition("#")[0]
    return model if model and "{" not in model else None


def read_config(path: Path, env: Mapping[str, str]) -> JsonObject:
    """All of one configuration file, which need not exist."""
    return read_settings(path, partial(_parse, env=env))


def _last_used_model(env: Mapping[str, str]) -> JsonObject:
    """Over ACP, OpenCode forgets the model picked in its own interface, and takes a hosted one."""
    try:
        state = json.loads((folder(env, "XDG_STATE_HOME") / "model.json").read_bytes())
    except (OSError, ValueError):
        return {}
    for model in objects(state, "recent"):
        return {"model": f"{text(model, 'providerID')}/{text(model, 'modelID')}"}
    return {}


def _parse(source: str, env: Mapping[str, str]) -> Json:
    """Parse JSON with comments. `{env:NAME}` goes first, as it may stand for any piece of text."""
    source = _ENV.sub(lambda match: env.get(match[1], ""), source)
    for extra in (_COMMENT, _TRAILING_COMMA):
        source = extra.sub(lambda match: match[1] or "\n" * match[0].count("\n"), source)
    return json.loads(source) if source.strip() else {}


def _kept(config: JsonObject) -> JsonObject:
    return {key: config[key] for key in _KEPT if key in config}


def _anchor_files(value: Json, base: Path) -> Json:
    """Make each `{file:path}` absolute, so that it still works from another folder."""
    if isinstance(value, dict):
        return {key: _anchor_files(item, base) for key, item in value.items()}
    if isinstance(value, str):
        return _RELATIVE_FILE.sub(lambda match: f"{match[0]}{base}/", value)
    return value


def merge(old: Json, new: Json) -> Json:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merge(old.get(key), value) for key, value in new.items()}
    return new
