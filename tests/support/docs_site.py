"""A docs site on loopback that answers conditional requests, and records what it is asked."""

import contextlib
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def html(title, *links, text="Words."):
    menu = "".join(f'<a href="{link}">Elsewhere</a>' for link in links)
    return f'<html><nav>{menu}</nav><main><h1 id="top">{title}</h1><p>{text}</p></main></html>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path, (404, {}))
        page = page(self.headers) if callable(page) else page
        if isinstance(page, tuple):
            return self._send(*page, b"")
        body = page.encode() if isinstance(page, str) else page
        tag = f'"{zlib.crc32(body)}"'
        if self.headers["If-None-Match"] == tag:
            return self._send(304, {}, b"")
        kind = "text/html" if body.startswith(b"<html") else "text/plain"
        return self._send(200, {"ETag": tag, "Content-Type": kind}, body)

    def _send(self, status, headers, body):
        self.server.asked.append((self.path, status, self.headers))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def docs_site():
    """Set `pages[path]` to text, bytes, `(status, headers)`, or a function of the headers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.pages, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
