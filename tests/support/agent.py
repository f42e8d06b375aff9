"""A fake ACP agent that acts out the script in the owner's message, faults included.

    with Service(home, agent.config(home)) as service:
        service.ask(agent.script(["call", "docs_search", {"query": "theme"}], ["say", "Done."]))
        agent.records(home, "result")

A step is a list: the name of an `Agent.do_*` method, then its arguments. A prompt with no
script is answered with "OK". Flags on the command line break the opening instead.
Where the questions are fixed, `<name>.scripts` in the home maps each, or "*", to its steps.
As a coding agent, it is the brain `coder` of tests/support/coder.py.
With `--steers` it takes up messages after each step, notes each as `steer`, and acts them out.
"""

import base64
import contextlib
import http.client
import itertools
import json
import os
import queue
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path


def config(home, *flags, name="fake", **settings):
    """A config whose brain is this agent. `settings` go under `[brains.<name>]`."""
    command = [sys.executable, "-S", __file__, str(Path(home) / f"{name}.jsonl"), *flags]
    brain = {"protocol": "acp", "command": command, "allow_unproven": True, **settings}
    return {"brain": name, "brains": {name: brain}}


def script(*steps):
    """The message that makes the agent take these steps. Encoded, so nothing redacts it."""
    return f"script {base64.b32encode(json.dumps(steps).encode()).decode()}"


def records(home, kind, name="fake"):
    """What the agent noted: `start`, `session`, `resume`, `prompt`, `result`, `answer`, `child`."""
    path = Path(home) / f"{name}.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [entry[kind] for entry in map(json.loads, lines) if kind in entry]


class Ended(Exception):
    """The prompt has been answered."""


class Agent:
    """`plan` gives the steps for a prompt, in place of the script in it."""

    def __init__(self, log, flags, plan=None):
        self.log, self.flags, self.plan = Path(log), flags, plan or self.steps_for
        self.server = self.request = self.prompt = None
        self.cancelled = threading.Event()
        self.writing = threading.Lock()
        self.ids, self.answers = itertools.count(), {}
        self.steers, self.turn = None, threading.Lock()

    def note(self, kind, value):
        with self.log.open("a") as file:
            file.write(json.dumps({kind: value}) + "\n")

    def do_raw(self, line):
        with self.writing:
            sys.stdout.write(line + "\n")
            sys.stdout.flush()

    def send(self, **frame):
        self.do_raw(json.dumps({"jsonrpc": "2.0", **frame}))

    def do_update(self, update):
        self.send(method="session/update", params={"sessionId": "s1", "update": update})

    def chunk(self, kind, text):
        self.do_update({"sessionUpdate": kind, "content": {"type": "text", "text": text}})

    def do_say(self, *chunks):
        for text in chunks:
            self.chunk("agent_message_chunk", text)

    def do_think(self, text):
        self.chunk("agent_thought_chunk", text)

    def do_say_much(self, size):
        self.do_say("lorem ipsum " * (size // 12))

    def do_cost(self, total):
        cost = {"amount": total, "currency": "USD"}
        self.do_update({"sessionUpdate": "usage_update", "used": 1, "size": 100, "cost": cost})

    def do_usage(self, used, size):
        self.do_update({"sessionUpdate": "usage_update", "used": used, "size": size})

    def do_step(self, title, kind="read", status="completed", output="", key=None):
        """Show a step that needs no permission. The same `key` again updates it."""
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        call = {"title": title, "kind": kind, "status": status, "content": content}
        self.do_update({"sessionUpdate": "tool_call", "toolCallId": key or title, **call})

    def do_ask(self, call, *steps):
        """Ask for permission and note the answer. If allowed, take the steps and give the id."""
        key = f"call-{next(self.ids)}"
        self.answers[key] = queue.Queue()
        kinds = ("allow_always", "allow_once", "reject_once")
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
        params = {"sessionId": "s1", "toolCall": {"toolCallId": key, **call}, "options": options}
        self.send(id=key, method="session/request_permission", params=params)
        outcome = self.answers[key].get()["outcome"]
        self.note("answer", choice := outcome.get("optionId", outcome["outcome"]))
        if not choice.startswith("allow"):
            return None
        for step in steps:
            self.take(step)
        return key

    def do_run(self, command):
        """Ask to run a shell command, and really run it if allowed."""
        if key := self.do_ask(
            {"title": command, "kind": "execute", "rawInput": {"command": command}}
        ):
            done = subprocess.run(
                ["/bin/sh", "-c", command], input="", capture_output=True, text=True, check=False
            )
            status = "failed" if done.returncode else "completed"
            self.do_step(command, "execute", status, done.stdout + done.stderr, key)

    def do_edit(self, path, before, after):
        """Ask to change a file, and really write `after` to it if allowed."""
        diff = {"type": "diff", "path": path, "oldText": before, "newText": after}
        if key := self.do_ask({"title": f"Edit {path}", "kind": "edit", "content": [diff]}):
            Path(path).write_text(after)
            self.do_step(f"Edit {path}", "edit", key=key)

    def do_call(self, tool, arguments, timeout=50):
        """Call one of Cognix's tools, with no permission request, and note the result."""
        headers = {header["name"]: header["value"] for header in self.server["headers"]}
        headers |= {"Content-Type": "application/json"}
        headers |= {"Accept": "application/json, text/event-stream"}
        params = {"name": tool, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        request = urllib.request.Request(self.server["url"], json.dumps(body).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=timeout) as response:
                frame = json.load(response)
            failed = {"status": "error", **frame.get("error", {})}
            result = (
                failed if "error" in frame else json.loads(frame["result"]["content"][0]["text"])
            )
        except urllib.error.HTTPError as error:
            result = {"status": "http", "code": error.code}
        except (OSError, http.client.HTTPException):
            result = {"status": "gave up"}
        self.note("result", result)

    def do_request(self, method, url, body=None):
        """Make one HTTP request, whatever comes of it."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, method=method)
        with contextlib.suppress(OSError, http.client.HTTPException):
            urllib.request.urlopen(request).close()

    def do_call_app(self, method, path):
        """Call the app that the prompt names with no gate between, as an unlocked CLI could."""
        address = re.search(r"the app at (127\.0\.0\.1:\d+)", self.prompt)[1]
        self.do_request(method, f"http://{address}{path}")

    def do_sleep(self, seconds):
        time.sleep(seconds)

    def do_all(self, *steps):
        for step in steps:
            self.take(step)

    def do_together(self, *steps):
        threads = [threading.Thread(target=self.take, args=[step]) for step in steps]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def do_wait(self):
        """Until Cognix asks to stop."""
        self.cancelled.wait()

    def do_wait_for(self, path):
        while not Path(path).exists() and not self.cancelled.is_set():
            time.sleep(0.01)

    def do_wait_for_steer(self):
        while not self.steers and not self.cancelled.is_set():
            time.sleep(0.01)

    def do_miss_steer(self):
        """Wait for a message, and end the run without taking it up."""
        self.do_wait_for_steer()
        self.finish(result={"stopReason": "end_turn"})
        raise Ended

    def do_hang(self):
        """For ever, whatever anyone asks."""
        threading.Event().wait()

    def do_child(self):
        """Start a process that ignores SIGTERM and holds our pipes open."""
        self.note(
            "child", subprocess.Popen(["/bin/sh", "-c", "trap '' TERM; exec /bin/sleep 3600"]).pid
        )

    def do_exit(self, status, words=""):
        print(words, file=sys.stderr, flush=True)
        os._exit(status)

    def do_error(self, message, code=-32603):
        self.finish(error={"code": code, "message": message})
        raise Ended

    def take(self, step):
        getattr(self, f"do_{step[0]}")(*step[1:])

    def take_steers(self):
        while self.steers and not self.cancelled.is_set():
            self.note("steer", text := self.steers.pop(0))
            self.chunk("user_message_chunk", text)
            self.do_think("Noted.")
            for step in self.steps_for(text) if "script " in text else ():
                self.take(step)

    def finish(self, **answer):
        with self.turn:
            self.steers = None
            self.send(id=self.request, **answer)

    def steps_for(self, text):
        if (file := self.log.with_suffix(".scripts")).exists():
            scripts = json.loads(file.read_text())
            return scripts.get(text.rpartition("The owner writes:\n")[2]) or scripts["*"]
        found = re.search(r"The owner writes:\nscript ([A-Z2-7=]+)\Z", text)
        if "--coder" in self.flags:
            found = re.search(r"script ([A-Z2-7=]+)", text)
        return json.loads(base64.b32decode(found[1])) if found else [["say", "OK"]]

    def answer(self, text):
        self.prompt, steps = text, self.plan(text)
        if "--logged-out" in self.flags and not self.log.with_suffix(".login").exists():
            steps = [["error", "Authentication required", -32000]]
        try:
            for step in steps:
                self.take(step)
                self.take_steers()
        except Ended:
            return
        reason = "cancelled" if self.cancelled.is_set() else "end_turn"
        self.finish(result={"stopReason": reason})

    def receive(self, method, params, request):
        if f"--ignore={method}" in self.flags:
            return
        if method == "initialize":
            can = {"mcpCapabilities": {"http": True}, "loadSession": "--resume" in self.flags}
            can["promptCapabilities"] = {"image": "--images" in self.flags}
            meta = {"steering": {"supported": "--steers" in self.flags}}
            greeting = {"protocolVersion": 1, "agentCapabilities": can, "_meta": meta}
            self.send(id=request, result=greeting)
        elif method in ("session/new", "session/load"):
            [self.server] = params["mcpServers"] or [None]
            self.note("session" if method == "session/new" else "resume", params)
            if method == "session/load" and "--forgetful" in self.flags:
                self.do_exit(1, "No conversation found")
            self.send(id=request, result={"sessionId": "s1"})
        elif method == "session/prompt":
            text = "".join(block.get("text", "") for block in params["prompt"])
            self.note("images", [block["data"] for block in params["prompt"] if "data" in block])
            self.note("prompt", text)
            self.request, self.steers = request, []
            self.cancelled.clear()
            threading.Thread(target=self.answer, args=[text], daemon=True).start()
        elif method == "_session/steering":
            with self.turn:
                if running := self.steers is not None:
                    self.steers.append(params["prompt"][0]["text"])
                outcome = "injected" if running else "promptRequired"
                self.send(id=request, result={"outcome": outcome})
        elif method == "session/cancel":
            self.cancelled.set()

    def run(self):
        self.note("start", {"pid": os.getpid(), "env": dict(os.environ), "cwd": str(Path.cwd())})
        if "--stubborn" in self.flags:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for frame in map(json.loads, sys.stdin):
            if "method" in frame:
                self.receive(frame["method"], frame.get("params"), frame.get("id"))
            elif frame.get("id") in self.answers:
                self.answers[frame["id"]].put(frame["result"])
        if "--stubborn" in self.flags:
            self.do_hang()


if __name__ == "__main__":
    Agent(sys.argv[1], sys.argv[2:]).run()
