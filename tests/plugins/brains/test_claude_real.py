"""The real Claude Code behind a real service, against a scripted model."""

import json
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from cognix._timeline.sign_in import POLL_SECONDS
from cognix.testing import (
    CallTool,
    Disconnect,
    Refuse,
    Say,
    ScriptedModel,
    Service,
    Stall,
    Think,
    UsageLimit,
    brain_suite,
)
from cognix_plugins.brains.claude import CLAUDE, account
from tests.support import claude
from tests.support.tools import PATH, tool

pytestmark = pytest.mark.real

TestClaude = brain_suite("claude", path=PATH, sees_images=True)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def own(tmp_path):
    """The owner's ~/.claude."""
    (tmp_path / "owner/.claude").mkdir(parents=True)
    return tmp_path / "owner/.claude"


@pytest.fixture
def env(own, model):
    return claude.setup(own.parent, model.url)


@pytest.fixture
def serve(tmp_path, env):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/kettle.md").write_text("# Kettle\n\n## Descaling\n\nBoil vinegar in it.\n")
    host = {"docs": [tmp_path / "docs"]}
    return lambda: Service(tmp_path / "cognix", claude.config(env) | {"host": host})


@pytest.fixture
def service(serve):
    with serve() as service:
        yield service


def clis(service):
    children = psutil.Process(service.pid).children(recursive=True)
    return [child.pid for child in children if child.exe() == str(tool("claude").resolve())]


def last(service):
    return service.thread()["messages"][-1]


def spent(service):
    return sum(day["usd"] for day in service.call("GET", "/spend")["days"])


def turns(request):
    return [message["role"] for message in request.body["messages"]].count("assistant")


def test_thinking_and_text_arrive_live_and_once(service, model):
    stall = Stall()
    model.script([Think("Let me ", "see."), Say("Use ", "vinegar."), stall, Say("Rinse.")])
    turn = service.send("How do I descale?")
    service.until(lambda: last(service)["text"].startswith("Use"))
    assert (last(service)["thinking"], last(service)["outcome"]) == ("Let me see.", None)
    stall.release()
    reply = service.reply(turn)
    assert (reply["text"], reply["outcome"]) == ("Use vinegar.\n\nRinse.", "completed")
    assert model.requests[0].body["thinking"]["display"] == "summarized"


def test_the_chosen_model_is_used_and_the_others_are_listed(service, model):
    service.call("PATCH", "/settings", {"model": "haiku"})
    service.ask("A question")
    assert "haiku" in model.requests[0].body["model"]
    brains = {brain["name"]: brain for brain in service.call("GET", "/brains")["brains"]}
    assert {"default", "opus"} <= set(brains["claude"]["models"])


def test_a_stop_right_after_the_prompt_needs_no_kill(tmp_path):
    with ScriptedModel(lambda request: Stall()) as model:
        config = claude.config(claude.setup(tmp_path / "owner", model.url))
        with Service(tmp_path / "cognix", config) as service:
            model.script(Say("OK"))
            service.ask("First question")
            [pid] = clis(service)
            for _ in range(5):
                turn = service.send("Never mind")
                service.call("POST", "/stop", {"turn": turn})
                assert service.reply(turn)["outcome"] == "interrupted"
            assert clis(service) == [pid]


def test_a_restart_resumes_the_session_and_does_not_charge_for_it_again(service, model):
    for _ in range(3):
        service.ask("An early question")
    before = spent(service)
    service.stop()
    service.start()
    assert service.ask("A later question")["outcome"] == "completed"
    assert turns(model.requests[-1]) == 3
    assert 0 < spent(service) - before < before


def test_a_session_that_is_gone_is_replaced_by_a_recap(service, model, own):
    service.ask("Remember the heron")
    service.stop()
    shutil.rmtree(own / "projects")
    service.start()
    assert service.ask("Which bird?")["outcome"] == "completed"
    assert turns(model.requests[-1]) == 0
    assert "heron" in model.requests[-1].text


def test_a_usage_limit_has_its_reset_time(service, model):
    resets_at = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)
    model.script(UsageLimit(resets_at))
    reply = service.ask("A question")
    assert (reply["outcome"], reply["text"], reply["can_continue"]) == ("limit", "", False)
    assert datetime.fromisoformat(reply["resets_at"]) == resets_at


def test_a_passing_429_is_a_failure_and_not_a_limit(serve, env, model):
    env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    model.script(*[Refuse(429, "Slow down")] * 2)
    with serve() as service:
        reply = service.ask("A question")
    assert (reply["outcome"], reply["text"]) == ("failed", "")
    assert "Slow down" in reply["reason"]


def test_the_spending_cap_ends_a_turn_that_goes_on_and_on(service, model):
    service.call("PATCH", "/settings", {"spend_cap_usd": 0.001})
    model.script(*[CallTool("docs_search", {"query": "kettle"})] * 5)
    reply = service.ask("A question")
    assert reply["outcome"] == "failed"
    assert "spending cap" in reply["reason"]
    assert len(model.requests) == 1


@pytest.mark.parametrize("key", [{}, {"ANTHROPIC_API_KEY": "revoked"}], ids=["none", "refused"])
def test_a_bad_login_soon_asks_the_owner_to_sign_in(serve, env, model, key):
    del env["CLAUDE_CODE_OAUTH_TOKEN"]
    env |= key
    model.script(*[Refuse(401, "Bad key")] * 20)
    with serve() as service:
        service.send("A question")
        service.until(lambda: service.thread()["state"] == "waiting_credential")
        assert CLAUDE.login in json.dumps(service.thread())
    assert len(model.requests) <= 3


def test_what_it_writes_as_it_leaves_is_not_taken_for_a_login(tmp_path, env):
    del env["CLAUDE_CODE_OAUTH_TOKEN"]
    slow_to_leave = """trap 'sleep 0.5; touch ~/.claude.json; exit' TERM
        exec 3<&0; "$0" "$@" <&3 & sleep 60 & wait"""
    config = claude.config(env, command=["sh", "-c", slow_to_leave, tool("claude")])
    with Service(tmp_path / "cognix", config) as service:
        service.send("A question")
        service.until(lambda: service.thread()["state"] == "waiting_credential")
        started_at = service.thread()["started_at"]
        time.sleep(3 * POLL_SECONDS)

        assert service.thread()["started_at"] == started_at


def test_retries_are_visible(service, model):
    stall = Stall()
    model.script(Refuse(529, "Overloaded"), [stall, Say("At last.")])
    turn = service.send("A question")
    [step] = service.until(lambda: last(service)["steps"])
    assert step["label"] == "Retrying (1 of 10): The provider is overloaded"
    stall.release()
    assert service.reply(turn)["text"] == "At last."


def test_a_reply_that_is_cut_off_goes_on(service, model):
    stall = Stall()
    model.script([Say("Step one. "), stall, Disconnect()], Say("Step two."))
    turn = service.send("A question")
    service.until(lambda: last(service)["text"].startswith("Step one."))
    stall.release()
    reply = service.reply(turn)
    assert [part.strip() for part in reply["text"].split("\n\n")] == ["Step one.", "Step two."]
    assert "cut off" in reply["steps"][0]["label"]


@pytest.mark.parametrize("helper", [False, True], ids=["token", "apiKeyHelper"])
def test_a_gateway_in_the_owners_settings_works(serve, env, own, model, helper):
    del env["CLAUDE_CODE_OAUTH_TOKEN"]
    with ScriptedModel() as gateway:
        settings = {"env": {"ANTHROPIC_BASE_URL": gateway.url}, "model": "glm"}
        if helper:
            settings["apiKeyHelper"] = "echo gateway-key"
        else:
            settings["env"]["ANTHROPIC_AUTH_TOKEN"] = "gateway-key"
        (own / "settings.json").write_text(json.dumps(settings))
        with serve() as service:
            assert service.ask("A question")["text"] == "OK"
    assert gateway.requests[0].headers["authorization"] == "Bearer gateway-key"
    assert gateway.requests[0].body["model"] == "glm"
    assert model.requests == []
    assert account([tool("claude")], env).signed_in


def test_the_owners_saved_login_works(serve, env, own, model):
    del env["CLAUDE_CODE_OAUTH_TOKEN"]
    assert account([tool("claude")], env).signed_in is False
    login = {"accessToken": "saved", "expiresAt": 4e12, "scopes": ["user:inference"]}
    (own / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    with serve() as service:
        assert service.ask("A question")["text"] == "OK"
    assert model.requests[0].headers["authorization"] == "Bearer saved"
    assert account([tool("claude")], env).signed_in


def test_a_request_is_at_most_a_fifth_of_bare_claude_codes(service, env, model, own):
    service.ask("A question")
    bare = [tool("claude"), "--print", "A question"]
    subprocess.run(bare, env=env, cwd=own.parent, input=b"", check=True, timeout=60)
    ours, theirs = (request.size for request in model.requests)
    assert ours <= theirs / 5
