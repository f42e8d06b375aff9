import json
import subprocess
from datetime import UTC, datetime

import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Think, UsageLimit
from tests.support.tools import scrubbed_env, tool

pytestmark = pytest.mark.real

# The digits of this time hold an HTTP status that OpenCode looks for in an error's body.
RESETS_AT = datetime.fromtimestamp(2_000_429_000, UTC)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def run(command, env, home):
    """Return the frames that a CLI prints, grouped by type."""
    process = subprocess.run(
        command,
        env=scrubbed_env(home) | env,
        cwd=home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        timeout=120,
    )
    frames = {}
    for frame in map(json.loads, process.stdout.splitlines()):
        frames.setdefault(frame["type"], []).append(frame)
    return frames


def claude(model, home):
    env = {
        "ANTHROPIC_BASE_URL": model.url,
        "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return run([tool("claude"), "-p", "hi", "--output-format=stream-json", "--verbose"], env, home)


def opencode(model, home):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
        "models": {"scripted": {"cost": {"input": 1, "output": 1}}},
    }
    config = {"model": "scripted/scripted", "provider": {"scripted": provider}}
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }
    return run([tool("opencode"), "run", "--format=json", "--thinking", "hi"], env, home)


@pytest.fixture
def note(tmp_path):
    path = tmp_path / "note.txt"
    path.write_text("canary")
    return str(path)


def test_claude_code_follows_a_script(model, note, tmp_path):
    model.script([Think("hm"), CallTool("Read", {"file_path": note})], Say("Open ", "Settings."))
    frames = claude(model, tmp_path)
    assert frames["assistant"][0]["message"]["content"][0]["thinking"] == "hm"
    assert "canary" in model.requests[1].results[0]
    assert frames["result"][0]["result"] == "Open Settings."
    assert frames["result"][0]["total_cost_usd"] > 0


def test_claude_code_reports_a_usage_limit_without_retrying(model, tmp_path):
    model.script(UsageLimit(RESETS_AT))
    frames = claude(model, tmp_path)
    assert frames["rate_limit_event"][0]["rate_limit_info"]["resetsAt"] == RESETS_AT.timestamp()
    assert frames["assistant"][0]["error"] == "rate_limit"
    assert len(model.requests) == 1


def test_opencode_follows_a_script(model, note, tmp_path):
    model.script([Think("hm"), CallTool("read", {"filePath": note})], Say("Open ", "Settings."))
    frames = opencode(model, tmp_path)
    assert frames["reasoning"][0]["part"]["text"] == "hm"
    assert "canary" in model.requests[1].results[0]
    assert frames["text"][0]["part"]["text"] == "Open Settings."
    assert frames["step_finish"][0]["part"]["cost"] > 0


def test_opencode_reports_a_usage_limit_without_retrying(model, tmp_path):
    model.script(UsageLimit(RESETS_AT))
    frames = opencode(model, tmp_path)
    assert "usage limit" in frames["error"][0]["error"]["data"]["message"]
    assert len(model.requests) == 1
