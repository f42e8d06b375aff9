"""An MCP server over stdio whose tools are those in a JSON file, read again at each request.

A call's `do` argument says what happens. Each start and each call is noted beside that file.
"""

import json
import os
import sys
import time
from pathlib import Path

PAGE = 7


def tool(name, description="Does a thing.", schema=None, **hints):
    schema = {"type": "object", **(schema or {})}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


class Notes:
    """The server, as a test sets it up and watches it."""

    def __init__(self, folder, tools):
        folder.mkdir(exist_ok=True)
        self.file = folder / "tools.json"
        self.command = [sys.executable, "-S", __file__, str(self.file)]
        self.offer(tools)

    def offer(self, tools):
        self.file.write_text(json.dumps(tools))

    def noted(self, kind):
        log = self.file.with_suffix(".log")
        entries = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [entry[kind] for entry in entries if kind in entry]


def _send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def _note(file, **entry):
    with file.with_suffix(".log").open("a") as log:
        log.write(json.dumps(entry) + "\n")


def _text(text, **rest):
    return {"content": [{"type": "text", "text": text}], **rest}


def _call(params):
    match params["arguments"].get("do"):
        case "crash":
            sys.exit(f"The disk is full; key {os.environ.get('NOTES_TOKEN')}")
        case "hang":
            time.sleep(3600)
        case "flood":
            print("x" * 17 * 2**20, end="", flush=True)
        case "chatter":
            print("noise\n" * 50_000, file=sys.stderr)
        case "fail":
            return _text("Half of it is written.", isError=True)
        case "env":
            return _text(json.dumps([f"{name} is {value}" for name, value in os.environ.items()]))
        case {"ask": method, "params": asked}:
            _send(id="asked", method=method, params=asked)
            return _text(sys.stdin.readline())
        case "beg":
            return {
                "resultType": "input_required",
                "inputRequests": {"a": {"method": "roots/list"}},
            }
        case {"give": result}:
            return result
    return _text(json.dumps({"called": params["name"], "with": params["arguments"]}))


def _serve(file, is_modern):
    _note(file, start=os.getpid())
    print("Notes server, ready.", flush=True)
    while line := sys.stdin.readline():
        frame = json.loads(line)
        params = frame.get("params", {})
        if "id" not in frame:
            continue
        if frame["method"] == "server/discover":
            assert is_modern, "an old server crashes on a method that it does not know"
            result = {"supportedVersions": ["2026-07-28"], "capabilities": {}}
        elif frame["method"] == "initialize" and not is_modern:
            _note(file, capabilities=params["capabilities"])
            info = {"name": "notes", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
        elif frame["method"] == "tools/list":
            tools, start = json.loads(file.read_text()), int(params.get("cursor") or 0)
            result = {"tools": tools[start : start + PAGE]}
            result |= {"nextCursor": str(start + PAGE)} if tools[start + PAGE :] else {}
        elif frame["method"] == "tools/call":
            _note(file, call=params["name"])
            result = _call(params)
        else:
            _send(id=frame["id"], error={"code": -32601, "message": "Method not found"})
            continue
        envelope = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        _send(id=frame["id"], result=(envelope if is_modern else {}) | result)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), is_modern="--modern" in sys.argv)
