"""A light ACP agent that makes the call that the owner's message spells out, then streams a reply.

Given the host's URL, it is a coding agent instead: it tells the host that it has started, asks for
permission, and places an order. It needs only the standard library, so that it starts quickly.
"""

import contextlib
import http.client
import json
import re
import subprocess
import sys
import time
from typing import Any
from urllib.parse import urlsplit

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


def _send(**frame: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def _post(url: str, body: Json, headers: dict[str, str]) -> None:
    """Once, whatever comes of it."""
    address = urlsplit(url)
    headers = {**headers, "Content-Type": "application/json", "Accept": "application/json"}
    with (
        contextlib.closing(http.client.HTTPConnection(address.netloc)) as connection,
        contextlib.suppress(OSError, http.client.HTTPException),
    ):
        connection.request("POST", address.path, json.dumps(body).encode(), headers)
        connection.getresponse().read()


def _answer(prompt: str, server: Json) -> None:
    if call := call_in(prompt):
        params = {"name": call[0], "arguments": call[1]}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        _post(server["url"], body, {it["name"]: it["value"] for it in server["headers"]})


def _code(prompt: str, host: str) -> None:
    tag = re.findall(r"r\d+j\d+", prompt)[-1]
    _post(f"{host}/start", {"tag": tag}, {})
    command = f"order {tag}"
    call = {
        "toolCallId": tag,
        "title": command,
        "kind": "execute",
        "rawInput": {"command": command},
    }
    options = [{"optionId": it, "name": it, "kind": it} for it in ("allow_once", "reject_once")]
    params = {"sessionId": "s", "toolCall": call, "options": options}
    _send(id=tag, method="session/request_permission", params=params)
    answer: Json = next((it for it in map(json.loads, sys.stdin) if it.get("id") == tag), {})
    if answer and answer["result"]["outcome"].get("optionId") == "allow_once":
        _post(f"{host}/order", {"tag": tag}, {})


def _stream() -> None:
    for text in REPLY:
        content = {"type": "text", "text": text}
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        _send(method="session/update", params={"sessionId": "s", "update": update})
        time.sleep(0.003)


def main(host: str | None = None) -> None:
    # A child that holds our pipes and ignores SIGTERM: the service must clear it away too.
    subprocess.Popen(["/bin/sh", "-c", "trap '' TERM; exec /bin/sleep 3600"])
    servers: list[Json] = []
    for frame in map(json.loads, sys.stdin):
        match frame.get("method"):
            case "initialize":
                can = {"mcpCapabilities": {"http": True}, "loadSession": True}
                _send(id=frame["id"], result={"protocolVersion": 1, "agentCapabilities": can})
            case "session/new" | "session/load":
                servers = frame["params"]["mcpServers"]
                _send(id=frame["id"], result={"sessionId": "s"})
            case "session/prompt":
                prompt = "".join(block["text"] for block in frame["params"]["prompt"])
                if host:
                    _code(prompt, host)
                else:
                    _answer(prompt, servers[0])
                _stream()
                _send(id=frame["id"], result={"stopReason": "end_turn"})
            case _:
                pass


if __name__ == "__main__":
    main(*sys.argv[1:])
