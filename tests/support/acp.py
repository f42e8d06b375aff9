"""Feeds ACP frames to a wire one at a time, with no process. The fake agent is in agent.py."""

from pathlib import Path

from cognix.plugin import Job, Send, Session

CAPABLE = {
    "loadSession": True,
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"resume": {}},
}
CHOICES = ("allow_always", "allow_once", "reject_always", "reject_once")


def session(**changes):
    defaults = {
        "command": ["agent", "acp"],
        "env": {},
        "cwd": Path("/empty"),
        "scratch": Path("/scratch"),
        "keep": Path("/keep"),
        "instructions": "Be brief.",
        "mcp_url": "http://127.0.0.1:1/mcp",
        "mcp_token": "secret-token",
        "tools": ["docs_search"],
    }
    return Session(**defaults | changes)


def job(root, **changes):
    """A job whose folders are real, under `root`: `project`, `scratch`, `keep` and `owner`."""
    for name in ("project/.git", "scratch", "keep", "owner"):
        (root / name).mkdir(parents=True, exist_ok=True)
    defaults = {
        "command": ["no-such-agent"],
        "env": {"HOME": str(root / "owner")},
        "cwd": root / "project",
        "scratch": root / "scratch",
        "keep": root / "keep",
    }
    return Job(**defaults | changes)


def model_choice(current, *values):
    options = [{"value": value, "name": value} for value in values]
    option = {"id": "llm", "category": "model", "currentValue": current, "options": options}
    return {"configOptions": [{"id": "mode", "category": "mode"}, option]}


class Agent:
    """Each method returns the wire's signals, less the frames, which gather in `sent`."""

    def __init__(self, wire):
        self.wire = wire
        self.sent = []
        self.opening = self.take(wire.open())

    @property
    def request(self):
        return next(frame for frame in reversed(self.sent) if {"id", "method"} <= frame.keys())

    def take(self, signals):
        signals = list(signals)
        self.sent += [signal.frame for signal in signals if isinstance(signal, Send)]
        return [signal for signal in signals if not isinstance(signal, Send)]

    def say(self, **frame):
        return self.take(self.wire.receive({"jsonrpc": "2.0", **frame}))

    def answer(self, result):
        return self.say(id=self.request["id"], result=result)

    def fail(self, message, code=-32603, **more):
        return self.say(id=self.request["id"], error={"code": code, "message": message, **more})

    def greet(self, can=CAPABLE):
        return self.answer({"protocolVersion": 1, "agentCapabilities": can})

    def prompt(self, text="Hello"):
        return self.take(self.wire.prompt(text))

    def stop(self):
        return self.take(self.wire.interrupt())

    def begin(self):
        """Go through the opening and into a run."""
        self.greet()
        self.answer({"sessionId": "s1"})
        self.prompt()
        return self

    def update(self, what, **fields):
        update = {"sessionUpdate": what, **fields}
        return self.say(method="session/update", params={"sessionId": "s1", "update": update})

    def chunk(self, text, what="agent_message_chunk", **fields):
        return self.update(what, content={"type": "text", "text": text}, **fields)

    def cost(self, amount, currency="USD"):
        return self.update("usage_update", cost={"amount": amount, "currency": currency})

    def request_permission(self, choices=CHOICES, **call):
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in choices]
        params = {"sessionId": "s1", "toolCall": {"toolCallId": "c1", **call}, "options": options}
        return self.say(id=0, method="session/request_permission", params=params)

    @property
    def choice(self):
        """The kind of option that the last frame chose, or `cancelled`."""
        outcome = self.sent[-1]["result"]["outcome"]
        return outcome.get("optionId", outcome["outcome"])

    def ask(self, choices=CHOICES, **call):
        self.request_permission(choices, **call)
        return self.choice
