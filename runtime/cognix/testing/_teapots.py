"""A small app for the conformance suite, so that a script has something to read and change."""

import contextlib
import json
import random
import struct
import threading
import zlib
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cognix.plugin import JsonObject

_SIDE = 256
_POLL_SECONDS = 0.01
_NAME = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}
_SPEC = {
    "openapi": "3.1.0",
    "info": {"title": "Teapots", "version": "1"},
    "paths": {
        "/pots": {"get": {"x-copilot": 0}},
        "/photo": {"get": {"x-copilot": 0}},
        "/brew/{name}": {"post": {"x-copilot": 2, "parameters": [_NAME]}},
    },
}


def picture(seed: int) -> bytes:
    """A PNG of black and white noise."""
    noise = random.Random(seed)
    rows = b"".join(b"\0" + noise.randbytes(_SIDE // 8) for _ in range(_SIDE))
    header = struct.pack(">IIBBBBB", _SIDE, _SIDE, 1, 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )


PHOTO = picture(0)


@contextlib.contextmanager
def teapots(folder: Path, brewed: list[str]) -> Iterator[JsonObject]:
    """Run the app, and give its `[host]` table. It adds each pot that it brews to `brewed`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path == "/photo":
                self._answer("image/png", PHOTO)
            else:
                self._answer("application/json", b'["green", "black"]')

        def do_POST(self) -> None:
            brewed.append(self.path.removeprefix("/brew/"))
            self._answer("application/json", b"{}")

        def _answer(self, media_type: str, body: bytes) -> None:
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    (spec := folder / "teapots.json").write_text(json.dumps(_SPEC))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield {
                "kind": "openapi",
                "spec": str(spec),
                "url": f"http://127.0.0.1:{server.server_port}",
            }
        finally:
            server.shutdown()
