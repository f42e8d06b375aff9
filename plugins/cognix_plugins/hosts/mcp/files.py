"""What Cognix keeps about a server. It lies beside the config, which the sandbox hides."""

import json
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import ConfigError, HostConfig, Json, JsonObject, config_path

from .options import identity

Tools = Mapping[str, JsonObject]
"""Each tool's definition, as the protocol spells it, by its name."""


class Files:
    def __init__(self, config: HostConfig) -> None:
        self.folder = config_path().parent / "mcp" / config.name
        self._seen = self.folder / "seen.json"
        self._listed = self.folder / f"listed-{identity(config)}.json"
        self._warned = self.folder / f"warned-{identity(config)}.json"
        self.of_tools = self._seen, self._listed

    def listed(self) -> Tools | None:
        """The tools that the server last gave, with which a search need not start it."""
        try:
            return _read(self._listed)
        except ConfigError:
            return None

    def save_listed(self, tools: Tools) -> None:
        self._write(self._listed, tools)

    def seen(self) -> Tools:
        """Each tool as the owner accepted it. A damaged file must not pass for an empty one."""
        return _read(self._seen) or {}

    def pin(self, tools: Tools) -> None:
        self._write(self._seen, {**self.seen(), **tools})

    def forget_seen(self) -> None:
        self._seen.unlink(missing_ok=True)

    def was_warned(self) -> bool:
        """Whether the owner has been told that this command downloads code."""
        return self._warned.exists()

    def note_warning(self) -> None:
        self._write(self._warned, {})

    def _write(self, path: Path, value: Json) -> None:
        from ..openapi.editing import replace_file

        try:
            for folder in self.folder.parent.parent, self.folder.parent, self.folder:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(path, json.dumps(value))
        except OSError as error:
            raise ConfigError(f"{path} cannot be written: {error.strerror}.") from None


def _read(path: Path) -> Tools | None:
    try:
        tools = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        tools = None
    if not (isinstance(tools, dict) and all(isinstance(it, dict) for it in tools.values())):
        raise ConfigError(f"{path} is damaged. Delete it to accept the tools as they are now.")
    return tools
