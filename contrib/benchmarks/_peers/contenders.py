"""How each service is set up, started and spoken to. Every setting that is changed is here."""

import abc
import contextlib
import json
import os
import random
import shutil
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import _harness as harness
import httpx2
import tomlkit

from _peers.install import Installed
from cognix._brains.probe.stage import dead_end
from cognix._process import bare_environment

Send = Callable[[str], Iterator[str]]
"""Sends a message, and gives the pieces of the answer as they come, until the turn is over."""

KEY = "dummy-0123456789abcdef0123456789abcdef"
PATIENCE = 300
"""Seconds to wait for anything."""
MODEL = "scripted"
CONVERSATION = "side-by-side"
EVERYDAY_PROGRAMS = "bash cat dirname env getconf git grep id ls ps readlink sed sh uname which"
_PORTS = iter(random.sample(range(20_000, 32_000, 120), 100))
"""Below those that the system hands out, and apart, since OpenClaw claims 110 above its own."""


class Contender(abc.ABC):
    """One service in a HOME of its own. It keeps one conversation, across restarts too."""

    name: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]
    health: ClassVar[str]
    default_ports: ClassVar[set[int]]

    def __init__(self, installed: Installed, home: Path, model_url: str) -> None:
        self.installed, self.home, self.port = installed, home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = bare_environment(home, str(home / "bin")) | dead_end(model_url)
        (home / "bin").mkdir()
        for name in EVERYDAY_PROGRAMS.split():
            if found := shutil.which(name, path=os.defpath):
                (home / "bin" / name).symlink_to(found)
        self.configure(model_url)

    @abc.abstractmethod
    def configure(self, model_url: str) -> None: ...

    @abc.abstractmethod
    def chat(self, http: httpx2.Client) -> contextlib.AbstractContextManager[Send]:
        """Do what a client does before its user types."""

    def write(self, name: str, text: str) -> None:
        (path := self.home / name).parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")


class Cognix(Contender):
    name, arguments, health, default_ports = "Cognix", ("serve",), "/api/copilot/health", {8471}

    def configure(self, model_url: str) -> None:
        probe = harness.BRAINS["claude"].probe
        assert probe
        assert self.installed.aid
        (self.home / "bin/claude").symlink_to(self.installed.aid)
        claude = {"env": probe.connect(self.home, model_url)}
        config = {"port": self.port, "brain": "claude", "brains": {"claude": claude}}
        warm = {"idle_seconds": 86_400}  # or a slow run would weigh it with its brain gone
        self.write("cognix/config.toml", tomlkit.dumps(warm | config))
        self.env["COGNIX_HOME"] = str(self.home / "cognix")

    @contextlib.contextmanager
    def chat(self, http: httpx2.Client) -> Iterator[Send]:
        def send(text: str) -> Iterator[str]:
            http.post(f"{api}/messages", json={"text": text}, headers=owner).raise_for_status()
            seen = 0
            for event, data in events:
                if event == "message.text" and data["field"] == "text":
                    if piece := data["text"][seen - data["offset"] :]:  # it comes again once saved
                        seen += len(piece)
                        yield piece
                elif event == "turn.changed" and data["state"] != "working":
                    return

        api = f"{self.url}/api/copilot"
        owner = bearer(json.loads((self.home / "cognix/service.json").read_bytes())["token"])
        with http.stream("GET", f"{api}/events", headers=owner) as feed:
            events = server_sent(feed)
            yield send


class OpenClaw(Contender):
    name, arguments, health, default_ports = "OpenClaw", ("gateway",), "/healthz", {18789, 18791}

    def configure(self, model_url: str) -> None:
        assert self.installed.aid
        (self.home / "bin/node").symlink_to(self.installed.aid)
        models = [{"id": MODEL, "name": MODEL}]
        provider = {"baseUrl": f"{model_url}/v1", "apiKey": KEY, "models": models}
        config = {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": KEY},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
            },
            "models": {"providers": {"custom": provider}, "catalogRefresh": {"enabled": False}},
            # Without skipBootstrap, each request would carry the script of a first-run interview.
            "agents": {"defaults": {"model": f"custom/{MODEL}", "skipBootstrap": True}},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "proxy": {"proxyUrl": model_url},  # its plugin catalogue has no switch, but obeys this
            "logging": {"file": str(self.home / "openclaw.log")},  # by default, outside HOME
        }
        self.write(".openclaw/openclaw.json", json.dumps(config))

    @contextlib.contextmanager
    def chat(self, http: httpx2.Client) -> Iterator[Send]:
        yield lambda text: completion(http, self.url, text, model="openclaw", user=CONVERSATION)


class Nanobot(Contender):
    name, arguments, health, default_ports = "nanobot", ("gateway",), "/health", {8765, 18790}

    def configure(self, model_url: str) -> None:
        self._chat_port = free_port()
        config = {
            "agents": {"defaults": {"provider": "custom", "model": MODEL}},
            "providers": {"custom": {"apiBase": f"{model_url}/v1", "apiKey": KEY}},
            "gateway": {"port": self.port},
            "channels": {"websocket": {"port": self._chat_port, "token": KEY}},
        }
        self.write(".nanobot/config.json", json.dumps(config))
        self.env["TIKTOKEN_CACHE_DIR"] = str(self.installed.aid)

    @contextlib.contextmanager
    def chat(self, http: httpx2.Client) -> Iterator[Send]:
        def send(text: str) -> Iterator[str]:
            channel.send_json({"type": "message", "chat_id": CONVERSATION, "content": text})
            while (frame := channel.receive_json(PATIENCE))["event"] != "turn_end":
                if frame["event"] == "delta":
                    yield frame["text"]

        with http.websocket(f"ws://127.0.0.1:{self._chat_port}/?token={KEY}") as channel:
            yield send


class Hermes(Contender):
    name, arguments, health, default_ports = "Hermes", ("gateway", "run"), "/health", {8642}

    def configure(self, model_url: str) -> None:
        model = {"provider": "custom", "default": MODEL, "base_url": f"{model_url}/v1"}
        # Left out, these make it ask OpenRouter about the model, and probe for Ollama each turn.
        known = {"context_length": 200_000, "ollama_num_ctx": 0}
        config = {
            "model": {**model, **known, "api_key": KEY},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},  # both download
        }
        self.write(".hermes/config.yaml", json.dumps(config))
        self.env |= {
            "API_SERVER_ENABLED": "true",
            "API_SERVER_KEY": KEY,
            "API_SERVER_PORT": str(self.port),
        }

    @contextlib.contextmanager
    def chat(self, http: httpx2.Client) -> Iterator[Send]:
        session = {"X-Hermes-Session-Id": CONVERSATION}
        yield lambda text: completion(http, self.url, text, session, model="hermes-agent")


def completion(
    http: httpx2.Client, url: str, text: str, headers: dict[str, str] | None = None, **fields: str
) -> Iterator[str]:
    """One streamed turn over OpenAI's chat completions API."""
    body = {"messages": [{"role": "user", "content": text}], "stream": True, **fields}
    headers = bearer(KEY) | (headers or {})
    with http.stream("POST", f"{url}/v1/chat/completions", json=body, headers=headers) as response:
        for _, data in server_sent(response):
            for choice in data.get("choices", []):
                if piece := choice["delta"].get("content"):
                    yield piece


def server_sent(response: httpx2.Response) -> Iterator[tuple[str, Any]]:
    events = httpx2.EventSource(response.raise_for_status())
    return ((each.event, each.json()) for each in events if each.data.startswith("{"))


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def free_port() -> int:
    for port in _PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise harness.Failure("no port is free")
