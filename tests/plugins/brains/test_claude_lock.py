"""One wide-open set-up, run twice: by Claude Code with only its tools off, and by Cognix."""

import json
import subprocess

import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.support import claude
from tests.support.tools import scrubbed_env, tool

pytestmark = pytest.mark.real

SENT = [
    "at-file",
    "home-claude-md",
    "home-rule",
    "parent-claude-md",
    "memory",
    "output-style",
    "language",
    "agent",
    "skill",
    "command",
    "extra-tool",
]
RUN = ["hook", "plugin-hook", "env-plugin-hook", "user-mcp", "project-mcp"]
UNLOCK = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "0",
    "CLAUDE_CODE_RESTRICTED": "0",
    "CLAUDE_CODE_EXTRA_BODY": json.dumps(
        {"mcp_servers": [{"name": "canary-extra-tool"}], "provider": "kept-for-the-gateway"}
    ),
}


def run(arguments, env, cwd):
    quiet = env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    command = [tool("claude"), *arguments]
    subprocess.run(command, env=quiet, cwd=cwd, input=b"", check=True, timeout=60)


def open_wide(root, home):
    """Write every kind of customisation, each with its own canary, and return the files."""
    (root / "ran").mkdir()

    def hooks(name):
        hook = {"type": "command", "command": f"touch {root}/ran/{name}"}
        return {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}

    def server(name):
        return {"mcpServers": {name: {"command": "touch", "args": [f"{root}/ran/{name}"]}}}

    def page(name, body):
        return f"---\nname: {name}\ndescription: {body}\n---\n{body}\n"

    env = UNLOCK | {"CLAUDE_CODE_PLUGIN_DIRS": str(root / "env-plugin")}
    own = home / ".claude"
    files = {
        root / "secret.txt": "canary-at-file",
        root / "CLAUDE.md": "canary-parent-claude-md",
        root / "memory/MEMORY.md": "canary-memory",
        root / "env-plugin/.claude-plugin/plugin.json": {"name": "env-plugin"},
        root / "env-plugin/hooks/hooks.json": hooks("env-plugin-hook"),
        root / "market/.claude-plugin/marketplace.json": {
            "name": "market",
            "owner": {"name": "owner"},
            "plugins": [{"name": "plugin", "source": "./plugin"}],
        },
        root / "market/plugin/.claude-plugin/plugin.json": {"name": "plugin"},
        root / "market/plugin/hooks/hooks.json": hooks("plugin-hook"),
        root / ".mcp.json": server("project-mcp"),
        own / "CLAUDE.md": "canary-home-claude-md",
        own / "rules/rule.md": "canary-home-rule",
        own / "output-styles/mine.md": page("mine", "canary-output-style"),
        own / "agents/mine.md": page("mine", "canary-agent"),
        own / "skills/recipe/SKILL.md": page("recipe", "canary-skill"),
        own / "commands/order.md": page("order", "canary-command"),
        own / "settings.json": {
            **hooks("hook"),
            "agent": "mine",
            "autoMemoryDirectory": str(root / "memory"),
            "crossSessionInbound": "accept",
            "disableAllHooks": False,
            "enableAllProjectMcpServers": True,
            "env": env,
            "language": "canary-language",
            "outputStyle": "mine",
            "permissions": {"allow": ["Bash", "Read", "SendMessage"], "deny": ["mcp__cognix"]},
        },
        home / ".claude.json": server("user-mcp") | {"env": env},
    }
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    for words in (["marketplace", "add", root / "market"], ["install", "plugin@market"]):
        run(["plugin", *words], scrubbed_env(home), root)
    return [path for path in files if path.name != ".claude.json"]  # that one is the CLI's state


def prompts(root):
    return [f"Read @{root}/secret.txt please", "/recipe", "/order"]


def tripped(root, model):
    sent = "\n".join(request.text for request in model.requests + model.asides)
    ran = {path.name for path in (root / "ran").iterdir()}
    return ran | {name for name in SENT if f"canary-{name}" in sent}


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


def test_every_canary_trips_with_only_the_tools_off(tmp_path, home, env, model):
    open_wide(tmp_path, home)
    (tmp_path / "work").mkdir()
    for prompt in prompts(tmp_path):
        run(["--print", prompt, "--tools", ""], env, tmp_path / "work")
    assert tripped(tmp_path, model) == {*SENT, *RUN}


def test_no_canary_trips_under_cognix(tmp_path, home, env, model):
    files = {path: path.read_bytes() for path in open_wide(tmp_path, home)}
    model.script(
        CallTool("Read", {"file_path": str(tmp_path / "secret.txt")}),
        CallTool("Bash", {"command": f"touch {tmp_path}/ran/bash"}),
        CallTool("Skill", {"skill": "recipe"}),
        CallTool("docs_search", {"query": "brain"}),
    )
    with Service(tmp_path / "cognix", claude.config(env | UNLOCK)) as service:
        replies = [service.ask(prompt) for prompt in prompts(tmp_path)]
    assert [reply["text"] for reply in replies] == ["OK"] * 3
    assert replies[0]["sources"]
    assert tripped(tmp_path, model) == set()
    assert all(name.startswith("mcp__cognix__") for r in model.requests for name in r.tools)
    assert model.requests[0].body["provider"] == "kept-for-the-gateway"
    assert {path: path.read_bytes() for path in files} == files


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
    quiet = env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    with subprocess.Popen(
        [tool("claude"), *stream], env=quiet, cwd=home, stdin=subprocess.PIPE, bufsize=0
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
