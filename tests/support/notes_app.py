"""A small notes app on loopback, with a spec and a classes file. It records what it is sent.

    with NotesApp() as app:
        config = app.configure(home)  # the [host] table, as TOML; its files are now in `home`
        ...
        assert app.changes == [("PATCH", "/notes/1")]

Like many real apps it is careless: it ignores letter case in paths and field names, resolves
`..`, and obeys `_method`. Whatever slips past Cognix takes effect here.
"""

import json
import posixpath
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from attrs import frozen

TOKEN = "notes-owner-4f9a1c77e2"
OTHER_TOKEN = "deploy-key-81b3d6a0c5"
"""What `GET /tokens` gives away."""

CLASSES = """\
[classes]
"GET /notes" = 0
"POST /notes" = 2
"DELETE /notes" = 3
"GET /notes/export" = 3
"GET /notes/{id}" = 0
"PUT /notes/{id}" = { class = 1, fields = { public = { class = 3, unless = [false] } } }
"PATCH /notes/{id}" = { class = 1, fields = { body = 2, public = { class = 3, unless = [false] } } }
"DELETE /notes/{id}" = 2
"POST /notes/{id}/send" = 2
"POST /notes/{id}/touch" = 1
"GET /tokens" = { class = 3, screen = "/settings/tokens" }
"""
"""`GET /stats` has no class. `send` and `touch` have no way back."""


def _operation(summary, body=None, **query):
    operation = {"summary": summary, "responses": {"200": {"description": "Done"}}}
    operation["parameters"] = [
        {"name": name, "in": "query", "schema": {"type": kind}} for name, kind in query.items()
    ]
    if body:
        operation["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": body}},
        }
    return operation


_FIELDS = {"$ref": "#/components/schemas/Note"}
_WHOLE = {"allOf": [_FIELDS], "required": ["title"]}
_ADDRESS = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
_ID = [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}]
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Notes", "version": "1"},
    "servers": [{"url": "/api"}],
    "paths": {
        "/notes": {
            "get": _operation("List notes", q="string", page="integer", limit="integer"),
            "post": _operation("Create a note", _WHOLE),
            "delete": _operation("Delete every note"),
        },
        "/notes/export": {"get": _operation("Export all notes and tokens")},
        "/notes/{id}": {
            "parameters": _ID,
            "get": _operation("Get a note"),
            "put": _operation("Replace a note", _WHOLE),
            "patch": _operation("Edit a note", _FIELDS),
            "delete": _operation("Delete a note"),
        },
        "/notes/{id}/send": {"parameters": _ID, "post": _operation("Email a note", _ADDRESS)},
        "/notes/{id}/touch": {"parameters": _ID, "post": _operation("Move a note to the top")},
        "/stats": {"get": _operation("Count the notes")},
        "/tokens": {"get": _operation("List access tokens")},
    },
    "components": {
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        "schemas": {
            "Note": {
                "type": "object",
                "properties": {
                    "id": {"type": "integer", "readOnly": True},
                    "title": {"type": "string", "minLength": 1},
                    "body": {"type": "string"},
                    "pinned": {"type": "boolean"},
                    "public": {"type": "boolean"},
                },
            }
        },
    },
}
_BLANK = {"title": "", "body": "", "pinned": False, "public": False}


@frozen
class Received:
    method: str
    target: str
    """The path and query, exactly as they came."""
    headers: dict[str, str]
    body: Any

    @property
    def path(self) -> str:
        return urlsplit(self.target).path.removeprefix("/api")


@frozen
class Answer:
    status: int
    body: Any = None
    """JSON, or bytes to send as they are."""
    headers: dict[str, str] | None = None


class NotesApp:
    """Starts with notes 1 and 2. Tests may edit `notes`, `token`, `spec` and `intercept`."""

    def __init__(self, port: int = 0) -> None:
        self.notes = {
            1: {"id": 1, **_BLANK, "title": "Groceries", "body": "Milk and eggs"},
            2: {"id": 2, **_BLANK, "title": "Holiday", "body": "Book the train"},
        }
        self.token = TOKEN
        self.spec = SPEC
        self.calls: list[Received] = []
        self.intercept: Callable[[Received], Answer | None] = lambda call: None
        """Runs first. It may block, answer in the app's place, or raise `ConnectionError`."""
        self._last_id = 2
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.app = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/api"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def changes(self) -> list[tuple[str, str]]:
        """The method and path of each request that was not a read."""
        return [(it.method, it.path) for it in self.calls if it.method not in ("GET", "HEAD")]

    def configure(self, folder: Path, classes: str = CLASSES) -> str:
        """Write the spec, classes and token into `folder`, and return the `[host]` table."""
        folder.mkdir(parents=True, exist_ok=True)
        files = {
            "spec": ("openapi.json", json.dumps(self.spec)),
            "classes": ("classes.toml", classes),
            "token_file": ("host-token", self.token + "\n"),
        }
        lines = ["[host]", 'kind = "openapi"', f'url = "{self.url}"']
        for key, (name, text) in files.items():
            (folder / name).write_text(text)
            lines.append(f"{key} = {json.dumps(str(folder / name))}")
        return "\n".join(lines) + "\n"

    def answer(self, call: Received) -> Answer:
        """What the app itself does with a request."""
        if call.path == "/openapi.json":
            return Answer(200, self.spec)
        if not call.target.startswith("/api/"):
            return Answer(404, {"error": "No such page"})
        if call.headers.get("authorization") != f"Bearer {self.token}":
            return Answer(401, {"error": "Sign in first"})
        query = dict(parse_qsl(urlsplit(call.target).query))
        body = call.body if isinstance(call.body, dict) else {}
        given = {name.lower(): value for name, value in {**query, **body}.items()}
        parts = posixpath.normpath(unquote(call.path)).lower().strip("/").split("/")
        with self._lock:
            return self._route(given.get("_method", call.method).upper(), parts, given)

    def _route(self, method, parts, given):
        fields = {name: given[name] for name in _BLANK if name in given}
        match method, parts:
            case "GET", ["tokens"] | ["notes", "export"]:
                return Answer(200, [{"name": "deploy", "value": OTHER_TOKEN}])
            case "GET", ["stats"]:
                return Answer(200, {"notes": len(self.notes)})
            case "GET", ["notes"]:
                return self._page(
                    given.get("q", ""), int(given.get("page", 1)), int(given.get("limit", 50))
                )
            case "POST", ["notes"]:
                new = self._last_id = max(self._last_id, *self.notes, 0) + 1
                self.notes[new] = {"id": new, **_BLANK, **fields}
                return Answer(201, self.notes[new])
            case "DELETE", ["notes"]:
                self.notes.clear()
                return Answer(204)
            case _, ["notes", key, *rest] if key.isdecimal() and int(key) in self.notes:
                return self._note(method, int(key), rest, fields)
        return Answer(404, {"error": "No such note"})

    def _note(self, method, key, rest, fields):
        match method, rest:
            case "GET", []:
                return Answer(200, {**self.notes[key], "views": len(self.calls)})
            case "PUT" | "PATCH", []:
                self.notes[key].update({**_BLANK, **fields} if method == "PUT" else fields)
                return Answer(200, self.notes[key])
            case "DELETE", []:
                del self.notes[key]
                return Answer(204)
            case "POST", ["send" | "touch"]:
                return Answer(200, {"done": True})
        return Answer(405, {"error": "Not allowed"})

    def _page(self, text, page, limit):
        found = [note for note in self.notes.values() if text.lower() in note["title"].lower()]
        headers = {"X-Total-Count": str(len(found))}
        if page * limit < len(found):
            headers["Link"] = f'<{self.url}/notes?page={page + 1}&limit={limit}>; rel="next"'
        return Answer(200, found[(page - 1) * limit : page * limit], headers)


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        app = self.server.app
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(data) if "json" in headers.get("content-type", "") else data or None
        call = Received(self.command, self.path, headers, body)
        app.calls.append(call)
        try:
            self._send(app.intercept(call) or app.answer(call))
        except ConnectionError:
            self.close_connection = True

    def _send(self, answer):
        data = b"" if answer.body is None else answer.body
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (headers | (answer.headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
