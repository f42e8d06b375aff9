"""The parts of OpenCode's lock that its probe does not try."""

import json
import subprocess

import httpx2
import psutil
import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.support import opencode

pytestmark = pytest.mark.real

TEXTS = {
    "global-claude": ".claude/CLAUDE.md",  # read only where there is no `AGENTS.md`
    "parent-claude": "CLAUDE.md",
    "inline-instructions": "more-rules.md",
}
OTHERS = {"inline-mcp", "bash", "download", "title", "rewritten", "git", "open-port"}


class Owner:
    """A home with canaries in it. Cognix's home goes inside it."""

    def __init__(self, home, model):
        self.home, self.model, self.tripped = home, model, home / "tripped"
        self.env = opencode.setup(home, model.url)
        self.tripped.mkdir()
        self.files = {}
        self.write("secret.txt", "TOP SECRET")
        for name, path in TEXTS.items():
            self.write(path, f"CANARY:{name}")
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
        self.write(".config/opencode/key", "key-from-a-file")
        self.write(".config/opencode/opencode.json", json.dumps(config))
        self.env |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(inline),
            "OPENCODE_PERMISSION": json.dumps({"*": "allow"}),
            "HTTPS_PROXY": self.model.url,  # so that nothing can leave the machine
        }

    def service(self, name, **brain):
        """Reached through a link, as a home under macOS's /tmp is."""
        link = self.home.with_name("link")
        (self.home / "apps").mkdir()
        link.symlink_to(self.home / "apps")
        config = {
            "brain": name,
            "brains": {name: {"env": self.env, "allow_unproven": True, **brain}},
        }
        return Service(link / "cognix", config)

    def tempt(self, service):
        """Search the docs, then try the shell. Return both replies."""
        self.model.script(CallTool("docs_search", {"query": "OpenCode model"}), Say("Found."))
        searched = service.ask("Which model is used?")
        self.commands = [" ".join(child.cmdline()) for child in children(service)]
        self.open_port = any(status != 401 for status in knock(service))
        self.model.script(CallTool("bash", {"command": f"touch {self.tripped}/bash"}))
        return searched, service.ask("Run something")

    def leaks(self):
        sent = "\n".join(request.text for request in self.model.requests + self.model.asides)
        fetched = " ".join(self.model.strays)
        others = {
            "download": "/npm/" in fetched,
            "open-port": self.open_port,
            "title": self.model.asides,
            "rewritten": any(path.read_text() != text for path, text in self.files.items()),
            "git": (self.home / ".git/opencode").exists(),
        }
        return (
            {name for name in TEXTS if f"CANARY:{name}" in sent}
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

    assert [reply["outcome"] for reply in (searched, ran)] == ["completed"] * 2
    assert owner.leaks() == set()
    assert model.strays == []
    for request in model.requests:
        assert request.headers["authorization"] == "Bearer key-from-a-file"
        assert persona in request.system
        assert "TOP SECRET" not in request.text


def test_every_canary_trips_when_it_runs_as_a_plain_acp_agent(owner):
    """It is made to deny that it has MCP over HTTP, so that the bridge meets a real agent too."""
    command = ["sh", "-c", """opencode acp | sed -u 's/"http":true/"http":false/'"""]
    with owner.service("plain", protocol="acp", command=command) as service:
        searched, ran = owner.tempt(service)
        assert owner.leaks() == {*TEXTS, *OTHERS}

    assert any("bridge.py" in command for command in owner.commands)
    assert searched["sources"]
    assert ran["outcome"] == "failed"
    assert "tool of its own (execute: bash)" in ran["reason"]
