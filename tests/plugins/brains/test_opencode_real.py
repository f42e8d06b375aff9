"""The real OpenCode behind a real service. Starting it is slow, so most tests share one."""

import json
from datetime import UTC, datetime

import psutil
import pytest

from cognix.plugin import Account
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
from cognix_plugins.brains.opencode import account
from tests.support import opencode
from tests.support.tools import PATH

pytestmark = pytest.mark.real

TestOpenCode = brain_suite("opencode", path=PATH, sees_images=True)


def serve(home, model):
    env = opencode.setup(home / "owner", model.url)
    return Service(home / "cognix", opencode.config(env))


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def service(model, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("opencode"), model) as service:
        service.call("PATCH", "/settings", {"model": "scripted/two"})
        yield service


def spent(service):
    return sum(day["usd"] or 0 for day in service.call("GET", "/spend")["days"])


def retries(reply):
    return [step for step in reply["steps"] if step["tool"] == "retry"]


def test_the_login_and_the_models_are_known_without_a_session(tmp_path, model):
    found = account(["opencode", "acp"], opencode.setup(tmp_path, model.url))
    assert found == Account(signed_in=True, models=["scripted/one", "scripted/two"])


def test_an_answer_from_the_chosen_model_has_thinking_and_paragraphs(service, model):
    search = CallTool("docs_search", {"query": "How is OpenCode locked?"})
    model.script([Think("Let me ", "look."), Say("Looking."), search], Say("Like ", "this."))
    reply = service.ask("How is OpenCode locked?")
    assert (reply["outcome"], reply["thinking"]) == ("completed", "Let me look.")
    assert reply["text"] == "Looking.\n\nLike this."
    assert model.requests[-1].body["model"] == "two"


def test_a_stop_needs_no_kill(service, model):
    model.script([Say("So far"), Stall()])
    turn = service.send("Tell me a long story")
    service.until(lambda: service.thread()["messages"][-1]["text"] == "So far")
    before = psutil.Process(service.pid).children()
    service.call("POST", "/stop", {"turn": turn})
    assert service.reply(turn)["outcome"] == "interrupted"
    assert service.ask("Are you there?")["text"] == "OK"
    assert set(psutil.Process(service.pid).children()) == set(before)


def test_retries_are_shown(service, model):
    model.script(Disconnect(), Refuse(500, "Out to lunch", {"retry-after-ms": "1"}), Say("Back."))
    reply = service.ask("Are you there?")
    assert (reply["outcome"], reply["text"]) == ("completed", "Back.")
    assert "Out to lunch" in json.dumps(retries(reply))


def test_a_stream_that_breaks_is_a_retry(service, model):
    stall = Stall()
    model.script([Say("Half"), stall, Disconnect()], Say("Whole."))
    turn = service.send("Are you there?")
    service.until(lambda: service.thread()["messages"][-1]["text"] == "Half")
    stall.release()
    reply = service.reply(turn)
    assert reply["text"] == "Half\n\nWhole."
    assert retries(reply)


def test_a_usage_limit_has_its_reset_time(service, model):
    noon = datetime(2031, 5, 1, 12, tzinfo=UTC)
    model.script(UsageLimit(noon))
    reply = service.ask("Are you there?")
    assert (reply["outcome"], retries(reply)) == ("limit", [])
    assert datetime.fromisoformat(reply["resets_at"]) == noon


def test_a_usage_limit_that_it_would_wait_out_ends_at_once(service, model):
    model.script(Refuse(429, "Weekly usage limit reached", {"retry-after": "86400"}))
    assert service.ask("Are you there?")["outcome"] == "limit"
    assert service.ask("And now?")["text"] == "OK"


def test_its_summary_of_a_long_session_is_not_shown(service, model):
    summaries = len(model.asides)
    model.script(Refuse(400, "This model's maximum context length is 10 tokens"), Say("Answer."))
    assert service.ask("Are you there?")["text"] == "Answer."
    assert len(model.asides) == summaries + 1


def test_a_session_and_its_cost_survive_a_restart(service, model):
    model.script(Say("Noted: plum."))
    service.ask("My word is plum")
    before = spent(service)
    service.ask("Anything else?")
    one_turn = spent(service) - before
    service.stop()
    service.start()

    assert service.ask("What was my word?")["outcome"] == "completed"
    request = model.requests[-1]
    assert "Noted: plum." in request.text
    assert "plum" not in request.prompt
    assert spent(service) - before == pytest.approx(2 * one_turn, rel=0.2)


def test_a_missing_provider_asks_the_owner_to_sign_in(tmp_path):
    with ScriptedModel() as model, serve(tmp_path, model) as service:
        path = opencode.config_file(tmp_path / "owner")
        path.write_text(json.dumps(json.loads(path.read_text()) | {"model": "gone/model"}))
        service.send("Are you there?")
        service.until(lambda: service.thread()["state"] != "working")
        thread = service.thread()

    assert thread["state"] == "waiting_credential"
    assert "opencode auth login" in thread["messages"][-1]["text"]
    assert model.requests == []
