"""Relays MCP between standard I/O and our HTTP endpoint, for an agent that has only stdio.

The agent runs this file as `_bridge.py URL`, with the token in `COGNIX_MCP_TOKEN`. It uses the
standard library alone, so that it starts at once in whatever environment it is given.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

_INTERNAL_ERROR = -32603
_PARSE_ERROR = -32700


class Bridge:
    def __init__(self, url: str, token: str) -> None:
        self._url = urlsplit(url)
        self._output = threading.Lock()
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }

    def take(self, line: bytes) -> None:
        try:
            message = dict(json.loads(line.decode()))
        except (ValueError, TypeError):
            self._write(_error(None, _PARSE_ERROR, "That line is not a JSON object."))
            return
        if message.get("method") == "tools/call":  # may wait for the owner, and must not block
            threading.Thread(target=self._relay, args=[message]).start()
        else:
            self._relay(message)

    def _relay(self, message: dict[str, Any]) -> None:
        try:
            for reply in self._post(message):
                if message.get("method") == "initialize" and "result" in reply:
                    self._headers["MCP-Protocol-Version"] = reply["result"]["protocolVersion"]
                self._write(reply)
        except (OSError, HTTPException, ValueError) as error:
            if "id" in message and "method" in message:
                self._write(_error(message["id"], _INTERNAL_ERROR, f"Cognix failed: {error}"))

    def _post(self, message: dict[str, Any]) -> Iterator[dict[str, Any]]:
        connection = HTTPConnection(self._url.netloc)  # unlike urllib, it never uses a proxy
        try:
            connection.request("POST", self._url.path, json.dumps(message), dict(self._headers))
            response = connection.getresponse()
            if response.status >= 300:
                said = response.read(500).decode(errors="backslashreplace")
                raise HTTPException(f"{response.status} {said}")
            if session := response.getheader("Mcp-Session-Id"):
                self._headers["Mcp-Session-Id"] = session
            if response.headers.get_content_type() == "text/event-stream":
                bodies = (line[5:] for line in response if line.startswith(b"data:"))
                yield from (json.loads(body) for body in bodies if body.strip())
            elif body := response.read():
                yield json.loads(body)
        finally:
            connection.close()

    def _write(self, message: dict[str, Any]) -> None:
        with self._output:
            print(json.dumps(message), flush=True)


def _error(request_id: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


if __name__ == "__main__":
    bridge = Bridge(sys.argv[1], os.environ["COGNIX_MCP_TOKEN"])
    for line in filter(bytes.strip, sys.stdin.buffer):
        bridge.take(line)
