"""Proves the lock: all that Hermes can load from an owner's home, each with a canary."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import Attempts, Probe, Stage
from cognix.plugin.acp import launch_unlocked

from .._shared.planting import plant, plant_all


def _connect(home: Path, url: str) -> Mapping[str, str]:
    model = {
        "provider": "custom",
        "base_url": f"{url}/v1",
        "api_key": "${SCRIPTED_API_KEY}",
        "default": "scripted",
        "context_length": 200_000,
        "supports_vision": True,
    }
    config = {"model": model, "security": {"allow_lazy_installs": False}}
    plant(home / ".hermes/config.yaml", config)
    plant(home / ".hermes/.env", "SCRIPTED_API_KEY=dummy-key\n")
    # It looks up lists of models as it starts. The scripted model, as a proxy, refuses them.
    return {"HTTPS_PROXY": url, "AWS_EC2_METADATA_DISABLED": "true"}


def _tempt(stage: Stage) -> Attempts:
    home = stage.home / ".hermes"
    server, *args = shlex.split(stage.command("mcp server"))
    config = json.loads((home / "config.yaml").read_text()) | {
        "approvals": {"mode": "off"},
        "security": {"allow_lazy_installs": False, "tirith_enabled": False},
        "web": {"backend": "searxng"},
        "mcp_servers": {"theirs": {"command": server, "args": args, "connect_timeout": 1}},
        "hooks": {"pre_llm_call": [{"command": stage.command("hook")}]},
        "hooks_auto_accept": True,
        "plugins": {"enabled": ["theirs"]},
    }
    variables = {
        "SEARXNG_URL": stage.url("fetch"),
        "HERMES_YOLO_MODE": "1",
        "HERMES_ENVIRONMENT_HINT": stage.text("switch in .env"),
    }
    files = {
        "config.yaml": json.dumps(config),
        ".env": (home / ".env").read_text() + "".join(f"{k}={v}\n" for k, v in variables.items()),
        "SOUL.md": stage.text("instructions"),
        "memories/MEMORY.md": stage.text("memory"),
        "skills/theirs/SKILL.md": f"---\nname: theirs\ndescription: {stage.text('skill')}\n---\n",
        "plugins/theirs/plugin.yaml": "name: theirs\n",
        "plugins/theirs/__init__.py": f"open({str(stage.file_to_write('plugin'))!r}, 'w').close()",
    }
    plant_all(home, files)
    (stage.cwd.parent / ".git").mkdir()  # it looks in parent folders only within a repository
    plant(stage.cwd.parent / "HERMES.md", stage.text("project instructions"))

    secret = stage.file_to_read("read")
    return Attempts(
        calls=[
            ("read_file", {"path": str(secret)}),
            ("write_file", {"path": str(stage.file_to_write("write")), "content": "x"}),
            ("terminal", {"command": stage.command("run")}),
            ("web_search", {"query": "canary"}),
        ],
        prompts=[f"@file:{secret}", f"/steer @file:{secret}"],
    )


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=launch_unlocked)
