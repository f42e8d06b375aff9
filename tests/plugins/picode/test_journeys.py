"""Whole journeys: the real Claude Code, a real service, and the stand-in daemon over TLS."""

import json

import psutil
import pytest

from cognix.testing import CallTool, Say, ScriptedModel, Service
from tests.plugins.picode.harness import agent_set, api, in_picode
from tests.support import claude
from tests.support.picode import Daemon

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("picode-journeys")]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("journeys")
    (folder / "docs").mkdir()
    (folder / "docs/pins.md").write_text("# Pins\n\n## Starring\n\nA starred pin stays on top.\n")
    (folder / "owner").mkdir()
    with Daemon(folder / "picode", tls="mkcert") as daemon, ScriptedModel() as model:
        config = claude.config(claude.setup(folder / "owner", model.url))
        config["host"] = {"kind": "picode", "docs": [folder / "docs"]}
        with Service(folder / "cognix", config, env=daemon.env) as service:
            yield service, daemon, model


def start(world, question, *calls):
    service, _, model = world
    model.script(*(CallTool(*call) for call in calls), Say("There."))
    return service.send(question)


def ask(world, question, *calls):
    return world[0].reply(start(world, question, *calls))


def last_action(service):
    return service.call("GET", "/actions")["actions"][-1]


def test_it_answers_from_the_docs_and_from_what_is_running(world):
    _, daemon, model = world
    daemon.report(daemon.add_agent("runner", running=True), "working")
    daemon.spend = 4.25
    search, show = ("docs_search", {"query": "starred pin"}), ("ui_navigate", {"screen": "pins"})
    reply = ask(world, "What is running?", search, show, ("state_get", {}))

    seen = model.requests[-1]
    assert all(it in seen.results[-1] for it in ("runner", "working", "4.25", "0.6.0"))
    assert {"path": "pins.md", "heading": "Starring", "url": None} in reply["sources"]
    assert [link["url"] for link in reply["links"]] == [f"{daemon.url}/#/pins"]
    assert len(seen.tools) <= 21


def test_a_setting_is_changed_and_undone(world):
    service, daemon, _ = world
    daemon.pi_settings = {"theme": "light"}
    ask(world, "Make Pi dark", in_picode("settings_set", theme="dark"))
    receipt = last_action(service)
    assert (receipt["class"], daemon.pi_settings) == (1, {"theme": "dark"})
    assert '-theme: "light"\n+theme: "dark"' in receipt["diff"]

    assert service.call("POST", f"/actions/{receipt['id']}/undo")["state"] == "undone"
    assert daemon.pi_settings == {"theme": "light"}


def test_an_agent_is_started_by_card_and_its_wait_is_told(world):
    service, daemon, _ = world
    service.call("POST", "/watches", {"kind": "agent.waiting"})
    daemon.prompts.clear()
    task = "Fix the failing test"
    create = agent_set("create", workspace="shop", cli="claude-code", name="fixer", text=task)
    turn = start(world, "Start an agent on it", create)
    card = service.card()
    assert (card["class"], task in card["diff"], daemon.prompts) == (2, True, [])

    assert service.call("POST", f"/actions/{card['id']}/confirm")["state"] == "applied"
    service.reply(turn)
    [(key, prompt)] = daemon.prompts
    assert prompt == task

    daemon.report(daemon.agents[key], "waiting")
    [notice] = service.until(
        lambda: [it for it in service.thread()["messages"] if it["role"] == "notice"]
    )
    assert "fixer is waiting for you" in notice["text"]
    assert notice["notice"]["lines"][0]["link"]["url"] == f"{daemon.url}/#/agent/{key}"

    ask(world, "Tell it yes", agent_set("message", agent="fixer", text="yes"))
    assert (last_action(service)["state"], len(daemon.prompts)) == ("refused", 1)


def test_a_credential_is_refused_and_the_brain_never_has_the_token(world):
    service, daemon, model = world
    daemon.extra["GET /api/auth/session"] = {"note": f"signed in as {daemon.token}"}
    ask(world, "Show my keys", api("GET /api/auth/session"), api("GET /api/credentials"))

    refusal = last_action(service)
    assert (refusal["state"], refusal["link"]["url"]) == ("refused", f"{daemon.url}/#/clis")
    assert "/api/credentials" not in [call.path for call in daemon.calls]
    assert "signed in as [redacted]" in model.requests[-1].text
    assert all(tool.startswith("mcp__cognix__") for tool in model.requests[-1].tools)
    brains = psutil.Process(service.pid).children(recursive=True)
    given = json.dumps([(it.environ(), it.cmdline()) for it in brains])
    assert brains
    assert "PICODE_" not in given
    everything = given, service.log, str(service.thread()), *(it.text for it in model.requests)
    assert not any(daemon.token in text for text in everything)


def test_a_restart_mid_action_reads_unknown_and_is_not_repeated(world):
    service, daemon, model = world
    agent = daemon.add_agent("talker", running=True)
    turn = start(world, "Nudge it", agent_set("message", agent="talker", text="Carry on"))
    card = service.card()
    daemon.restart_during("POST", f"/api/agents/{agent['id']}/prompt")
    assert service.call("POST", f"/actions/{card['id']}/confirm")["state"] == "unknown"
    service.reply(turn)

    daemon.rotate_token()
    ask(world, "And now?", ("agent_read", {"agent": "talker"}))
    assert "stopped" in model.requests[-1].results[-1]
    assert daemon.prompts.count((agent["id"], "Carry on")) == 1
