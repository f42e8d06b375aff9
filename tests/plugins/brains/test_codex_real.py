"""Both real adapters: Zed's through the whole suite, and each where the two differ."""

import base64
import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cognix._brains.probe.stage import dead_end
from cognix.testing import (
    CallTool,
    Disconnect,
    Refuse,
    Say,
    ScriptedModel,
    Service,
    UsageLimit,
    brain_suite,
)
from cognix_plugins.brains.codex.probe import PROBE
from tests.support.tools import PATH, scrubbed_env

pytestmark = pytest.mark.real

SUCCESSOR = "codex-acp-successor"

TestCodex = brain_suite("codex", path=PATH, sees_images=True)


def test_the_successors_lock_is_proved(tmp_path):
    suite = brain_suite("codex", command=[SUCCESSOR], path=PATH)
    suite().test_the_lock_is_probed_before_first_use(tmp_path)


@pytest.mark.parametrize(
    "test",
    [
        "test_a_card_holds_the_call_until_the_owner_confirms",
        "test_a_plan_outlasts_the_patience_of_the_cli",
        "test_the_conversation_and_its_pictures_survive_a_restart",
    ],
)
def test_the_successor_takes_plans_and_pictures(tmp_path, test):
    suite = brain_suite("codex", command=[SUCCESSOR], path=PATH, sees_images=True)
    getattr(suite(), test)(tmp_path)


def token(expires):
    claims = {"exp": expires, "https://api.openai.com/auth": {"chatgpt_account_id": "dummy"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


FRESH = {"id_token": token(2**32), "access_token": token(2**32), "refresh_token": "second"}
STALE = {"id_token": token(1), "access_token": token(1), "refresh_token": "first"}


@pytest.fixture
def refresh_url():
    class Refresh(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(FRESH).encode())

    with HTTPServer(("127.0.0.1", 0), Refresh) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


@pytest.mark.parametrize(
    ("command", "chosen"), [("codex-acp", "gpt-5.3-codex"), (SUCCESSOR, "gpt-6.1-terra")]
)
def test_a_chatgpt_login_answers_with_a_real_models_name(tmp_path, refresh_url, command, chosen):
    home, noon = tmp_path / "owner", datetime(2031, 5, 1, 12, tzinfo=UTC)
    with ScriptedModel() as model:
        env = scrubbed_env(home) | dead_end(model.url) | PROBE.connect(home, model.url)
        env |= {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": refresh_url, "TZ": "<+03>-3"}
        config, login = home / ".codex/config.toml", home / ".codex/auth.json"
        provider = config.read_text().replace(
            'env_key = "SCRIPTED_API_KEY"', "requires_openai_auth = true"
        )
        config.write_text(f'model = "{chosen}"\nchatgpt_base_url = "{model.url}"\n{provider}')
        tokens = STALE | {"account_id": "dummy"}
        login.write_text(json.dumps({"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}))
        brains = {"codex": {"command": [command], "allow_unproven": True}}
        with Service(tmp_path / "cognix", {"brain": "codex", "brains": brains}, env=env) as service:
            search = CallTool("docs_search", {"query": "How is Codex locked?"})
            model.script(Disconnect(), search, Say("Like this."))
            model.script(Refuse(400, "No such model"), UsageLimit(noon))
            answer, failure, limit = (service.ask("Hello") for _ in range(3))

    assert (answer["outcome"], answer["text"]) == ("completed", "Like this."), answer
    assert [step["tool"] for step in answer["steps"]] == ["retry", "docs_search"]
    assert failure["outcome"] == "failed"
    assert "No such model" in json.dumps(failure)
    assert datetime.fromisoformat(limit["resets_at"]) == noon + timedelta(minutes=1)

    assert {request.body["model"] for request in model.requests + model.asides} == {chosen}
    native = {tool for tool in model.requests[0].tools if not tool.startswith("mcp__cognix__")}
    assert {tool for tool in native if "_mcp_resource" not in tool} <= {"update_plan"}
    assert model.requests[0].headers["authorization"] == f"Bearer {FRESH['access_token']}"
    assert json.loads(login.read_text())["tokens"]["refresh_token"] == "second"
