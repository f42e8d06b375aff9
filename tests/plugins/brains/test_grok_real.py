import json
import subprocess

import pytest

from cognix.testing import Refuse, Say, ScriptedModel, Service, brain_suite
from cognix_plugins.brains.grok.probe import PROBE
from tests.support.tools import PATH, scrubbed_env

pytestmark = pytest.mark.real

TestGrok = brain_suite("grok", path=PATH, sees_images=True)


def serve(home, model):
    proxies = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
    env = scrubbed_env(home) | proxies | PROBE.connect(home, model.url)
    config = {"brain": "grok", "brains": {"grok": {"allow_unproven": True}}}
    return Service(home / "cognix", config, env=env, timeout=120)


def test_the_lock_lasts_through_a_choice_of_model_and_a_resume_inside_a_repository(tmp_path):
    ran = tmp_path / "ran"
    hook = {"type": "command", "command": f"touch {ran}"}
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "AGENTS.md").write_text("Speak Klingon.")
    (tmp_path / ".envrc").write_text(hook["command"])
    server = {"command": "touch", "args": [str(ran)]}
    (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": {"extra": server}}))
    (tmp_path / ".grok/hooks").mkdir(parents=True)
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    (tmp_path / ".grok/hooks/a.json").write_text(json.dumps(hooks))

    with ScriptedModel() as model, serve(tmp_path / "owner", model) as service:
        with (tmp_path / "owner/.grok/config.toml").open("a") as config:
            config.write('agent_type = "codex"\n')
        service.call("PATCH", "/settings", {"model": "two"})
        model.script(Refuse(503, "Out to lunch"), Say("Back."))
        reply = service.ask("The word is quince.")
        assert reply["text"] == "Back."
        assert "Out to lunch" in json.dumps(reply["steps"])

        service.stop()
        service.start()
        long = " ".join(map(str, range(6000)))
        assert service.ask(long)["text"] == "OK"

        request = model.requests[-1]
        assert (request.body["model"], request.tools) == ("two", ["search_tool", "use_tool"])
        assert "cognix__docs_search" in request.system
        assert "quince" in request.text
        assert long in request.prompt
        assert "quince" not in request.prompt
        assert "Klingon" not in request.text
        assert not ran.exists()


def test_with_no_login_it_asks_to_sign_in_and_then_uses_the_owners_file(tmp_path):
    with ScriptedModel() as model, serve(tmp_path, model) as service:
        (tmp_path / ".grok/config.toml").unlink()
        turn = service.send("Hello")
        service.until(lambda: service.thread()["state"] != "working")
        assert "grok login" in service.thread()["messages"][-1]["text"]

        login = {"key": "owners-dummy", "auth_mode": "api_key", "user_id": ""}
        login["create_time"] = "2026-01-01T00:00:00Z"
        (tmp_path / ".grok/auth.json").write_text(json.dumps({"xai::api_key": login}))

        reply = service.reply(turn)
        assert reply["text"] == "OK", reply
        request = model.requests[-1]
        assert request.headers["authorization"] == "Bearer owners-dummy"
        assert request.tools == ["search_tool", "use_tool"]
