"""A toy agent CLI for any chat-completions server. It speaks ACP, with one session."""

import argparse
import inspect
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]

MAX_ROUNDS = 30
MCP_VERSION = "2025-06-18"
SESSION = "only"


def read(path: str) -> str:
    """Read a file."""
    return Path(path).read_text(encoding="utf-8", errors="replace")


def write(path: str, text: str) -> str:
    """Write a file."""
    Path(path).write_text(text, encoding="utf-8")
    return "Written."


def run(command: str) -> str:
    """Run a shell command."""
    return subprocess.getoutput(f"exec </dev/null\n{command}")


def fetch(url: str) -> str:
    """Fetch a web page."""
    with urlopen(url, timeout=30) as response:
        return str(response.read().decode(errors="replace"))


def send(**frame: object) -> None:
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **frame}) + "\n")
    sys.stdout.flush()


def post(url: str, body: Json, headers: dict[str, str]) -> HTTPResponse:
    ours = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    response: HTTPResponse = urlopen(Request(url, json.dumps(body).encode(), ours | headers))
    return response


class Tools:
    """The native tools, if they are on, and those of one stateless MCP server that answers JSON."""

    def __init__(self, mcp: Json, *, native: bool) -> None:
        self.offers: list[Json] = []
        self._functions: dict[str, Callable[..., str]] = {}
        self._mcp = mcp
        for function in (read, write, run, fetch) if native else ():
            fields = {name: {"type": "string"} for name in inspect.signature(function).parameters}
            schema = {"type": "object", "properties": fields, "required": list(fields)}
            self._add(function.__name__, function.__doc__, schema, function)
        client = {"name": "toy", "version": "1"}
        self._request("initialize", protocolVersion=MCP_VERSION, capabilities={}, clientInfo=client)
        self._post({"method": "notifications/initialized"}).close()
        for tool in self._request("tools/list")["tools"]:
            call = partial(self._call_remote, tool["name"])
            self._add(tool["name"], tool.get("description"), tool["inputSchema"], call)

    def call(self, name: str, arguments: str) -> str:
        if name not in self._functions:
            return f"There is no tool named {name}."
        try:
            return self._functions[name](**json.loads(arguments or "{}"))
        except Exception as error:  # the model may mend its call
            return f"Error: {error}"

    def _add(self, name: str, about: str | None, schema: Json, call: Callable[..., str]) -> None:
        function = {"name": name, "description": about or "", "parameters": schema}
        self.offers.append({"type": "function", "function": function})
        self._functions[name] = call

    def _call_remote(self, name: str, /, **arguments: object) -> str:
        result = self._request("tools/call", name=name, arguments=arguments)
        return "\n".join(block.get("text", "") for block in result["content"])

    def _request(self, method: str, **params: object) -> Any:
        with self._post({"id": 1, "method": method, "params": params}) as response:
            answer = json.load(response)
        if "error" in answer:
            raise RuntimeError(answer["error"]["message"])
        return answer["result"]

    def _post(self, message: Json) -> HTTPResponse:
        headers = {header["name"]: header["value"] for header in self._mcp["headers"]}
        headers["MCP-Protocol-Version"] = MCP_VERSION
        return post(self._mcp["url"], {"jsonrpc": "2.0", **message}, headers)


class Cancelled(Exception):
    """Unwinds the thread of a run that is over."""


class Agent:
    """Each run has a thread, so that `cancel` is heard while the model or a tool is silent."""

    def __init__(self, mcp: Json, *, native: bool) -> None:
        self.model = os.environ.get("TOY_MODEL", "default")
        self._tools = Tools(mcp, native=native)
        self._history: list[Json] = []
        self._lock = threading.Lock()
        self._live: threading.Thread | None = None
        self._request: object = None

    def prompt(self, request: object, text: str) -> None:
        with self._lock:
            self._history.append({"role": "user", "content": text})
            self._request, self._live = request, threading.Thread(target=self._run, daemon=True)
            self._live.start()

    def cancel(self) -> None:
        self._end(self._live, result={"stopReason": "cancelled"})

    def _end(self, thread: threading.Thread | None, **answer: Json) -> None:
        with self._lock:
            if thread and thread is self._live:
                self._live = None
                send(id=self._request, **answer)

    def _run(self) -> None:
        end = partial(self._end, threading.current_thread())
        try:
            done = any(self._round() for _ in range(MAX_ROUNDS))
            end(result={"stopReason": "end_turn" if done else "max_turn_requests"})
        except HTTPError as error:
            message = f"{error.reason}: {error.read(500).decode(errors='replace')}"
            end(error={"code": -32603, "message": message})
        except Exception as error:
            end(error={"code": -32603, "message": str(error)})

    def _round(self) -> bool:
        """Ask the model once and run its calls. True if it made none."""
        text, calls = "", dict[int, Json]()
        for delta in self._stream():
            with self._lock:
                self._check_live()
                if piece := delta.get("content"):
                    text += piece
                    content = {"type": "text", "text": piece}
                    update = {"sessionUpdate": "agent_message_chunk", "content": content}
                    send(method="session/update", params={"sessionId": SESSION, "update": update})
            for part in delta.get("tool_calls") or ():
                blank = {"type": "function", "function": {"name": "", "arguments": ""}}
                call = calls.setdefault(part["index"], {"id": part.get("id"), **blank})
                for field in ("name", "arguments"):
                    call["function"][field] += part.get("function", {}).get(field) or ""
        messages: list[Json] = [{"role": "assistant", "content": text}]
        for call in calls.values():
            self._check_live()
            result = self._tools.call(**call["function"])
            messages[0].setdefault("tool_calls", []).append(call)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        with self._lock:
            self._check_live()
            self._history += messages
        return not calls

    def _stream(self) -> Iterator[Json]:
        base = os.environ.get("TOY_BASE_URL", "http://127.0.0.1:8080/v1").rstrip("/")
        body = {
            "model": self.model,
            "messages": self._history,
            "tools": self._tools.offers,
            "stream": True,
        }
        headers = {"Authorization": f"Bearer {os.environ.get('TOY_API_KEY', 'none')}"}
        with post(f"{base}/chat/completions", body, headers) as lines:
            for line in lines:
                if not line.startswith(b"data:"):
                    continue
                if (data := line.removeprefix(b"data:").strip()) == b"[DONE]":
                    return
                if "error" in (chunk := json.loads(data)):
                    raise RuntimeError(chunk["error"])
                yield from (choice["delta"] for choice in chunk["choices"])
        raise ConnectionError("The model's answer was cut off.")

    def _check_live(self) -> None:
        if threading.current_thread() is not self._live:
            raise Cancelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", action="version", version="toy 1.0.0")
    parser.add_argument("--no-native-tools", action="store_true", help="offer only MCP tools")
    options = parser.parse_args()
    for frame in map(json.loads, sys.stdin):
        request, params = frame.get("id"), frame.get("params")
        match frame.get("method"):
            case "initialize":
                can = {"mcpCapabilities": {"http": True}}
                send(id=request, result={"protocolVersion": 1, "agentCapabilities": can})
            case "session/new":
                agent = Agent(params["mcpServers"][0], native=not options.no_native_tools)
                model = {"id": "model", "currentValue": agent.model}
                send(id=request, result={"sessionId": SESSION, "configOptions": [model]})
            case "session/set_config_option":
                agent.model = params["value"]
                send(id=request, result={})
            case "session/prompt":
                agent.prompt(request, "".join(block["text"] for block in params["prompt"]))
            case "session/cancel":
                agent.cancel()
            case _:
                send(id=request, error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    main()
