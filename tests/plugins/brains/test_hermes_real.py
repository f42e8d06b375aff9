"""The real Hermes behind a real service."""

import json

import pytest

from cognix.testing import CallTool, Refuse, Say, ScriptedModel, Service, brain_suite
from cognix_plugins.brains.hermes.probe import PROBE
from tests.support.tools import PATH, scrubbed_env

pytestmark = pytest.mark.real

TestHermes = brain_suite("hermes", path=PATH)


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
