"""The real Hermes behind a real service."""

import json

import pytest

from cognix.testing import CallTool, Refuse, Say, ScriptedModel, Service, brain_suite
from cognix_plugins.brains.hermes.probe import PROBE
from cognix_plugins.brains.hermes.wire import INSTALL
from tests.support.tools import PATH, scrubbed_env

pytestmark = pytest.mark.real

TestHermes = brain_suite("hermes", path=PATH, sees_images=True)

# Takes a name out of the installed Hermes just as our plugin's `register` is called.
WITHOUT = """
import sys

def watch(frame, event, arg):
    if frame.f_code.co_name == "register" and "/plugins/cognix/" in frame.f_code.co_filename:
        sys.settrace(None)
        exec("import run_agent, acp_adapter.session, tools.mcp_tool; del {name}")

sys.settrace(watch)
"""


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def service(tmp_path, model):
    env = scrubbed_env(tmp_path / "owner") | {"NO_PROXY": "127.0.0.1"}
    settings = {"env": PROBE.connect(tmp_path / "owner", model.url), "allow_unproven": True}
    config = {"brain": "hermes", "brains": {"hermes": settings}}
    with Service(tmp_path / "cognix", config, env=env, timeout=300) as service:
        yield service


def test_a_chosen_model_answers_after_a_retry_and_a_row_of_failed_calls(service, model):
    service.call("PATCH", "/settings", {"model": "other:8b"})
    failing = [CallTool("docs_read", {"path": f"{name}.md"}) for name in "abc"]
    search = CallTool("docs_search", {"query": "How is Hermes locked?"})
    model.script(Refuse(500, "Out to lunch"), *failing, search, Say("Like this."))

    reply = service.ask("How is Hermes locked?")

    assert (reply["outcome"], reply["text"]) == ("completed", "Like this.")
    assert "Out to lunch" in json.dumps(reply["steps"])
    assert any(source["path"].endswith("hermes.md") for source in reply["sources"])
    assert {request.body["model"] for request in model.requests} == {"other:8b"}
    assert "Hermes" not in model.requests[0].system
    assert model.asides == []


def test_another_agent_is_refused_and_no_provider_asks_the_owner_to_sign_in(
    tmp_path, service, model
):
    config = tmp_path / "owner/.hermes/config.yaml"
    config.write_text("model: {provider: moa, default: default}")
    reply = service.ask("Hello")
    assert reply["outcome"] == "failed"
    assert "Cognix cannot lock" in json.dumps(service.thread())

    config.unlink()
    service.send("Hello")
    service.until(lambda: service.thread()["state"] != "working")
    assert service.thread()["state"] == "waiting_credential", service.thread()
    assert "hermes model" in service.thread()["messages"][-1]["text"]
    assert model.requests == []


@pytest.mark.parametrize(
    "name",
    [
        "run_agent.AIAgent._build_system_prompt",
        "run_agent.AIAgent._invoke_api_request_error_hook",
        "acp_adapter.session.SessionManager._make_agent",
        "tools.mcp_tool._CIRCUIT_BREAKER_THRESHOLD",
    ],
)
def test_a_hermes_that_lacks_a_name_of_the_lock_does_not_run_and_the_fix_is_named(
    tmp_path, model, name
):
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(WITHOUT.format(name=name))
    env = scrubbed_env(tmp_path / "owner") | {"NO_PROXY": "127.0.0.1"}
    own = PROBE.connect(tmp_path / "owner", model.url) | {"PYTHONPATH": str(site)}
    config = {"brain": "hermes", "brains": {"hermes": {"env": own, "allow_unproven": True}}}
    with Service(tmp_path / "cognix", config, env=env, timeout=300) as service:
        reply = service.ask("Hello")

    assert (reply["outcome"], model.requests) == ("failed", [])
    assert f"{name.rpartition('.')[2]}`" in reply["reason"]
    assert INSTALL in reply["reason"]
