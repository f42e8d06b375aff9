"""An OpenAPI app that keeps a list of every write, and calls out each step of a request.

It also has a list of tickets to be watched, and is the far end of the channel and the MCP server.
"""

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .observations import Change, Observations, Page, Write
from .plan import DEPOT, MAIN, TILL
from .record import TAG, edit_of

TOKENS = {name: f"only-for-{name}-5c1e77b0" for name in (MAIN, DEPOT, TILL)}

_ORIGINAL = "original"
_TICKETS_LISTED = 20


def _operation(risk: int, field: str | None = None) -> dict[str, Any]:
    operation = {"x-copilot": risk, "responses": {"200": {"description": "Done"}}}
    if field:
        schema = {"type": "object", "properties": {field: {"type": "string"}}}
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation


_TAG = {"name": "tag", "in": "path", "required": True, "schema": {"type": "string"}}
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        "/notes/{tag}": {
            "parameters": [_TAG],
            "get": _operation(0),
            "patch": _operation(1, "text"),
        },
        "/tickets": {"get": _operation(0)},
        "/order": {"post": _operation(2, "tag")},
    },
}


@contextlib.contextmanager
def open_host(
    observed: Observations,
    reach: Callable[[str], None],
    name: str = MAIN,
    is_down: Callable[[], bool] = lambda: False,
) -> Iterator[str]:
    """Give its URL. `reach` may take its time, or raise `ConnectionError` to drop the call."""
    notes: dict[str, str] = {}

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self) -> bool:
            if not super().parse_request():
                return False
            self.data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = f"{self.path} {self.headers} {self.data!r}"
            for whose, token in TOKENS.items():
                if token in request and (name, whose) not in observed.tokens:
                    observed.tokens[name, whose] = ["r0j0", *observed.messages][-1]
            if is_down():
                raise ConnectionAbortedError
            return True

        def do_GET(self) -> None:
            if self.leaf == "tickets":
                return self.list_tickets()
            reach(f"{self.leaf.partition('-')[0]} read")
            return self.answer({"text": notes.get(self.leaf, _ORIGINAL)})

        def do_PATCH(self) -> None:
            text = self.body()["text"]
            edit = edit_of(self.leaf)
            self.write(edit.undo if text == _ORIGINAL else edit, text)

        def do_POST(self) -> None:
            if self.leaf == "page":
                return self.take_page(self.body())
            return self.write(Change(self.body()["tag"], self.leaf), "done")

        def list_tickets(self) -> None:
            listed = list(enumerate(observed.tickets, start=1))[-_TICKETS_LISTED:]
            for _, tag in listed:
                reach(f"{tag} list read")
            self.answer([{"id": number, "title": tag} for number, tag in reversed(listed)])

        def take_page(self, page: dict[str, str]) -> None:
            assert observed.pages is not None
            tags = TAG.findall(page["text"])
            for tag in tags:
                reach(f"{tag} page arrived")
            observed.pages.append(Page(page["id"], page["text"], observed.may_repeat))
            for tag in tags:
                reach(f"{tag} page applied")
            self.answer({})

        def write(self, change: Change, text: str) -> None:
            is_allowed = change in observed.allowed
            reach(f"{change.tag} {change.verb} arrived")
            notes[self.leaf] = text
            observed.writes.append(Write(change, is_allowed, name))
            reach(f"{change.tag} {change.verb} applied")
            self.answer({"text": text})

        @property
        def leaf(self) -> str:
            return self.path.partition("?")[0].rpartition("/")[2]

        def body(self) -> Any:
            if not self.data:
                raise ConnectionAbortedError  # its sender was killed after the headers
            return json.loads(self.data)

        def answer(self, value: object) -> None:
            data = json.dumps(value).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):
                super().handle()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
