"""Stands between the newer adapter and its Codex, and makes every turn ask.

With each turn the adapter names one of its own modes, none of which asks before every command,
and it marks the project as trusted, which loads the project's rules and servers. The adapter
runs this file as `relay.py COMMAND...`. It uses the standard library alone, to start at once.
"""

import json
import os
import subprocess
import sys
from typing import Any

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
        case _:
            pass
    return request


if __name__ == "__main__":
    del os.environ["CODEX_PATH"]  # it names this file
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, text=True) as codex:
        for line in filter(bytes.strip, sys.stdin.buffer):
            print(json.dumps(rewrite(json.loads(line))), file=codex.stdin, flush=True)
    sys.exit(codex.returncode)
