"""A real service whose brain and coding agent are both the fake of tests/support/agent.py."""

import subprocess
import sys
from types import SimpleNamespace

import psutil

from cognix.testing import Service
from tests.support import agent, coder


class Crew(Service):
    def __init__(self, root, *flags, path=None, **more):
        self.work, self.logs = root / "my app", root
        self.work.mkdir()
        config = agent.config(root / "home") | more
        config["brains"] |= coder.brains(self.logs, *flags)
        env = coder.install(root / "site") | ({"PATH": path} if path else {})
        super().__init__(root / "home", config, env=env)

    def cognix(self, *words):
        command = [sys.executable, "-m", "cognix", *map(str, words)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    def tool(self, name, /, *after, **arguments):
        return self.send(agent.script(["call", name, arguments], *after))

    def delegate(self, *steps, after=(), option=None, **fields):
        """Create an agent by its card. Gives the agent's id, the card and the turn."""
        fields = {"cli": "coder", "text": agent.script(*steps), **fields}
        turn = self.tool("agent_set", *after, action="create", **fields)
        card = self.pending(of_agent=False)
        assert self.decide(card, "confirm", option=option)["state"] == "applied"
        if not after:
            self.reply(turn)
        made = self.call("GET", "/agents")["agents"][-1]["id"]
        return SimpleNamespace(id=made, card=card, turn=turn)

    def decide(self, card, decision, **details):
        return self.call("POST", f"/actions/{card['id']}/{decision}", details)

    def heard(self):
        return agent.records(self.logs, "prompt", "coder")

    def pending(self, *, of_agent=True):
        def found():
            cards = self.call("GET", "/actions", state="pending")["actions"]
            return next((card for card in cards if bool(card["agent"]) == of_agent), None)

        return self.until(found)

    def reaches(self, made, state):
        def found():
            now = self.call("GET", f"/agents/{made.id}")
            return now if now["state"] == state else None

        return self.until(found)

    def run_of(self, made):
        return self.call("GET", f"/messages/{self.call('GET', f'/agents/{made.id}')['message']}")

    def next_prompt(self):
        self.ask("What happened?")
        return agent.records(self.home, "prompt")[-1]

    def processes(self):
        log = str(self.logs / "coder.jsonl")
        return [p for p in psutil.process_iter(["cmdline"]) if log in (p.info["cmdline"] or ())]

    def notices(self):
        return [m["text"] for m in self.thread()["messages"] if m["role"] == "notice"]
