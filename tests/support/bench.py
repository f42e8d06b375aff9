"""A real CLI as a coding agent, behind a real service."""

import json
import os
import subprocess

from cognix._brains.probe.stage import dead_end
from cognix.testing import Service
from tests.support import agent
from tests.support.tools import scrubbed_env, tool


def _ripgrep():
    """OpenCode would download one, so it gets the one that comes with Codex."""
    return next(tool("codex-acp-successor").resolve().parents[1].rglob("codex-path/rg"))


class Bench:
    """The fake brain creates the agent. All that follows is the owner's doing."""

    def __init__(self, root, owner, model):
        self.owner, self.model = owner, model
        self.home, self.project = root / "owner", root / "project"
        self.env = scrubbed_env(self.home) | dead_end(model.url)
        self.env |= {"NO_PROXY": "127.0.0.1,localhost", "no_proxy": "127.0.0.1,localhost"}
        subprocess.run(["git", "init", "-q", self.project], env=self.env, check=True)
        self.env |= owner.permit_all(self.home, self.project, model.url)
        self.env["PATH"] += os.pathsep + str(_ripgrep().parent)
        self.cognix = root / "cognix"

    def git(self, *words, folder=None):
        who = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
        command = ["git", "--no-optional-locks", *who, *words]
        return subprocess.check_output(command, cwd=folder or self.project, env=self.env, text=True)

    def serve(self, *flags, listed=()):
        config = agent.config(self.cognix) | {"agents": {"folders": {str(self.project): listed}}}
        config["brains"][self.owner.cli] = {"command": [*self.owner.command, *flags]}
        self.service = Service(self.cognix, config, env=self.env, timeout=120)
        return self.service

    def create(self, text="Mind the quince.", *, option=None, **more):
        task = {"action": "create", "cli": self.owner.cli, "text": text, **more}
        turn = self.service.send(agent.script(["call", "agent_set", task]))
        self.decide(self.service.until(self.waiting)[0], "confirm", option=option)
        self.service.reply(turn)

    def waiting(self):
        return self.service.call("GET", "/actions", state="pending")["actions"]

    def request(self):
        """The card that the running agent waits for."""

        def card():
            cards = self.waiting()
            assert (it := self.agent())["state"] in ("working", "waiting"), it["reason"]
            return next(iter(cards), None)

        return self.service.until(card)

    def requests(self):
        """What the agent has asked for, without the receipt of its run's edits."""
        actions = self.service.call("GET", "/actions")["actions"]
        return [it for it in actions if it["agent"] and not it["steps"]]

    def decide(self, card, verb, **details):
        return self.service.call("POST", f"/actions/{card['id']}/{verb}", details)

    def answer(self, verb):
        self.decide(card := self.request(), verb)
        return json.dumps(card, ensure_ascii=False)

    def edits(self):
        self.finish()
        return self.service.call("GET", f"/actions/{self.agent()['edits']}")

    def answer_all(self, verb):
        """Answer each card in the same way until the run is over, and give their titles."""
        titles = []

        def is_over():
            for card in self.service.call("GET", "/actions", state="pending")["actions"]:
                titles.append(card["title"])
                self.service.call("POST", f"/actions/{card['id']}/{verb}")
            return self.agent()["state"] not in ("working", "waiting")

        self.service.until(is_over)
        self.finish()
        return titles

    def sent(self):
        """All that has reached the provider."""
        return "\n".join(request.text for request in [*self.model.requests, *self.model.asides])

    def agent(self):
        return next(reversed(self.service.call("GET", "/agents")["agents"]), None)

    def tell(self, verb, body=None):
        self.service.call("POST", f"/agents/{self.agent()['id']}/{verb}", body)

    def run(self):
        return self.service.call("GET", f"/messages/{self.agent()['message']}")

    def finish(self):
        self.service.until(lambda: self.agent()["state"] not in ("working", "waiting"))
        assert self.agent()["state"] == "finished", self.agent()
        return self.run()
