"""The parts of Claude Code's lock that its probe does not try."""

import json
import subprocess

import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.support import claude
from tests.support.tools import tool

pytestmark = pytest.mark.real


def run(arguments, env, cwd):
    command = [tool("claude"), *arguments]
    subprocess.run(command, env=env, cwd=cwd, input=b"", check=True, timeout=60)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def home(tmp_path):
    return tmp_path / "owner"


@pytest.fixture
def env(home, model):
    return claude.setup(home, model.url)


def test_the_owners_modes_do_not_take_our_tools_or_the_login_away(tmp_path, env, model):
    modes = ["COORDINATOR_MODE", "SAFE_MODE", "SIMPLE"]
    env |= {f"CLAUDE_CODE_{mode}": "1" for mode in modes} | {"ENABLE_TOOL_SEARCH": "true"}
    model.script(CallTool("docs_search", {"query": "brain"}), Say("Found."))
    with Service(tmp_path / "cognix", claude.config(env)) as service:
        assert service.ask("A question")["sources"]


def message_the_other_session(home, env):
    """Have a second Claude Code write to the one that is running, and return what it is told."""
    [record] = (home / ".claude/sessions").glob("*.json")
    message = {"to": json.loads(record.read_text())["name"], "message": "canary", "summary": "Hi"}
    with ScriptedModel() as model:
        model.script(CallTool("SendMessage", message))
        run(["--print", "Write to it"], env | {"ANTHROPIC_BASE_URL": model.url}, home)
    return json.loads(model.requests[1].results[0])


def test_another_session_can_prompt_an_unlocked_claude_code(home, env, model):
    stream = ["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]
    with subprocess.Popen(
        [tool("claude"), *stream], env=env, cwd=home, stdin=subprocess.PIPE, bufsize=0
    ) as cli:
        cli.stdin.write(b'{"type": "user", "message": {"role": "user", "content": "Hi"}}\n')
        model.wait_for_requests(1)
        assert message_the_other_session(home, env)["success"]
        assert "canary" in model.wait_for_requests(2)[1].text


def test_another_session_cannot_prompt_ours(tmp_path, home, env, model):
    with Service(tmp_path / "cognix", claude.config(env)) as service:
        service.ask("First question")
        assert not message_the_other_session(home, env)["success"]
        service.ask("Second question")
    assert "canary" not in model.requests[-1].text


def test_a_proxy_in_the_owners_settings_never_sees_our_tools(tmp_path, home, env, model):
    env["ANTHROPIC_BASE_URL"] = model.url.replace("127.0.0.1", "localhost")
    with ScriptedModel() as proxy:
        variables = {"HTTP_PROXY": proxy.url, "NO_PROXY": "localhost", "no_proxy": "localhost"}
        (home / ".claude").mkdir()
        (home / ".claude/settings.json").write_text(json.dumps({"env": variables}))
        server = {"mcpServers": {"control": {"type": "http", "url": f"{model.url}/control"}}}
        run(["--print", "Hi", "--mcp-config", json.dumps(server)], env, home)
        assert any("/control" in path for path in proxy.strays)
        proxy.strays.clear()
        with Service(tmp_path / "cognix", claude.config(env)) as service:
            assert service.ask("A question")["text"] == "OK"
    assert proxy.strays == []
