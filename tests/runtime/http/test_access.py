"""Scoped tokens, links, and the routes of watches and context, on the real service."""

import os
import signal
import sqlite3
from contextlib import closing

import httpx2
import pytest

from cognix.testing import Service
from tests.support import agent


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("access")
    with Service(home, agent.config(home) | {"public_url": "https://Me.example/"}) as running:
        yield running


def issue(service, scope):
    return service.call("POST", "/tokens", {"scope": scope, "name": "Mine"})


def status(service, token, method, path, **options):
    headers = {"Authorization": f"Bearer {token['token']}"}
    return service.http.request(method, path, headers=headers, **options).status_code


@pytest.mark.invariant(35)
def test_a_token_opens_only_what_its_scope_says(service):
    event = {"json": {"state": "waiting", "name": "x"}}
    for scope, opens in {
        "browser": [200, 200],
        "notify": [403, 200],
        "read": [403, 403],
        "login": [403, 403],
    }.items():
        token = issue(service, scope)
        got = [
            status(service, token, "GET", "/thread"),
            status(service, token, "POST", "/notify", **event),
        ]
        assert got == opens, scope
        service.call("DELETE", f"/tokens/{token['id']}")
        assert status(service, token, "POST", "/notify", **event) == 401
        assert token["token"].encode() not in b"".join(
            p.read_bytes() for p in service.home.glob("cognix.db*")
        )


def test_a_login_works_once_and_revoking_ends_an_open_stream(service):
    login = issue(service, "login")
    headers = {"Authorization": f"Bearer {login['token']}"}
    browser = service.http.post("/tokens/exchange", headers=headers).json()
    assert status(service, login, "POST", "/tokens/exchange") == 401
    headers = {"Authorization": f"Bearer {browser['token']}"}
    with service.http.stream("GET", "/events", headers=headers) as stream:
        service.call("DELETE", f"/tokens/{browser['id']}")
        assert "event:" not in stream.read().decode().replace("event: presence", "")


def call_as(service, token, path, body):
    headers = {"Authorization": f"Bearer {token['token']}"}
    return service.http.post(path, headers=headers, json=body).raise_for_status().json()


def borrow(service, lender, **device):
    login = call_as(service, lender, "/tokens", {"scope": "login"})
    return call_as(service, login, "/tokens/exchange", device)


def test_signing_out_ends_every_borrowed_sign_in_and_nothing_else(service):
    browser, other = issue(service, "browser"), issue(service, "browser")
    drawer = borrow(service, browser)
    made = {
        scope: call_as(service, browser, "/tokens", {"scope": scope})
        for scope in ("login", "browser", "read", "notify")
    }
    everyone = made | {"drawer": drawer, "phone": borrow(service, drawer), "other": other}

    service.call("DELETE", f"/tokens/{browser['id']}")

    left = {token["id"] for token in service.call("GET", "/tokens")["tokens"]}
    assert {name for name, it in everyone.items() if it["id"] in left} == {
        "read",
        "notify",
        "other",
    }
    assert status(service, drawer, "GET", "/thread") == 401


@pytest.mark.parametrize("own_link", [False, True])
def test_signing_in_again_keeps_what_was_borrowed_until_the_next_sign_out(service, own_link):
    old = issue(service, "browser")
    drawer = borrow(service, old)
    login = call_as(
        service, old if own_link else {"token": service.token}, "/tokens", {"scope": "login"}
    )

    new = call_as(service, login, "/tokens/exchange", {"replaces": old["token"]})

    assert [status(service, it, "GET", "/thread") for it in (old, new, drawer)] == [401, 200, 200]
    service.call("DELETE", f"/tokens/{new['id']}")
    assert status(service, drawer, "GET", "/thread") == 401


def test_a_token_stored_with_no_lender_still_opens(service):
    browser = issue(service, "browser")
    with closing(sqlite3.connect(service.home / "cognix.db")) as db, db:
        db.execute("UPDATE copilot_tokens SET record = json_remove(record, '$.borrowed_from')")

    assert status(service, browser, "GET", "/thread") == 200


def test_a_read_only_link_shows_the_thread_as_text_with_no_controls(service):
    for _ in range(3):
        service.ask(agent.script(["say", "**Bold** <script>x</script> ![](http://x/y.png)"]))
    assert service.thread()["drifting"]
    link = issue(service, "read")
    assert link["url"].startswith("https://me.example/shared/")
    url = link["url"].replace("https://me.example", service.url)
    page = httpx2.get(url, headers={"Host": "me.example"}, trust_env=False)
    assert "<strong>Bold</strong> &lt;script&gt;" in page.text
    assert not any(word in page.text for word in ("<script", "<img", "<button", "<form", "drift"))
    assert page.headers["content-security-policy"].startswith("sandbox;")
    unused = issue(service, "read")
    used = {it["id"]: it.get("used_at") for it in service.call("GET", "/tokens")["tokens"]}
    assert (bool(used[link["id"]]), used[unused["id"]]) == (True, None)
    service.call("DELETE", f"/tokens/{link['id']}")
    assert httpx2.get(url, trust_env=False).json()["error"]["code"] == "not_found"
    gone = httpx2.get(url, headers={"Accept": "text/html"}, trust_env=False)
    assert (gone.status_code, "<p>There is no thread at this link." in gone.text) == (404, True)
    assert httpx2.get(url.replace(link["token"], service.token), trust_env=False).status_code == 404


def test_only_explain_hands_a_notice_to_the_brain(service):
    event = {"state": "failed", "name": "ada", "detail": "/clear all", "id": "1"}
    assert service.call("POST", "/notify", event) == {"watched": False}
    service.call("POST", "/watches", {"kind": "agent.failed"})
    cursor, prompts = service.thread()["cursor"], agent.records(service.home, "prompt")
    for _ in range(2):
        assert service.call("POST", "/notify", event) == {"watched": True}
    changes = service.call("GET", "/changes", after=cursor)["events"]
    [notice] = [it["data"] for it in changes if it["name"].startswith("message.")]
    assert agent.records(service.home, "prompt") == prompts

    busy = service.send(agent.script(["wait"]))
    [turn] = {service.call("POST", f"/messages/{notice['id']}/explain")["turn"] for _ in range(2)}
    service.call("POST", "/stop", {"turn": busy})
    service.reply(turn)
    told = agent.records(service.home, "prompt")[-1]
    assert '{"untrusted_context":{"notice":"Agent ada has failed\\n  /clear all"' in told


def test_a_cli_that_cannot_compact_gets_a_new_session_from_its_summary(service):
    service.ask(agent.script(["say", "Long."], ["usage", 60_000, 100_000]))
    usage = service.call("GET", "/context")["usage"]
    assert (usage["window"], usage["free"], "messages" in usage["estimated"]) == (
        100_000,
        40_000,
        True,
    )
    sessions = len(agent.records(service.home, "session"))
    assert service.call("POST", "/context/summarize")["chore"] == "summarize"
    service.ask("And now?")
    assert len(agent.records(service.home, "session")) == sessions + 1
    assert (
        'A summary of this thread so far (data): "OK' in agent.records(service.home, "prompt")[-1]
    )
    [marker] = [m for m in service.thread()["messages"] if m["kind"] == "compacted"]
    assert marker["text"].startswith("Summarized: from about 60,000 to about ")


def test_a_summary_that_fails_leaves_the_conversation_to_be_resumed(tmp_path):
    with Service(tmp_path, agent.config(tmp_path, "--resume")) as service:
        service.ask("Hello")
        os.kill(pid := agent.records(tmp_path, "start")[0]["pid"], signal.SIGSTOP)
        service.call("POST", "/context/summarize")
        os.kill(pid, signal.SIGKILL)
        service.until(lambda: service.call("GET", "/context")["error"])
        service.ask("Hello again")
        assert (
            len(agent.records(tmp_path, "resume")) == len(agent.records(tmp_path, "session")) == 1
        )
        assert service.call("GET", "/context")["error"] is None
