"""What the tests' fake ACP agent does in the fault rounds.

As the brain, it makes the call that the owner's message spells out. Given the host's URL, it is a
coding agent: it tells the host that it has started, asks for permission, and places an order.
"""

import json
import os
import re
import sys
from functools import partial
from typing import Any

from tests.support.agent import Agent

Json = dict[str, Any]

REPLY = ("That ", "is all ", "done.")


def request_for(tool: str, arguments: Json) -> str:
    """The message that makes a brain call this tool."""
    return f"Call {json.dumps([tool, arguments])}"


def call_in(prompt: str) -> tuple[str, Json] | None:
    """The call that a prompt asks for. One that tells of its result asks for nothing."""
    found = re.search(r"^The owner writes:\nCall (.*)", prompt, re.MULTILINE)
    if not found or "have settled" in prompt[found.end() :]:
        return None
    tool, arguments = json.loads(found[1])
    return tool, arguments


def _steps(host: str | None, prompt: str) -> list[list[Any]]:
    steps: list[list[Any]] = []
    if host:
        tag = re.findall(r"r\d+j\d+", prompt)[-1]
        command = f"order {tag}"
        asked = {"title": command, "kind": "execute", "rawInput": {"command": command}}
        steps.append(["request", "POST", f"{host}/start", {"tag": tag}])
        steps.append(["ask", asked, ["request", "POST", f"{host}/order", {"tag": tag}]])
    elif call := call_in(prompt):
        steps.append(["call", *call, None])  # with no time limit of its own
    for text in REPLY:
        steps += [["say", text], ["sleep", 0.003]]
    return steps


def main(host: str | None = None) -> None:
    agent = Agent(os.devnull, ["--resume"], partial(_steps, host))
    agent.do_child()  # the service must clear that away too
    agent.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
