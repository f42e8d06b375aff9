"""The protocol's conformance suite, against the `/mcp` of a real service."""

import contextlib
import http.client
import http.server
import json
import re
import subprocess
import threading
from urllib.parse import urlsplit

import pytest

from cognix.testing import Service
from tests.support import agent, tools

pytestmark = pytest.mark.real

APPLY = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-error",
    "dns-rebinding-protection",
]
"""The two calls name tools of the suite's own, so they check the form of the gate's refusal."""
DO_NOT_APPLY = {
    "logging-|completion-|resources-|prompts-": "it declares tools, and no other capability",
    "tools-call-(image|audio|embedded-resource|mixed-content)": "each answer is one text",
    "tools-call-(with-logging|with-progress|sampling|elicitation)|elicitation-": "it never "
    "speaks first",
    "server-sse-": "it has no session and no stream, which the protocol allows",
    "json-schema-2020-12": "it needs a tool of the suite's own",
}


def conformance(tmp_path, *words):
    """The suite needs Node 22, and the other tests do not, so the pinned Bun runs it."""
    argv = [tools.tool("bun"), tools.tool("conformance"), *words]
    env = tools.scrubbed_env(tmp_path / "owner")
    return subprocess.run(argv, env=env, cwd=tmp_path, capture_output=True, text=True, check=False)


class Relay(http.server.BaseHTTPRequestHandler):
    """Adds a brain's token, which the suite cannot send, and swaps in the service's port."""

    def do_POST(self):
        ours, theirs = (f":{port}" for port in (self.server.server_port, self.server.target.port))
        headers = {name: value.replace(ours, theirs) for name, value in self.headers.items()}
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with contextlib.closing(http.client.HTTPConnection(self.server.target.netloc)) as service:
            service.request(self.command, self.path, body, headers | self.server.sign_in)
            reply = service.getresponse()
            data = reply.read()
        with contextlib.suppress(ConnectionError):  # the suite does not wait for its GET
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.getheader("content-type", ""))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_DELETE = do_POST


@pytest.fixture
def url(home):
    with (
        Service(home, agent.config(home)) as service,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay,
    ):
        service.send(agent.script(["wait"]))
        [server] = service.until(lambda: agent.records(home, "session"))[0]["mcpServers"]
        relay.target = urlsplit(server["url"])
        relay.sign_in = {it["name"]: it["value"] for it in server["headers"]}
        threading.Thread(target=relay.serve_forever).start()
        yield f"http://127.0.0.1:{relay.server_port}{relay.target.path}"
        relay.shutdown()


def test_every_scenario_is_run_or_excused(tmp_path):
    listed = re.findall(r"^  - (\S+)", conformance(tmp_path, "list", "--server").stdout, re.M)

    assert {it for it in listed if not re.match("|".join(DO_NOT_APPLY), it)} == {*APPLY}


def test_our_server_passes_each_scenario_that_applies(url, tmp_path):
    for scenario in APPLY:
        done = conformance(tmp_path, "server", "--url", url, "--scenario", scenario, "-o", scenario)
        [file] = (tmp_path / scenario).rglob("checks.json")

        assert {it["status"] for it in json.loads(file.read_text())} == {"SUCCESS"}, done.stdout
