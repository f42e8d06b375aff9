"""The host inside a real service, with a scripted brain."""

import contextlib
import json
import signal
import sqlite3

import pytest

from cognix.testing import Service
from tests.plugins.picode.harness import api, in_picode
from tests.support import agent
from tests.support.picode import Daemon


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("cognix")
    config = agent.config(home) | {"host": {"kind": "picode"}}
    with (
        Daemon(tmp_path_factory.mktemp("picode"), tls=None) as daemon,
        Service(home, config, env=daemon.env) as service,
    ):
        yield daemon, service


@pytest.fixture
def daemon(running, service):
    daemon, _ = running
    for held in daemon.calls, daemon.inbox, daemon.pins, daemon.automations:
        held.clear()
    return daemon


@pytest.fixture
def service(running):
    """The tests share it, so each looks only at what it has added."""
    _, service = running
    service.until(lambda: service.thread()["state"] == "idle")
    yield service
    for watch in service.call("GET", "/watches")["watches"]:
        service.http.delete(f"/watches/{watch['id']}").raise_for_status()
    assert "Traceback" not in service.log


def calling(*calls):
    return agent.script(*(["call", *call] for call in calls), ["say", "Done."])


def actions(service, but=()):
    return [it for it in service.call("GET", "/actions")["actions"] if it["id"] not in but]


def leave(service):
    """Kill the service, and start it again with an owner whom it has never seen."""
    service.stop(signal.SIGKILL)
    with contextlib.closing(sqlite3.connect(service.home / "cognix.db")) as db, db:
        assert db.execute("DELETE FROM copilot_state WHERE key = 'presence'").rowcount
    service.start()


def filings(daemon):
    return daemon.changes.count("POST /api/inbox")


def test_each_wrapped_tool_reaches_both_and_undoes_the_right_one(service, daemon):
    page, earlier = {"name": "notes.md", "text": "# Notes"}, {it["id"] for it in actions(service)}
    service.ask(
        calling(
            in_picode("settings_set", theme="dark"),
            ("settings_set", {"changes": {"answer_length": "short"}}),
            ("artifact_publish", page | {"picode": True}),
            ("artifact_publish", page | {"picode": False}),
            in_picode("reminder_set", text="Tea", cron="0 9 * * *", timezone="UTC"),
            ("settings_set", {}),
            ("settings_set", {"changes": {"language": "fr"}, "picode": {"theme": "light"}}),
            ("state_get", {}),
        )
    )
    *_, neither, both, state = map(json.dumps, agent.records(service.home, "result"))
    assert ("Give `changes`" in neither, "leave out `changes`" in both) == (True, True)
    assert all(it in state for it in ("dark", "Tea", "answer_length", "cognix picode-docs"))
    assert [pin["title"] for pin in daemon.pins.values()] == ["notes.md", "Tea"]
    assert len(service.call("GET", "/artifacts")["artifacts"]) == 1

    assert [it["state"] for it in actions(service, but=earlier)] == ["applied"] * 5
    for action in actions(service, but=earlier):
        service.call("POST", f"/actions/{action['id']}/undo")
    cards = [it for it in actions(service, but=earlier) if it["state"] == "pending"]
    assert (len(cards), len(daemon.pins)) == (2, 2)
    for card in cards:
        service.call("POST", f"/actions/{card['id']}/confirm")
    assert (daemon.pins, daemon.pi_settings) == ({}, {})
    assert service.call("GET", "/artifacts")["artifacts"] == []
    assert service.call("GET", "/settings")["answer_length"] != "short"


def test_cognix_goes_on_while_the_daemon_is_down_and_the_inbox_catches_up(service, daemon):
    daemon.stop()
    reminder = {"action": "add", "fields": {"text": "Stretch", "when": "in 2 seconds"}}
    turn = service.send(
        calling(
            ("settings_set", {"changes": {"show_face": False}}),
            in_picode("settings_set", theme="dark"),
            ("state_get", {}),
            ("reminder_set", reminder),
        )
    )
    service.call("POST", f"/actions/{service.card()['id']}/confirm")
    service.reply(turn)
    *_, failure, state, _ = map(json.dumps, agent.records(service.home, "result"))
    assert ("cannot be reached" in failure, "cannot be reached" in state) == (True, True)
    assert service.call("GET", "/settings")["show_face"] is False
    service.until(lambda: "Inbox is behind" in str(service.call("GET", "/health")["warnings"]))

    daemon.start(new_port=True)
    service.until(lambda: not service.call("GET", "/health")["warnings"])
    [item] = daemon.inbox.values()
    assert ("Stretch" in item["title"], item["kind"], item["reason"]) == (
        True,
        "result",
        "by Cognix",
    )
    reply = service.ask(calling(("ui_navigate", {"screen": "inbox"})))
    assert reply["links"][0]["url"] == f"{daemon.url}/#/inbox"


def test_an_agents_failure_is_told_in_the_thread_and_not_back_to_the_daemon(service, daemon):
    builder = daemon.add_agent("builder", running=True)
    earlier = len(service.thread()["messages"])
    service.call("POST", "/watches", {"kind": "agent.failed", "name": "builder"})
    service.call("POST", "/watches", {"kind": "picode.spend", "usd": 1, "paused": True})
    service.until(lambda: daemon.readers)
    daemon.crash(builder)
    [notice] = service.until(lambda: service.thread()["messages"][earlier:])
    assert notice["text"].startswith("builder exited unexpectedly.")

    daemon.spend = 2
    [spend] = (it for it in service.call("GET", "/watches")["watches"] if it["paused"])
    service.call("PATCH", f"/watches/{spend['id']}", {"paused": False})
    service.until(lambda: filings(daemon))
    assert [it["title"] for it in daemon.inbox.values() if it["sourceKind"] == "system"] == [
        "PiCode's agents have spent $2.00 today, over $1.00."
    ]


def test_a_card_gets_one_inbox_item_which_never_confirms_it(service, daemon):
    name = "Audit " + "é" * 27
    service.send(calling(in_picode("automation_set", name=name, prompt="Go", cron="0 2 * * *")))
    card = service.card()
    assert filings(daemon) == 0

    daemon.restart_during("POST", "/api/inbox")
    leave(service)
    [item] = service.until(lambda: list(daemon.inbox.values()))
    assert f"/web/#card={card['id']})" in item["body"]
    assert (item["title"], item["blocking"]) == (card["title"], True)
    assert item["allowedResponses"] == ["ignore"]

    service.stop(signal.SIGKILL)
    item |= {"state": "done", "response": "accept"}
    service.start()
    service.until(lambda: any(call.query.get("state") == "done" for call in daemon.calls))
    assert service.call("GET", f"/actions/{card['id']}")["state"] == "pending"
    assert daemon.automations == {}

    item["state"] = "unread"
    service.call("POST", f"/actions/{card['id']}/confirm")
    service.until(lambda: item["state"] == "done")
    assert (filings(daemon), len(daemon.automations)) == (1, 1)


def test_two_changes_to_one_pin_and_two_settings_are_one_plan_with_one_undo(service, daemon):
    service.ask(calling(api("POST /api/pins", {"title": "Tea"})))
    [(key, pin)] = daemon.pins.items()
    code = f"""
api('PATCH', '/api/pins/{key}', body=dict(title='Coffee', body='Black', tags=[]))
api('POST', '/api/pins/{key}/starred', body=dict(starred=True))
for patch in dict(theme='dark'), dict(quietStartup=True):
    api('PUT', '/api/pi-settings', body=dict(layer='global', patch=patch))
"""
    turn = service.send(calling(("script_run", {"code": code})))
    plan = service.card()["id"]
    service.call("POST", f"/actions/{plan}/confirm")
    service.reply(turn)
    assert (pin["title"], pin["starred"], len(daemon.pi_settings)) == ("Coffee", True, 2)

    assert service.call("POST", f"/actions/{plan}/undo")["state"] == "undone"
    assert (pin["title"], pin["body"], pin["starred"], daemon.pi_settings) == ("Tea", "", False, {})
