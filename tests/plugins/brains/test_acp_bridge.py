import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cognix.plugin.acp import AcpWire
from tests.support.acp import Agent, session


class Handler(BaseHTTPRequestHandler):
    """Answers a call as a stream, and only once a ping has come. Echoes the headers."""

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        result = {
            "protocolVersion": "v",
            "headers": dict(self.headers),
            "params": message["params"],
        }
        reply = json.dumps({"id": message.get("id"), "result": result}, ensure_ascii=False)
        if self.headers["Authorization"] != "Bearer secret-token":
            self.reply(401, "text/plain", "Wrong token")
        elif "id" not in message:
            self.reply(202, "application/json", "")
        elif message["method"] == "tools/call":
            assert self.server.pinged.wait(20)
            self.reply(200, "text/event-stream", f": hi\r\ndata:\r\n\r\ndata: {reply}\r\n\r\n")
        else:
            self.reply(200, "application/json", reply)
            if message["method"] == "ping":
                self.server.pinged.set()

    def reply(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Mcp-Session-Id", "m1")
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pinged = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()


def line(method, **fields):
    return json.dumps({"method": method, "params": {}, **fields}, ensure_ascii=False)


def relay(lines, **changes):
    """Run the bridge as an agent is told to, and return its replies by id."""
    agent = Agent(AcpWire(session(**changes)))
    agent.greet({})
    [server] = agent.request["params"]["mcpServers"]
    output = subprocess.check_output(
        [server["command"], *server["args"]],
        env={each["name"]: each["value"] for each in server["env"]},
        input="\n".join(lines).encode(),
        timeout=30,
    )
    return {reply["id"]: reply for reply in map(json.loads, output.splitlines())}


def test_messages_are_relayed_and_a_waiting_call_holds_up_nothing(url):
    lines = [
        line("initialize", id=1),
        line("notifications/initialized"),
        line("tools/call", id=2, params={"query": "café"}),
        line("ping", id=3),
    ]
    replies = relay(lines, mcp_url=url)
    assert replies.keys() == {1, 2, 3}
    assert replies[2]["result"]["params"] == {"query": "café"}
    headers = replies[2]["result"]["headers"]
    assert (headers["Mcp-Session-Id"], headers["MCP-Protocol-Version"]) == ("m1", "v")


def test_a_bad_line_and_a_refusal_become_errors(url):
    replies = relay(["{", "", line("ping", id=1)], mcp_url=url, mcp_token="revoked")
    assert replies[None]["error"]["code"] == -32700
    assert "401 Wrong token" in replies[1]["error"]["message"]
