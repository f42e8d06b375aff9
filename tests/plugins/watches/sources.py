"""Servers on loopback for the sources to read, and a look at what a watch told."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonschema

from tests.support.tools import scrubbed_env, tool


async def poll(kind, **fields):
    """Add a watch as the engine does, and read its source once."""
    jsonschema.validate(fields, kind.parameters)
    await kind.check(fields)
    return await kind.poll(fields)


class Tracker:
    """One watch of a kind that tracks, with its notes, as the engine keeps them."""

    def __init__(self, host, **fields):
        [self.kind] = [it for it in host.watch_kinds if it.name == "items"]
        self.fields, self.notes = fields, {}

    async def add(self):
        jsonschema.validate(self.fields, self.kind.parameters)
        await self.kind.check(self.fields)
        self.example = await self.reports(is_new=True)
        return self

    async def reports(self, *, is_new=False):
        written = {}

        def read(keys):
            return {key: it for key in keys if (it := written.get(key, self.notes.get(key)))}

        book = SimpleNamespace(read=read, write=written.update, shared={}, is_new=is_new)
        found = await self.kind.track(self.fields, book)
        self.notes |= written
        return found

    async def titles(self):
        return [it.text.partition("“")[2].removesuffix("”") for it in await self.reports()]


def installed(site, name, version):
    """Write the record that pip leaves of a package from an index, and give its folder."""
    (record := site / f"{name.replace('-', '_')}-{version}.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (record / "INSTALLER").write_text("pip\n")
    return record


def lines(service, watch):
    """Each line that a watch has put in the thread, however the engine folded them."""
    notices = [it["notice"] for it in service.thread()["messages"] if it["role"] == "notice"]
    return [line for it in notices if it["watch"] == watch["id"] for line in it["lines"]]


def check(service, watch):
    """Poll now, and give the text of all that the watch has told."""
    service.call("POST", f"/watches/{watch['id']}/check")
    return [line["text"] for line in lines(service, watch)]


def add(service, kind, **fields):
    return service.call("POST", "/watches", {"kind": kind, **fields})


class Server:
    """Answers from `pages`, by path: JSON, bytes, or a status. `calls` has each target."""

    def __init__(self):
        self.pages, self.calls, self.headers = {}, [], {}
        self.awake = threading.Event()
        self.awake.set()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._http.shutdown()
        self._http.server_close()

    def answer(self, path, query):
        return self.pages.get(path, 404)


class GitHub(Server):
    """The API of one repository, acme/shop, whose default branch is `trunk`."""

    TOKEN = "dummy"

    def __init__(self):
        super().__init__()
        self.runs = []
        self.workflows = [
            {"id": 1, "name": "Tests", "path": ".github/workflows/tests.yml", "state": "active"},
            {"id": 2, "name": "Lint", "path": ".github/workflows/lint.yml", "state": "active"},
        ]
        self.pages = {
            "": {"default_branch": "trunk"},
            "/branches/trunk": {"name": "trunk"},
            "/actions/workflows": {"workflows": self.workflows},
        }

    def env(self, home):
        """`gh` speaks plain HTTP to this one name, and sends every request to its proxy: us."""
        tool("gh")
        proxies = {"HTTP_PROXY": self.url, "HTTPS_PROXY": self.url}
        return scrubbed_env(home) | proxies | {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}

    def run(self, conclusion, workflow=1, branch="trunk", fork=False):
        """Add a run. With no conclusion it is in progress."""
        number = len(self.runs) + 1
        run = {
            "id": 20_000_000_000 + number,
            "workflow_id": workflow,
            "head_branch": branch,
            "conclusion": conclusion,
            "run_attempt": 1,
            "display_title": f"Commit {number}",
            "html_url": f"https://github.example/acme/shop/actions/runs/{number}",
            "repository": {"id": 7},
            "head_repository": {"id": 8 if fork else 7},
        }
        self.runs.append(run)
        return run

    def answer(self, path, query):
        if self.headers.get("Authorization") != f"token {self.TOKEN}":
            return 401
        path = unquote(path).removeprefix("/repos/acme/shop")
        if not path.endswith("/runs") or path in self.pages:
            return super().answer(path, query)
        runs = [
            run
            for run in reversed(self.runs)
            if run["head_branch"] == query["branch"]
            and path in ("/actions/runs", f"/actions/workflows/{run['workflow_id']}/runs")
        ]
        return {"total_count": len(runs), "workflow_runs": runs[: int(query["per_page"])]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        owner, target = self.server.owner, urlsplit(self.path)
        owner.calls.append(self.path)
        owner.headers = self.headers
        owner.awake.wait()
        page, status = owner.answer(target.path, dict(parse_qsl(target.query))), 200
        if isinstance(page, int):
            page, status = {"message": self.responses[page][0]}, page
        data = page if isinstance(page, bytes) else json.dumps(page).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass
