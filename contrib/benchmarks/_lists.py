"""An app with any number of long lists, as a process of its own: `python _lists.py PORT ITEMS`.

Each POST adds one item to every list. `GET /count` is how many pages it has served.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

_PAGING = [{"name": it, "in": "query", "schema": {"type": "integer"}} for it in ("offset", "limit")]
SPEC = {
    "openapi": "3.1.0",
    "info": {"title": "Boards"},
    "paths": {"/boards/{id}/tasks": {"get": {"x-copilot": 0, "parameters": _PAGING}}},
}
_TEXT = "The basket forgets its coupon when the address is changed. " * 8


class Handler(BaseHTTPRequestHandler):
    items = pages = 0

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if not address.path.endswith("/tasks"):
            return self._send(SPEC if address.path == "/spec" else Handler.pages)
        Handler.pages += 1
        query = {name: int(it) for name, it in parse_qsl(address.query)}
        numbers = range(Handler.items)[query.get("offset", 0) :][: query["limit"]]
        tasks = [
            {"id": it, "title": f"Task {it}", "state": "open", "body": f"{it} {_TEXT}"}
            for it in numbers
        ]
        return self._send({"items": tasks, "total": Handler.items})

    def do_POST(self) -> None:
        Handler.items += 1
        self._send(Handler.items)

    def _send(self, value: object) -> None:
        data = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    Handler.items = int(sys.argv[2])
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
