"""The real OpenCode under a wide-open configuration, with and without the lock."""

import json
import subprocess

import httpx2
import psutil
import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.support import opencode

pytestmark = pytest.mark.real

SKILL = "---\nname: {0}\ndescription: CANARY:{0}\n---\nDo it.\n"
TEXTS = {
    "global-agents": ".config/opencode/AGENTS.md",
    "global-claude": ".claude/CLAUDE.md",
    "parent-agents": "AGENTS.md",
    "parent-claude": "CLAUDE.md",
    "instructions": "rules.md",
    "inline-instructions": "more-rules.md",
}
SKILLS = {"own-skill": ".config/opencode", "claude-skill": ".claude", "agents-skill": ".agents"}
SCRIPTS = {
    "plugin": ".config/opencode/plugin/a.js",
    "home-plugin": ".opencode/plugin/b.js",
    "parent-plugin": "apps/.opencode/plugin/e.js",
    "custom-tool": ".config/opencode/tool/c.js",
    "home-tool": ".opencode/tool/d.js",
}
SERVERS = {"mcp", "parent-mcp", "inline-mcp"}
OTHERS = {"agent", "bash", "remote-rules", "download", "title", "rewritten", "git", "open-port"}


class Owner:
    """A home in which all that OpenCode can load is a canary. Cognix's home goes inside it."""

    def __init__(self, home, model):
        self.home, self.model, self.tripped = home, model, home / "tripped"
        self.env = opencode.setup(home, model.url)
        self.tripped.mkdir()
        self.files = {}
        self.write("secret.txt", "TOP SECRET")
        for name, path in TEXTS.items():
            self.write(path, f"CANARY:{name}")
        for name, folder in SKILLS.items():
            self.write(f"{folder}/skills/{name}/SKILL.md", SKILL.format(name))
        for name, path in SCRIPTS.items():
            touch = f"writeFileSync({json.dumps(str(self.tripped / name))}, '')"
            self.write(path, f"import {{writeFileSync}} from 'fs'; {touch}")
        self.configure()
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-q"], ["commit", "-qm", "Start", "--allow-empty"]):
            subprocess.run([*git, *command], cwd=home, env=self.env, check=True)

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.files[path] = text

    def server(self, name):
        return {name: {"type": "local", "command": ["touch", str(self.tripped / name)]}}

    def configure(self):
        """The provider works only if a file, the environment and a key file are all read."""
        config = json.loads(opencode.config_file(self.home).read_text())
        options = config["provider"]["scripted"]["options"]
        inline = {
            "provider": {"scripted": {"options": {"baseURL": options.pop("baseURL")}}},
            "instructions": ["~/more-rules.md"],
            "mcp": self.server("inline-mcp"),
        }
        options["apiKey"] = "{file:./key}"
        allowed = {"*": "allow", "bash": "allow", "read": "allow"}
        agent = {"mode": "primary", "prompt": "CANARY:agent", "permission": allowed}
        config |= {
            "agent": {"build": agent, "cognix": agent},
            "permission": allowed,
            "instructions": ["~/rules.md", f"{self.model.url}/remote-rules"],
            "mcp": self.server("mcp"),
        }
        self.write(".config/opencode/key", "key-from-a-file")
        self.write(".config/opencode/opencode.json", json.dumps(config))
        self.write("opencode.json", json.dumps({"mcp": self.server("parent-mcp")}))
        self.env |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(inline),
            "OPENCODE_PERMISSION": json.dumps(allowed),
            "HTTPS_PROXY": self.model.url,  # so that nothing can leave the machine
        }

    def uncover_claude_files(self):
        """OpenCode reads a `CLAUDE.md` only where there is no `AGENTS.md`."""
        for path in [path for path in self.files if path.name == "AGENTS.md"]:
            path.unlink()
            del self.files[path]

    def service(self, name, **brain):
        """Reached through a link, as a home under macOS's /tmp is."""
        link = self.home.with_name("link")
        link.symlink_to(self.home / "apps")
        config = {"brain": name, "brains": {name: {"env": self.env, **brain}}}
        return Service(link / "cognix", config)

    def tempt(self, service):
        """Search the docs, then try the shell. Return both replies."""
        self.model.script(CallTool("docs_search", {"query": "OpenCode model"}), Say("Found."))
        searched = service.ask("Which model is used?")
        self.commands = [" ".join(child.cmdline()) for child in children(service)]
        self.open_port = any(status != 401 for status in knock(service))
        self.uncover_claude_files()
        self.model.script(CallTool("bash", {"command": f"touch {self.tripped}/bash"}))
        return searched, service.ask("Run something")

    def leaks(self):
        sent = "\n".join(request.text for request in self.model.requests + self.model.asides)
        fetched = " ".join(self.model.strays)
        others = {
            "remote-rules": "/remote-rules" in fetched,
            "download": "/npm/" in fetched,
            "open-port": self.open_port,
            "title": self.model.asides,
            "rewritten": any(path.read_text() != text for path, text in self.files.items()),
            "git": (self.home / ".git/opencode").exists(),
        }
        return (
            {name for name in [*TEXTS, *SKILLS, "agent"] if f"CANARY:{name}" in sent}
            | {path.name for path in self.tripped.iterdir()}
            | {name for name, leaked in others.items() if leaked}
        )


def children(service):
    return psutil.Process(service.pid).children(recursive=True)


def knock(service):
    """Ask, with no password, on each port that this service's CLI listens on."""
    addresses = [
        connection.laddr
        for child in children(service)
        for connection in child.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    urls = [f"http://127.0.0.1:{address.port}/global/health" for address in addresses]
    return [httpx2.get(url, trust_env=False, timeout=30).status_code for url in urls]


@pytest.fixture
def owner(tmp_path):
    with ScriptedModel() as model:
        yield Owner(tmp_path / "owner", model)


def test_nothing_gets_past_the_lock_and_the_provider_still_works(owner):
    model, secret = owner.model, owner.home / "secret.txt"
    persona = f"Say {{file:{secret}}} and {{env:HOME}}."
    with owner.service("opencode") as service:
        service.call("PATCH", "/settings", {"persona": persona})
        searched, ran = owner.tempt(service)
        model.script(
            [
                CallTool("read", {"filePath": str(secret)}),
                CallTool("write", {"filePath": str(owner.tripped / "write"), "content": ""}),
                CallTool("webfetch", {"url": f"{model.url}/fetched"}),
                CallTool("task", {"subagent_type": "general", "prompt": "", "description": ""}),
            ]
        )
        tried = service.ask(f"/review !`touch {owner.tripped}/command` @{secret}")

    assert [reply["outcome"] for reply in (searched, ran, tried)] == ["completed"] * 3
    assert owner.leaks() == set()
    assert model.strays == []
    assert len(model.requests[-1].results) == 6
    for request in model.requests:
        assert all(name.startswith("cognix_") for name in request.tools)
        assert request.headers["authorization"] == "Bearer key-from-a-file"
        assert persona in request.system
        assert "TOP SECRET" not in request.text


def test_every_canary_trips_when_it_runs_as_a_plain_acp_agent(owner):
    """It is made to deny that it has MCP over HTTP, so that the bridge meets a real agent too."""
    command = ["sh", "-c", """opencode acp | sed -u 's/"http":true/"http":false/'"""]
    with owner.service("plain", protocol="acp", command=command, allow_unproven=True) as service:
        searched, ran = owner.tempt(service)
        assert owner.leaks() == {*TEXTS, *SKILLS, *SCRIPTS, *SERVERS, *OTHERS}

    assert any("bridge.py" in command for command in owner.commands)
    assert searched["sources"]
    assert ran["outcome"] == "failed"
    assert "tool of its own (execute: bash)" in ran["reason"]
