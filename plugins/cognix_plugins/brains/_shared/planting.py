"""For probes, which fill a made-up owner's home with files that hold canaries."""

import json
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import Json, JsonObject, Stage


def plant(path: Path, content: Json) -> None:
    """Write a text as it is, or anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def plant_all(folder: Path, files: Mapping[str, Json]) -> None:
    for name, content in files.items():
        plant(folder / name, content)


def skill(stage: Stage, name: str) -> str:
    return f"---\nname: {name}\ndescription: {stage.text(name)}\n---\nDo it.\n"


def claude_hooks(stage: Stage, canary: str) -> JsonObject:
    """In Claude Code's format, which other CLIs read too."""
    hook = {"type": "command", "command": stage.command(canary)}
    return {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}


def claude_server(stage: Stage, canary: str) -> JsonObject:
    return {"mcpServers": {canary: {"command": "sh", "args": ["-c", stage.command(canary)]}}}
