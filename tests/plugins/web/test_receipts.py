"""A card says what is at stake, and a receipt says only what is known."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    button,
    card,
    go,
    last_reply,
    play,
    press,
    reload,
    say,
    serious_issues,
    setting,
    settled,
    start_agent,
    texts,
)
from tests.support.json_app import JsonApp

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def app():
    with JsonApp() as app:
        yield app


@pytest.fixture(scope="module")
def config(app, tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "spec.json"
    spec.write_text(json.dumps(app.spec))
    return {"host": {"kind": "openapi", "url": app.url, "spec": str(spec)}}


@pytest.fixture(scope="module")
def service(service_with_agents):
    return service_with_agents


def post(path, **body):
    return ["call", "api_call", {"method": "POST", "path": path} | ({"body": body} if body else {})]


def test_a_card_shows_its_subject_and_that_there_is_no_way_back_before_confirm(app, service, page):
    app.things["/boards/70"] = {"id": 70, "title": "Garden", "owner": {"id": 1, "name": "a{"}}
    play(page, service, post("/boards/70/print"))
    waiting = card(page, "Confirm this change")

    expect(waiting.locator(".diff")).to_contain_text("Garden")
    expect(waiting.locator(".diff")).to_contain_text('owner: (id 1, name "a{")')
    expect(waiting.locator(".diff .added, .diff .removed")).to_have_count(0)
    expect(waiting.locator(".caution:has(+ .actions)")).to_contain_text("This cannot be undone.")
    assert serious_issues(page, ".card.ask") == []


def test_no_tool_key_or_json_shows_until_the_exact_call_is_opened(service, page):
    reminder = {"action": "add", "fields": {"text": "Tea", "when": "every day at 9am"}}
    steps = [
        ["call", "settings_set", {"changes": {"answer_length": "long", "show_face": False}}],
        ["call", "settings_set", {"changes": {"agent_cap_usd": None}}],
        ["call", "api_call", {"method": "GET", "path": "/nowhere", "query": {"a": 1}}],
        ["call", "thread_search", {"query": "tea"}],
        ["call", "reminder_set", reminder],
    ]
    play(page, service, *steps)
    waiting = card(page, "Confirm this change")
    expect(waiting.locator(".added")).to_have_text(['+Text: "Tea"'])
    settled(card(page, "Done").locator(".receipt-head")).click()
    expect(card(page, "Done")).to_contain_text("-Show the face: yes")

    shown = [it.inner_text() for it in page.locator(".chip:visible, .card:visible").all()]
    assert re.findall(r"\w+_\w+|[`{}]|class \d|null|false", " ".join(shown)) == []
    waiting.get_by_text("The exact call").click()
    expect(waiting.get_by_text("reminder_set {")).to_be_visible()


def test_the_receipt_of_a_deleted_artifact_offers_neither_undo_nor_show_me(service, page):
    play(page, service, ["call", "artifact_publish", {"name": "report.md", "text": "Fine"}])
    receipt = page.locator(".receipt", has_text="report.md")
    settled(receipt.locator(".receipt-head")).click()
    expect(receipt.locator(".button:visible")).to_have_text(["Undo", "Show me · report.md"])

    [artifact] = service.call("GET", "/artifacts")["artifacts"]
    service.call("DELETE", f"/artifacts/{artifact['id']}")

    expect(receipt.locator(".button:visible")).to_have_count(0)
    reload(page)
    expect(button(receipt, "Undo")).to_have_count(0)


@pytest.mark.parametrize("screen", ["thread", "activity"])
def test_an_undo_that_asks_leads_to_its_card_and_is_not_undone_before(app, service, page, screen):
    title = f"Board in {screen}"
    play(page, service, post("/boards", title=title), *[post("/orders", n=n) for n in range(4)])
    for decision in ["Confirm", *["Deny"] * 4]:
        press(page, decision)
    go(page, screen)
    [*_, made] = (it for it in service.call("GET", "/actions")["actions"] if title in it["diff"])
    first = page.locator(f"[data-action={made['id']}]:visible")

    press(first, "Undo")

    asking = card(page, "Confirm this change")
    expect(asking).to_be_focused()
    expect(button(asking, "Confirm")).to_be_in_viewport()
    expect(asking.locator(".removed", has_text=title)).to_be_visible()
    expect(first).to_have_accessible_name("Done")
    expect(first.locator(".button")).to_have_text(["Go to its card"])
    assert title in str(app.things)

    press(asking, "Confirm")

    expect(first).to_have_accessible_name("Undone")
    assert title not in str(app.things)


def test_an_agents_request_is_only_allowed_until_its_result_is_known(service, page, folder):
    (folder / "a.py").write_text("a\n")
    change = {"type": "diff", "path": str(folder / "a.py"), "oldText": "a\n", "newText": "b\n"}
    given = {"path": "a.py", "as_root": True}
    edit = ["ask", {"title": "Edit a.py", "kind": "edit", "content": [change], "rawInput": given}]
    start_agent(service, "fixer", edit, ["wait"])
    expect(page.locator(".fields")).to_contain_text("As rootyes")
    expect(page.locator(".card.ask pre")).to_be_hidden()

    press(page, "Allow")

    card(page, "Agent").get_by_text("1 receipt").click()
    allowed = card(page, "Allowed")
    expect(allowed).to_contain_class("plain")
    expect(allowed.locator(".diff")).to_be_hidden()
    settled(allowed.locator(".receipt-head")).click()
    expect(allowed.locator(".diff")).to_contain_class("unapplied")


def test_a_doubtful_secret_can_be_sent_as_typed_and_is_kept_only_in_memory(service, page):
    text, overrule = "password: Tulip4Garden", button(page, "Not a secret: send as typed")
    say(page, text)
    expect(overrule).to_be_visible()
    expect(last_reply(page)).to_contain_text("OK")
    assert "Tulip" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert text not in texts(service, "owner")

    overrule.click()

    expect(page.get_by_role("article", name="You").last).to_contain_text(f"{text}Edited")
    expect(overrule).to_have_count(0)
    say(page, "password: Maple7Harbour")
    expect(overrule).to_be_visible()
    reload(page)
    expect(overrule).to_have_count(0)


def test_an_agent_has_its_own_line_and_cap_in_spend(service, page):
    start_agent(service, "spender", ["cost", 0.25], ["say", "Spent"])
    go(page, "spend")

    expect(page.locator(".row", has_text="spender")).to_contain_text("(coder) · 1 run$0.25")
    page.get_by_label("Each run of an agent").fill("0,50")
    page.keyboard.press("Enter")

    service.until(lambda: setting(service, "agent_cap_usd") == 0.5)
    go(page, "settings")
    expect(page.get_by_label("Each run of an agent")).to_have_value("0.5")


def test_an_agents_request_that_fails_is_shown_once(service, page):
    start_agent(service, "breaker", ["run", "`true`; exit 3"], ["say", "It broke"])
    expect(card(page, "An agent asks for permission").locator("code")).to_have_text(
        "`true`; exit 3"
    )

    press(page, "Allow")

    expect(card(page, "Agent")).to_contain_text("Finished, with 1 step failed")
    card(page, "Agent").get_by_text("1 receipt · 1 failed").click()
    expect(card(page, "Failed")).to_contain_text("exit 3")
    expect(page.locator(".marker", has_text="exit 3")).to_be_hidden()
    assert sum("exit 3" in it["text"] for it in service.thread()["messages"] if it["action"]) == 2
