"""Stands between the newer adapter and its Codex, and makes every turn ask.

With each turn the adapter names one of its own modes, none of which asks before every command,
and it marks the project as trusted, which loads the project's rules and servers. The adapter
runs this file as `relay.py COMMAND...`. It uses the standard library alone, to start at once.
"""

import json
import os
import subprocess
import sys
import threading
from typing import IO, Any

STEERED = "cognix-steered"
_POLICY = {"approvalPolicy": "untrusted", "approvalsReviewer": "user"}


def rewrite(request: dict[str, Any]) -> dict[str, Any]:
    params = request.get("params") or {}
    match request.get("method"):
        case "thread/start" | "thread/resume":
            (params.get("config") or {}).pop("projects", None)
            params |= _POLICY
        case "turn/start":
            # What the owner has approved runs as they saw it, not in a second sandbox.
            params |= _POLICY | {"sandboxPolicy": {"type": "dangerFullAccess"}}
        case None if request.get("result") == {"decision": "cancel"}:
            request["result"] = {"decision": "decline"}  # a denial would end the turn
        case _:
            pass
    return request


def landing(event: dict[str, Any], steers: set[str]) -> dict[str, Any] | None:
    """The adapter does not say when Codex takes up steering words, so we say it as a message."""
    params = event.get("params") or {}
    if event.get("method") != "item/started" or params["item"].get("clientId") not in steers:
        return None
    delta = {"threadId": params["threadId"], "turnId": params["turnId"], "itemId": STEERED}
    return {"method": "item/agentMessage/delta", "params": delta | {"delta": "."}}


def _pass_requests(codex: IO[bytes], steers: set[str]) -> None:
    # Its own reader: Python could not exit while this thread held the lock of `sys.stdin`.
    with codex, open(0, "rb", closefd=False) as lines:
        for request in map(json.loads, filter(bytes.strip, lines)):
            if request.get("method") == "turn/steer":
                steers.add(request["params"].get("clientUserMessageId", ""))
            _write(codex, json.dumps(rewrite(request)).encode() + b"\n")


def _write(pipe: IO[bytes], line: bytes) -> None:
    pipe.write(line)
    pipe.flush()


def main() -> int:
    del os.environ["CODEX_PATH"]  # it names this file
    steers: set[str] = set()
    codex = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert codex.stdout
    threading.Thread(target=_pass_requests, args=[codex.stdin, steers], daemon=True).start()
    for line in codex.stdout:
        _write(sys.stdout.buffer, line)
        if b'"userMessage"' in line and (news := landing(json.loads(line), steers)):
            _write(sys.stdout.buffer, json.dumps(news).encode() + b"\n")
    return codex.wait()


if __name__ == "__main__":
    sys.exit(main())
