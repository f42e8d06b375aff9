"""What the page and the daemon's dialog can do through the extension."""

import re

import pytest

from cognix.client import ApiError
from cognix_plugins.surfaces.extension.confirmation import confirmation
from cognix_plugins.surfaces.extension.relay import as_meant
from tests.support import agent, records

CARD = {
    "note": "You can undo this.",
    "id": "a_1",
    "state": "pending",
    "title": "Rename",
    "diff": "-old\n+new",
    "call": {"tool": "rename", "arguments": {"to": "new"}},
}


@pytest.fixture
def extension(running):
    return running[0]


@pytest.fixture
def service(running):
    return running[1]


@pytest.fixture
def card(service):
    """A class 2 card that waits."""
    turn = service.send(agent.script(["call", "memory_add", {"text": "Likes chá"}]))
    card = service.card()
    yield card
    service.http.post(f"/actions/{card['id']}/deny")
    service.reply(turn)


def code(response):
    return response.status_code, response.json()["error"]["code"]


def state(service, card):
    return service.call("GET", f"/actions/{card['id']}")["state"]


def dialog(extension, operation):
    return extension.request("GET", f"/operations/{operation}").json()["confirmation"]


def approve(extension, operation, revision, header=...):
    header = revision if header is ... else header
    headers = {} if header is None else {"X-PiCode-Owner-Confirmed": header}
    body = {"operationId": operation, "revision": revision}
    return extension.request("POST", "/__picode/confirm", body, headers=headers)


@pytest.mark.parametrize("secret", [None, "", "wrong", b"\xff"])
def test_nothing_is_answered_without_the_secret(extension, service, secret):
    owner = {"Authorization": f"Bearer {service.token}"}
    for path in ("/start", "/api/copilot/thread", "/operations/a_1", "/__picode/confirm", "/x"):
        assert code(extension.request("GET", path, secret=secret, headers=owner))[0] == 403


def test_the_page_and_the_terminal_share_one_thread(extension, service):
    cursor = extension.api("GET", "/thread?limit=0").json()["cursor"]

    sent = extension.api("POST", "/messages", {"text": "Olá & 100%?"}).json()

    assert service.reply(sent["turn"])["text"] == "OK"
    assert service.thread()["messages"][-2]["text"] == "Olá & 100%?"
    events = extension.api("GET", f"/changes?after={cursor}&wait=0").json()["events"]
    assert "message.finished" in [event["name"] for event in events]
    assert "Olá & 100%?" in extension.api("GET", "/export?format=markdown").text
    assert extension.address()["pid"] == service.pid


def test_the_services_refusal_comes_through_in_its_own_words(extension, service):
    wrong = {"langage": "pt"}

    passed, direct = (
        extension.api("PATCH", "/settings", wrong),
        service.http.patch("/settings", json=wrong),
    )

    assert (passed.status_code, passed.json()) == (400, direct.json())


def test_a_post_can_stand_for_a_method_that_the_daemon_may_not_carry(extension, service):
    fact = service.call("POST", "/memory", {"text": "Has a cat"})

    extension.api("POST", f"/memory/{fact['id']}?_method=DELETE")
    changed = extension.api("POST", "/settings?_method=PATCH", {"answer_length": "short"})

    assert "Has a cat" not in service.http.get("/memory").text
    assert changed.json()["answer_length"] == "short"
    assert code(extension.api("POST", "/tokens?_method=PATCH", {})) == (403, "forbidden")


def test_the_page_can_read_the_apps_and_cannot_change_a_class(extension, service):
    change = {"classes": {"DELETE /notes": 0}}

    assert extension.api("GET", "/hosts").json() == service.call("GET", "/hosts")
    for method, query in [("PATCH", ""), ("POST", "?_method=PATCH")]:
        refused = extension.api(method, f"/hosts/main/classes{query}", change)
        assert (refused.status_code, "inside PiCode" in refused.text) == (403, True)


def test_the_page_can_list_and_delete_files_and_gets_none_of_their_bytes(extension, service):
    file = service.http.post("/files?name=a.log", content=b"A log").json()

    assert extension.api("GET", "/files").json() == {"files": [file]}
    assert code(extension.api("GET", f"/files/{file['id']}/content")) == (403, "forbidden")
    assert code(extension.api("POST", "/files?name=b.json", {"a": 1})) == (403, "forbidden")
    assert extension.api("POST", f"/files/{file['id']}?_method=DELETE").json() == {"removed": True}


@pytest.mark.parametrize(("asked", "sent"), [("25", "8"), ("0", "0"), ("soon", "soon")])
def test_a_long_poll_is_cut_short_and_a_read_never_becomes_a_change(asked, sent):
    query = {"_method": "DELETE", "wait": asked}

    assert as_meant("GET", query) == ("GET", query | {"wait": sent})


def test_the_dialog_confirms_a_card_once_and_can_then_undo_it(extension, service, card):
    shown = dialog(extension, card["id"])
    assert card["diff"] in shown["message"]
    assert 'memory_add {"text": "Likes chá"}' in shown["message"]
    assert re.fullmatch("[0-9a-f]{64}", shown["revision"])
    assert dialog(extension, card["id"].replace("_", "-")) == shown

    done = approve(extension, card["id"], shown["revision"]).json()

    assert (done["state"], done["surface"]) == ("applied", "picode-dialog")
    assert code(approve(extension, card["id"], shown["revision"])) == (409, "stale")
    assert code(extension.api("POST", f"/actions/{card['id']}/undo"))[0] == 403
    assert [fact["text"] for fact in service.call("GET", "/memory")["memory"]] == ["Likes chá"]

    undo = dialog(extension, card["id"])
    assert undo["confirmLabel"] == "Undo"
    assert approve(extension, card["id"], undo["revision"]).json()["state"] == "undone"
    assert service.call("GET", "/memory")["memory"] == []


def test_the_page_can_deny_a_class_2_card_and_cannot_confirm_it(extension, service, card):
    revision = dialog(extension, card["id"])["revision"]
    claims = {"X-Cognix-Surface": "picode-dialog", "X-PiCode-Owner-Confirmed": revision}

    assert code(extension.api("POST", f"/actions/{card['id']}/confirm", headers=claims))[0] == 403
    assert code(approve(extension, card["id"], revision, header=None))[0] == 403
    assert code(approve(extension, card["id"], None, header=None))[0] == 403
    assert code(approve(extension, card["id"], revision, header="0" * 64))[0] == 403
    assert code(approve(extension, card["id"], "0" * 64)) == (409, "stale")
    assert code(approve(extension, f"{card['id']}/confirm", revision))[0] == 404
    assert state(service, card) == "pending"

    assert extension.api("POST", f"/actions/{card['id']}/deny").json()["state"] == "denied"
    assert code(approve(extension, card["id"], revision)) == (409, "conflict")


@pytest.mark.parametrize(
    "change",
    [
        {"id": "a_2"},
        {"note": "This cannot be undone."},
        {"diff": "-older\n+new"},
        {"call": {"tool": "rename", "arguments": {"to": "new", "force": True}}},
        {"call": {"tool": "delete", "arguments": {"to": "new"}}},
        {"state": "applied", "buttons": {"undo": "Undo"}},
    ],
)
def test_a_revision_fits_one_call_one_diff_and_one_decision(change):
    assert (
        confirmation(records.card(**CARD | change))["revision"]
        != confirmation(records.card(**CARD))["revision"]
    )


def test_a_card_that_the_dialog_cannot_hold_is_refused_and_never_cut():
    with pytest.raises(ApiError, match=r"too long.*terminal"):
        confirmation(records.card(diff="+line\n" * 2000))


@pytest.mark.parametrize(
    "route",
    [
        "/tokens",
        "/tokens/",
        "/tokens/exchange",
        "/%74okens",
        "//tokens",
        "/thread/%2e%2e/tokens",
        "/thread%2F..%2Ftokens",
        "/telegram/pair",
    ],
)
def test_the_page_cannot_mint_a_token_however_it_spells_the_route(extension, service, route):
    before = service.call("GET", "/tokens")

    response = extension.api("POST", route, {"scope": "browser"})

    assert response.status_code in (403, 404)
    assert service.call("GET", "/tokens") == before == extension.api("GET", "/tokens").json()


@pytest.mark.parametrize(
    "content",
    [b"{", b"[]", b"[" * 100_000, b'{"text": NaN}', b'{"text": "\\ud800"}', b" " * (8 * 2**20 + 1)],
    ids=["cut", "list", "deep", "nan", "surrogate", "huge"],
)
def test_a_bad_body_gets_a_reason(extension, content):
    expected = (413, "too_large") if len(content) > 2**20 else (400, "invalid")

    assert code(extension.api("POST", "/messages", content=content)) == expected


def test_an_answer_that_the_daemon_would_not_carry_is_refused_whole(extension, service):
    service.ask(agent.script(["say_much", 1_100_000]))

    assert code(extension.api("GET", "/thread")) == (413, "too_large")
    assert extension.api("GET", "/thread?limit=0").is_success
    assert code(extension.api("GET", "/events")) == (403, "forbidden")


def test_it_ends_with_a_killed_daemon_and_the_host_follows_the_next_ones_tokens(running):
    def sees_artifacts():
        service.ask(agent.script(["call", "state_get", {}]))
        return "Only extensions see this" in str(agent.records(service.home, "result")[-1])

    extension, service, daemon = running
    daemon.artifacts.append({"id": "1", "title": "Only extensions see this", "kind": "page"})
    assert extension.request("GET", "/start").json() == {"ready": True}
    assert sees_artifacts()

    extension.process.kill()
    extension.process.wait()
    daemon.stop()
    extension.until(lambda: not extension.listens())
    assert not (extension.home.config_dir / "extension.json").exists()
    assert not sees_artifacts()

    daemon.rotate_token()
    daemon.extension_token = "the-next-token"
    daemon.start(new_port=True)
    extension.start_under_a_parent(daemon)
    assert extension.request("GET", "/start").json() == {"ready": True}
    assert sees_artifacts()
