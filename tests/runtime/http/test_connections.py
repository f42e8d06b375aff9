"""Clients that come and go, or stop reading, cost the service nothing that lasts."""

import socket
from urllib.parse import urlsplit

import psutil
import pytest

from cognix.testing import Service


def request(service, path):
    """A connection that has asked for a path, and has the start of the answer."""
    address = urlsplit(service.url)
    line = socket.socket()
    line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    line.connect((address.hostname, address.port))
    head = f"GET /api/copilot{path} HTTP/1.1\r\nHost: {address.netloc}\r\n"
    line.sendall(f"{head}Authorization: Bearer {service.token}\r\n\r\n".encode())
    assert line.recv(1024).startswith(b"HTTP/1.1 200")
    return line


def test_a_socket_closes_with_its_client(tmp_path):
    with Service(tmp_path, timeout=20) as service:
        process = psutil.Process(service.pid)
        lines = [request(service, "/settings") for _ in range(20)]
        service.thread()
        busy = process.num_fds()

        for line in lines:
            line.shutdown(socket.SHUT_WR)

        assert service.until(lambda: process.num_fds() <= busy - len(lines))
        for line in lines:
            line.close()


@pytest.mark.slow
def test_a_client_that_never_reads_does_not_keep_the_service_from_stopping(tmp_path):
    with Service(tmp_path, timeout=20) as service, request(service, "/events"):
        for _ in range(30):
            service.send("stop " + "." * 200_000, enqueue=True)
        service.until(lambda: not service.thread()["turn"])

        assert service.stop() == 0


def test_a_malformed_upgrade_costs_only_its_own_connection(tmp_path):
    key = b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ=="
    with Service(tmp_path, timeout=20) as service:
        address = urlsplit(service.url)
        for upgrade in (
            b"h2c\r\nHTTP2-Settings: abc",
            b"websocket\r\nSec-WebSocket-Protocol: caf\xe9\r\n" + key,
        ):
            with socket.create_connection((address.hostname, address.port), 20) as line:
                head = f"GET / HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: Upgrade\r\n"
                line.sendall(head.encode() + b"Upgrade: " + upgrade + b"\r\n\r\n")
                while line.recv(1024):
                    pass

            assert service.call("GET", "/health")["status"] == "ok"
        assert service.log.count("Dropped a connection") == 2
