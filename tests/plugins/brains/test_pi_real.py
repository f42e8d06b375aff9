"""The real Pi behind a real service."""

import json

import pytest

from cognix.plugin import Account
from cognix.testing import CallTool, Refuse, Say, ScriptedModel, Service, Think, brain_suite
from cognix_plugins.brains._shared.planting import plant
from cognix_plugins.brains.pi import account
from cognix_plugins.brains.pi.probe import PROBE
from tests.support.tools import PATH, scrubbed_env

pytestmark = pytest.mark.real

TestPi = brain_suite("pi", path=PATH, sees_images=True)

each_pi = pytest.mark.parametrize("pi", ["pi", "pi-frozen"])


def serve(folder, pi, **env):
    brain = {"command": [pi], "allow_unproven": True, "env": env}
    config = {"brain": "pi", "brains": {"pi": brain}}
    return Service(folder / "cognix", config, env=scrubbed_env(folder / "owner"), timeout=120)


def broken_proxy(model):
    """Only the model is exempt, so our tools work only if they never use a proxy."""
    return {"HTTP_PROXY": model.url, "NO_PROXY": model.url.removeprefix("http://")}


@each_pi
def test_one_process_lasts_through_a_retry_compaction_a_limit_and_a_stopped_call(tmp_path, pi):
    with ScriptedModel() as model, serve(tmp_path, pi, **broken_proxy(model)) as service:
        PROBE.connect(tmp_path / "owner", model.url)
        settings = {"compaction": {"keepRecentTokens": 1}}
        (tmp_path / "owner/.pi/agent/settings.json").write_text(json.dumps(settings))
        service.call("PATCH", "/settings", {"model": "scripted/two"})

        model.script(Refuse(503, "Out to lunch"), [Think("Hm."), Say("Back.")])
        reply = service.ask("Are you there?")
        tokens = service.call("GET", "/tokens")
        assert (reply["outcome"], reply["thinking"], reply["text"]) == ("completed", "Hm.", "Back.")
        assert "Out to lunch" in json.dumps(reply["steps"])
        assert model.requests[-1].body["model"] == "two"
        assert service.call("GET", "/spend")["days"][0]["usd"] > 0

        model.script(Refuse(400, "The maximum context length is 10 tokens"), Say("Shorter."))
        assert service.ask("Go on")["text"] == "Shorter."
        assert model.asides

        model.script(Refuse(429, "Weekly usage limit reached"))
        assert service.ask("Go on")["outcome"] == "limit"

        model.script(CallTool("memory_add", {"text": "Likes oolong"}))
        turn = service.send("Remember that I like oolong")
        service.card()
        service.call("POST", "/stop", {"turn": turn})
        assert service.reply(turn)["outcome"] == "interrupted"
        assert service.ask("Go on")["text"] == "OK"
        assert service.call("GET", "/tokens") == tokens


@each_pi
def test_with_no_provider_it_asks_to_sign_in_and_goes_on_once_there_is_one(tmp_path, pi):
    with ScriptedModel() as model, serve(tmp_path, pi) as service:
        turn = service.send("Hello")
        service.until(lambda: service.thread()["state"] != "working")
        assert service.thread()["state"] == "waiting_credential", service.thread()
        assert not (tmp_path / "owner/.pi").exists()

        PROBE.connect(tmp_path / "owner", model.url)

        assert service.reply(turn)["text"] == "OK"
        env = scrubbed_env(tmp_path / "owner")
        assert account([pi], env) == Account(
            signed_in=True, models=["scripted/one", "scripted/two"]
        )


def test_a_model_of_the_owners_stored_catalogue_has_its_price_and_window(tmp_path):
    with ScriptedModel() as model, serve(tmp_path, "pi") as service:
        stored = {
            "id": "newest",
            "name": "Newest",
            "provider": "groq",
            "api": "openai-completions",
            "baseUrl": f"{model.url}/v1",
            "reasoning": False,
            "input": ["text"],
            "cost": {"input": 9000, "output": 9000, "cacheRead": 0, "cacheWrite": 0},
            "contextWindow": 77_000,
            "maxTokens": 1000,
        }
        provider = {"baseUrl": f"{model.url}/v1", "apiKey": "dummy"}
        agent = tmp_path / "owner/.pi/agent"
        plant(agent / "models.json", {"providers": {"groq": provider}})
        plant(agent / "models-store.json", {"groq": {"models": [stored], "lastModified": 2**42}})
        plant(agent / "settings.json", {"defaultProvider": "groq", "defaultModel": "newest"})

        assert service.ask("Hello")["text"] == "OK"

        assert service.call("GET", "/context")["usage"]["window"] == 77_000
        assert service.call("GET", "/spend")["days"][0]["usd"] > 0.01
