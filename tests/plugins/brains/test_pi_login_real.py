"""The real Pi is ended while an OAuth server on loopback is replacing its refresh token."""

import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from cognix.testing import ScriptedModel, Service
from cognix_plugins.brains._shared.planting import plant
from tests.support.tools import scrubbed_env

pytestmark = pytest.mark.real

# Pi's own providers have fixed addresses. One from an extension is renewed by the same code.
PROVIDER = """
export default (pi) => pi.registerProvider("plan", {
  baseUrl: process.env.MODEL_URL,
  api: "openai-completions",
  models: [{
    id: "one", name: "One", reasoning: false, input: ["text"], contextWindow: 99000, maxTokens: 999,
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  }],
  oauth: {
    name: "Plan",
    login: async () => ({}),
    refreshToken: async () => (await fetch(process.env.OAUTH_URL)).json(),
    getApiKey: (login) => login.access,
  },
});
"""
OLD = {"type": "oauth", "access": "old", "refresh": "old", "expires": 1}
NEW = {"access": "new", "refresh": "new", "expires": 2**42}


class Renewal(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.set()
        self.server.may_answer.wait(60)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(NEW).encode())


@pytest.fixture
def oauth():
    with HTTPServer(("127.0.0.1", 0), Renewal) as server:
        server.asked, server.may_answer = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def stop(service, turn):
    service.call("POST", "/stop", {"turn": turn})
    assert service.reply(turn)["outcome"] == "interrupted"  # with the renewal still unanswered


def stop_and_switch(service, turn):
    stop(service, turn)
    service.call("PATCH", "/settings", {"brain": "other"})


def end_service(service, turn):
    psutil.Process(service.pid).send_signal(signal.SIGTERM)


def kill_service(service, turn):
    psutil.Process(service.pid).send_signal(signal.SIGKILL)


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("pi", "end", "idle_seconds"),
    [
        ("pi", stop, 0.2),
        ("pi", stop_and_switch, 600),
        ("pi", end_service, 600),
        ("pi", kill_service, 600),
        ("pi-frozen", stop, 0.2),
        ("pi-frozen", end_service, 600),
    ],
)
def test_the_new_login_reaches_the_owners_file_and_then_pi_leaves(
    tmp_path, oauth, pi, end, idle_seconds
):
    agent = tmp_path / "owner/.pi/agent"
    plant(agent / "auth.json", {"plan": OLD})
    plant(agent / "settings.json", {"defaultProvider": "plan", "defaultModel": "one"})
    plant(provider := tmp_path / "provider.mjs", PROVIDER)
    with ScriptedModel() as model:
        env = {"MODEL_URL": f"{model.url}/v1", "OAUTH_URL": f"http://127.0.0.1:{oauth.server_port}"}
        brains = {
            "pi": {"command": [pi, "-e", str(provider)], "allow_unproven": True, "env": env},
            "other": {"protocol": "acp", "command": ["cat"]},
        }
        config = {"brain": "pi", "brains": brains, "idle_seconds": idle_seconds}
        home = scrubbed_env(tmp_path / "owner")
        with Service(tmp_path / "cognix", config, env=home, timeout=60) as service:
            turn = service.send("Hello")
            assert oauth.asked.wait(60)
            processes = psutil.Process(service.pid).children(recursive=True)

            end(service, turn)
            psutil.wait_procs(processes, timeout=2.5)  # long enough for a kill to have come
            oauth.may_answer.set()

            service.until(lambda: all(map(is_gone, processes)))
            assert json.loads((agent / "auth.json").read_text()) == {"plan": OLD | NEW}
