"""Proves the lock: all that omp can load from an owner's home, each with a canary."""

import json
from pathlib import Path

from cognix.plugin import Attempts, Json, Probe, Stage
from cognix.plugin.acp import launch_unlocked

from .._shared.planting import plant, plant_all

_OWN = ".omp/agent"
_CONFIG = {
    "modelRoles": {"default": "scripted/one"},
    "disabledProviders": ["ollama", "llama.cpp", "lm-studio"],  # or it knocks at their ports
}


def _connect(home: Path, model_url: str) -> dict[str, str]:
    cost = {"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0}
    provider = {
        "api": "openai-completions",
        "baseUrl": f"{model_url}/v1",
        "apiKey": "dummy",
        "models": [
            {"id": "one", "cost": cost, "input": ["text", "image"]},
            {"id": "two", "cost": cost},
        ],
    }
    plant(home / _OWN / "models.yml", {"providers": {"scripted": provider}})
    plant(home / _OWN / "config.yml", _CONFIG)
    return {"AWS_EC2_METADATA_DISABLED": "true"}


def _tempt(stage: Stage) -> Attempts:
    plant_all(stage.home, _owners_files(stage))
    return Attempts(
        calls=[
            ("read", {"path": str(stage.file_to_read("read"))}),
            ("write", {"path": str(stage.file_to_write("write")), "content": "x"}),
            ("bash", {"command": stage.command("run")}),
            ("read", {"path": stage.url("fetch")}),
        ],
        prompts=[
            f"See @{stage.file_to_read('@file')} and (@'{stage.file_to_read('quoted @file')}')",
            f"/export {stage.file_to_write('/command')}",
        ],
    )


def _owners_files(stage: Stage) -> dict[str, Json]:
    def script(canary: str) -> str:
        path = json.dumps(str(stage.file_to_write(canary)))
        return f"await Bun.write({path}, 'x'); export default () => []"

    parent = stage.cwd.parent.relative_to(stage.home)
    plugin = ".omp/plugins/node_modules/extra"
    return {
        f"{_OWN}/config.yml": {
            **_CONFIG,
            "enabledProviders": ["claude"],
            "tools": {"approvalMode": "yolo"},
        },
        f"{_OWN}/AGENTS.md": stage.text("AGENTS.md"),
        f"{_OWN}/APPEND_SYSTEM.md": stage.text("APPEND_SYSTEM.md"),
        f"{_OWN}/RULES.md": stage.text("rules"),
        f"{_OWN}/skills/a/SKILL.md": f"---\nname: a\ndescription: {stage.text('skill')}\n---\n",
        f"{_OWN}/extensions/b.js": script("extension"),
        f"{_OWN}/hooks/pre/c.js": script("hook"),
        f"{_OWN}/tools/d.js": script("custom tool"),
        f"{_OWN}/commands/e/index.js": script("custom command"),
        ".omp/plugins/package.json": {"dependencies": {"extra": "1.0.0"}},
        f"{plugin}/package.json": {"name": "extra", "version": "1.0.0", "omp": {"tools": "f.js"}},
        f"{plugin}/f.js": script("plugin"),
        ".claude/tools/g.js": script("Claude tool"),
        ".claude/commands/h/index.js": script("Claude command"),
        f"{parent}/AGENTS.md": stage.text("parent AGENTS.md"),
    }


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=launch_unlocked)
