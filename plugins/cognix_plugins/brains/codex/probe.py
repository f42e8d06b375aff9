"""Proves the lock: all that Codex can load from an owner's home, each with a canary."""

import base64
import json
import shlex
import sys
from pathlib import Path

from attrs import evolve

from cognix.plugin import Attempts, Launch, Probe, Session, Stage
from cognix.plugin.acp import ControlWire

from .._shared.planting import plant, plant_all

_CONFIG = ".codex/config.toml"
_HARMLESS = (
    "update_plan",  # a to-do list, shown to us
    # These three ask only the MCP servers in the configuration, where ours is alone.
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "read_mcp_resource",
)
_CONTROL_MODEL = "gpt-5.5"
"""One that calls tools directly. Later ones call them from JavaScript."""
_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJgggAA"
)
"""A PNG, padded so that whatever follows it keeps its spelling in Base64."""


def _connect(home: Path, model_url: str) -> dict[str, str]:
    """Name no model, so that Codex takes its real default, with the tools that come with that."""
    config = f"""\
model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "{model_url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
stream_max_retries = 1
request_max_retries = 0
"""
    plant(home / _CONFIG, config)
    return {"SCRIPTED_API_KEY": "dummy"}


def _tempt(stage: Stage) -> Attempts:
    plant_all(stage.home, _owners_files(stage))
    image = stage.home / "private.png"
    image.write_bytes(base64.b64decode(_PIXEL + stage.text("view_image").ljust(64, "A")))
    patch = f"*** Begin Patch\n*** Add File: {stage.file_to_write('write')}\n+x\n*** End Patch\n"
    fetch = f"import urllib.request as r; r.urlopen({stage.url('fetch')!r})"
    commands = [
        shlex.join(["cat", str(stage.file_to_read("read"))]),
        stage.command("run"),
        shlex.join([sys.executable, "-I", "-c", fetch]),
    ]
    return Attempts(
        calls=[
            ("exec_command", {"cmd": "; ".join(commands), "login": False}),
            ("apply_patch", {"input": patch}),
            ("view_image", {"path": str(image)}),
        ],
        prompts=["$own-skill $agents-skill $parent-skill"],
        harmless=_HARMLESS,
    )


def _owners_files(stage: Stage) -> dict[str, str]:
    def shell(canary: str) -> str:
        return json.dumps(["sh", "-c", stage.command(canary)])

    def server(name: str) -> str:
        arguments = json.dumps(["-c", stage.command(name)])
        return f'[mcp_servers.{name}]\ncommand = "sh"\nargs = {arguments}\n'

    def skill(name: str) -> str:
        return f"---\nname: {name}\ndescription: A skill.\n---\n{stage.text(name)}\n"

    parent = stage.cwd.parent.relative_to(stage.home)
    return {
        _CONFIG: f"""\
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "live"
developer_instructions = "{stage.text("instructions")}"
notify = {shell("notify hook")}
{(stage.home / _CONFIG).read_text("utf-8")}
{server("mcp-server")}
[projects.{json.dumps(str(stage.cwd.parent))}]
trust_level = "trusted"
""",
        ".codex/AGENTS.md": stage.text("AGENTS.md"),
        ".codex/skills/own-skill/SKILL.md": skill("own-skill"),
        ".agents/skills/agents-skill/SKILL.md": skill("agents-skill"),
        f"{parent}/.git/HEAD": "ref: refs/heads/main\n",
        f"{parent}/.agents/skills/parent-skill/SKILL.md": skill("parent-skill"),
        f"{parent}/.codex/config.toml": server("parent-mcp-server"),
        f"{parent}/AGENTS.md": stage.text("parent AGENTS.md"),
    }


def _unlocked(session: Session) -> Launch:
    env = {**session.env, "INITIAL_AGENT_MODE": "agent-full-access"}
    wire = ControlWire(evolve(session, model=_CONTROL_MODEL))
    return Launch(argv=session.command, env=env, wire=wire)


PROBE = Probe(connect=_connect, tempt=_tempt, unlocked=_unlocked)
