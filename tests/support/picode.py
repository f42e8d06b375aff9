"""A stand-in for the PiCode daemon, written from the behaviour of its source.

    with Daemon(tmp_path / "picode") as daemon:
        agent = daemon.add_agent("builder", running=True)
        daemon.report(agent, "waiting")

This file is the server: discovery, TLS, sign-in and the change feed. `picode_state.py` has the
routes. Point Cognix at it with `daemon.env`.
"""

import contextlib
import datetime
import ipaddress
import json
import os
import posixpath
import queue
import re
import secrets
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.picode_state import Call, Rejected, State, now

REPLAY_LIMIT = 5000


class Daemon(State):
    """`mode` is `off`, `remote` or `all`. `tls` is `self-signed`, `mkcert` or None."""

    def __init__(self, folder, *, mode="all", tls="self-signed", heartbeat=25):
        super().__init__()
        self.folder, self.mode, self.tls, self.heartbeat = folder, mode, tls, heartbeat
        self.env = {"PICODE_DATA": str(folder)}
        self.extension_token = secrets.token_hex(32)
        self.calls = []
        """Every request that got past the sign-in, as a `Call`."""
        self.min_protocol = 1
        self.port = 0
        self._server, self._sockets, self._crash_on = None, set(), None
        folder.mkdir(parents=True, exist_ok=True)
        self.rotate_token()
        if tls:
            self.renew_certificate()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://localhost:{self.port}"

    @property
    def changes(self):
        return [f"{it.method} {it.path}" for it in self.calls if it.method != "GET"]

    def start(self, *, new_port=False):
        self._server = _Server(("127.0.0.1", 0 if new_port else self.port), self)
        self.port = self._server.server_address[1]
        self.boot()
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        published = {"url": self.url, "scheme": self.url.partition(":")[0], "host": "localhost"}
        published |= {"bind": "127.0.0.1", "port": self.port, "pid": os.getpid(), "time": now()}
        (self.folder / "server.json").write_text(json.dumps(published | {"publicUrl": ""}) + "\n")

    def stop(self):
        """Like the real one, it leaves server.json behind."""
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()
            for connection in list(self._sockets):
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
            for reader in list(self.readers):
                with contextlib.suppress(queue.Full):
                    reader.put_nowait(None)

    def restart(self, *, new_port=False):
        self.stop()
        self.start(new_port=new_port)

    def restart_during(self, method, path):
        """The next such request takes effect, and then the daemon restarts without answering."""
        self._crash_on = method, path

    def rotate_token(self):
        self.token = secrets.token_hex(32)
        (self.folder / "token").touch(0o600)
        (self.folder / "token").write_text(self.token + "\n")

    def renew_certificate(self):
        key = ec.generate_private_key(ec.SECP256R1())
        issuer = ec.generate_private_key(ec.SECP256R1()) if self.tls == "mkcert" else key
        today = datetime.datetime.now(datetime.UTC)
        names = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        certificate = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string("CN=picode"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=picode" if issuer is key else "CN=ca"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(today - datetime.timedelta(hours=1))
            .not_valid_after(today + datetime.timedelta(days=30))
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
            .sign(issuer, hashes.SHA256())
        )
        pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
        (self.folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
        (self.folder / "key.pem").write_bytes(private)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(self.folder / "cert.pem", self.folder / "key.pem")

    def admit(self, method, path, headers):
        """Who is calling: `owner`, `extension` or `anonymous`. Raises `Rejected`."""
        host = urlsplit(f"//{headers.get('Host', '')}")
        if host.hostname not in ("localhost", "127.0.0.1", "picode.local"):
            raise Rejected(403, "unknown host")
        foreign = "Origin" in headers and urlsplit(headers["Origin"]).netloc != host.netloc
        checked = method != "GET" or path == "/api/events"
        if headers.get("Sec-Fetch-Site") == "cross-site" or (foreign and checked):
            raise Rejected(403, "cross-site request refused")
        client = re.fullmatch(r"[^/]+/[^;]*; protocol=(\d+)", headers.get("X-PiCode-Client", ""))
        if client and int(client[1]) < self.min_protocol:
            raise Rejected(426, "this client is too old")
        loopback = "X-Forwarded-For" not in headers and "Forwarded" not in headers
        if path.startswith("/api/ext/"):
            if not loopback or headers.get("X-PiCode-Extension-Token") != self.extension_token:
                raise Rejected(401, "extension token required")
            return "extension"
        if headers.get("Authorization") == f"Bearer {self.token}":
            return "owner"
        if path == "/api/health" or self.mode == "off" or (self.mode == "remote" and loopback):
            return "anonymous"
        raise Rejected(401, "pairing required")


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, address, daemon):
        super().__init__(address, _Handler)
        self.picode = daemon

    def finish_request(self, connection, address):
        daemon = self.picode
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            if daemon.tls:
                connection = daemon._context.wrap_socket(connection, server_side=True)
            daemon._sockets.add(connection)
            with connection:
                try:
                    super().finish_request(connection, address)
                finally:
                    daemon._sockets.discard(connection)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        daemon = self.server.picode
        path, _, query = self.path.partition("?")
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        try:
            caller = daemon.admit(self.command, path, self.headers)
            if (clean := posixpath.normpath(path)) != path.rstrip("/"):
                return self.answer(307, None, Location=clean)
            call = Call(self.command, path, dict(parse_qsl(query)), data, caller)
            daemon.calls.append(call)
            if (self.command, path) == ("GET", "/api/events"):
                return self.stream(self.headers.get("Last-Event-ID") or call.query.get("after", ""))
            with daemon.lock:
                status, value = daemon.handle(call)
        except Rejected as rejected:
            status, value = rejected.status, {"error": rejected.message}
        if daemon._crash_on == (self.command, path):
            daemon._crash_on = None
            return daemon.restart()
        return self.answer(status, value)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def answer(self, status, value, **headers):
        data = b"" if value is None else value
        if not isinstance(data, bytes):
            data = json.dumps(data).encode() + b"\n"
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, text in (headers | {"Connection": "close"}).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(data)

    def stream(self, cursor):
        daemon, reader = self.server.picode, queue.Queue(256)
        after = int(cursor) if cursor.isdigit() else 0
        with daemon.lock:
            reset = bool(after and daemon.log and after < daemon.log[0]["id"] - 1)
            replay = [it for it in daemon.log if it["id"] > after] if after and not reset else []
            hello = {"bootId": daemon.boot_id, "latest": daemon.latest}
            daemon.readers.append(reader)
        try:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream; charset=utf-8")
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            opening = ["retry: 2000\n\n", _frame("hello", hello), _frame("reset", {}) * reset]
            self.chunk("".join(opening + [_frame("change", it) for it in replay[:REPLAY_LIMIT]]))
            while True:
                try:
                    if (event := reader.get(timeout=daemon.heartbeat)) is None:
                        return
                    self.chunk(_frame("change", event))
                except queue.Empty:
                    self.chunk(": ping\n\n")
        finally:
            daemon.readers.remove(reader)

    def chunk(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def log_message(self, *arguments):
        pass


def _frame(name, data):
    number = f"id: {data['id']}\n" if data.get("id") else ""
    return f"{number}event: {name}\ndata: {json.dumps(data)}\n\n"
