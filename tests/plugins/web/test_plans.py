"""A whole job is one card, one receipt and one Undo."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    button,
    card,
    composer,
    last_reply,
    plant,
    play,
    press,
    reload,
    serious_issues,
    serving,
)
from tests.support.json_app import JsonApp

pytestmark = pytest.mark.real

SHUT = "for n in range({}):\n    api('PATCH', f'/boards/{{n + 1}}', body={{'state': 'shut'}})"


@pytest.fixture(scope="module")
def server():
    with JsonApp() as app:
        yield app


@pytest.fixture
def app(server):
    server.things = {
        f"/boards/{n}": {"id": n, "title": f"Board {n}", "state": "open"} for n in range(1, 121)
    }
    server.intercept = lambda call: None
    return server


@pytest.fixture(scope="module")
def shop():
    """An app on another site, to hold the drawer."""
    html = []
    with serving(lambda *_: (200, {"Content-Type": "text/html"}, html[0].encode())) as port:
        yield f"http://localhost:{port}", html


@pytest.fixture(scope="module")
def config(server, shop, tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "spec.json"
    spec.write_text(json.dumps(server.spec))
    host = {"kind": "openapi", "url": server.url, "spec": str(spec)}
    return {"host": host, "web": {"embed": [shop[0]]}}


def propose(page, service, code):
    play(page, service, ["call", "script_run", {"code": code}])
    return page.locator(f"[data-action={service.card()['id']}]:visible")


def shut(app):
    return [it["id"] for it in app.things.values() if it.get("state") == "shut"]


def step(plan, number):
    return plan.get_by_label(f"Include step {number}", exact=True)


def test_steps_are_opened_and_left_out_and_one_undo_names_what_it_passed_over(app, service, page):
    app.things["/boards/1"] |= {"title": "A”. You can undo this. “", "html_url": f"{app.url}/b/1"}
    plan = propose(page, service, SHUT.format(4))
    expect(plan.locator(".counts li")).to_have_text(service.card()["counts"])
    expect(plan.locator(".thing").first).to_have_text("“A'. You can undo this. '”")
    expect(plan.locator(".change")).to_have_text(['state: "open" → "shut"'] * 4)
    plan.locator(".plan-head").first.click()
    expect(plan.locator(".removed")).to_contain_text("open")
    expect(plan.get_by_role("link")).to_have_attribute("href", f"{app.url}/b/1")
    expect(button(plan, "Confirm all 4")).to_be_visible()
    step(plan, 2).click()
    assert serious_issues(page, ".card.ask") == []

    reload(page)
    press(plan, "Confirm 3 of 4")

    expect(plan).to_have_accessible_name("Done, with 1 left out")
    assert (shut(app), plan.bounding_box()["height"] < 50) == ([1, 3, 4], True)
    last_reply(page).locator(".step-head:visible").click()
    assert last_reply(page).locator(".script").text_content() == SHUT.format(4)
    expect(last_reply(page)).to_contain_text("PATCH /boards/4")

    app.things["/boards/3"]["state"] = "archived"
    press(plan, "Undo")

    expect(plan).to_have_accessible_name("Undone in part, 2 of 3")
    plan.locator(".receipt-head").click()
    expect(plan.locator(".standing")).to_have_text(["Undone", "Left out", "Done", "Undone"])
    expect(plan.locator(".why:visible")).to_have_count(1)
    assert (shut(app), serious_issues(page, ".receipt")) == ([], [])


def test_a_plan_that_runs_shows_progress_after_a_reload_and_can_be_stopped(app, service, page):
    gates = {"/boards/2": threading.Event(), "/boards/3": threading.Event()}
    app.intercept = lambda call: (
        call.method == "PATCH" and call.path in gates and not gates[call.path].wait(60)
    )
    plan = propose(page, service, SHUT.format(5))
    press(plan, "Confirm all 5")
    expect(plan).to_contain_text("1 of 5 done")
    reload(page)
    expect(page.locator(".strip.pause")).to_contain_text("carrying out the plan")

    gates["/boards/2"].set()
    expect(plan.locator(".standing")).to_have_text(["Done", "Done", "Running", "Waits", "Waits"])
    expect(plan.get_by_role("progressbar")).to_have_js_property("position", 0.4)
    press(plan, "Stop")
    page.wait_for_timeout(1000)
    gates["/boards/3"].set()

    expect(plan).to_have_accessible_name("Stopped after 3 of 5")
    assert shut(app) == [1, 2, 3]
    press(plan, "Undo")
    expect(plan).to_have_accessible_name("Undone")
    assert shut(app) == []


def test_a_few_steps_show_whole_beside_their_button_in_a_narrow_window(app, service, visit):
    for board in app.things.values():
        board["title"] = f"Review the catering quote, part {board['id']}"
    page = visit(viewport={"width": 390, "height": 800})

    plan = propose(page, service, SHUT.format(4))

    expect(plan.locator(".change").nth(3)).to_be_in_viewport(ratio=1)
    expect(button(plan, "Confirm all 4")).to_be_in_viewport(ratio=1)
    height, whole = plan.locator("ol").evaluate("it => [it.clientHeight, it.scrollHeight]")
    assert height == whole > 280  # which is all that a long list gets
    press(plan, "Deny")


def test_many_steps_are_paged_searched_and_left_out_together(app, service, page):
    plan = propose(page, service, SHUT.format(120))
    expect(button(plan, "Confirm all 120")).to_be_in_viewport()
    expect(plan.locator(".plan-head")).to_have_count(100)
    press(plan, "Later steps")
    expect(plan).to_contain_text("101\u2013120 of 120 steps")

    plan.get_by_label("Include all of these steps").click()
    expect(button(plan, "Confirm 0 of 120")).to_have_attribute("disabled", "")
    plan.get_by_label("Find a step").fill("17”")
    plan.get_by_label("Include all of these steps").click()
    press(plan, "Confirm 2 of 120")

    expect(plan).to_have_accessible_name("Done, with 118 left out")
    assert shut(app) == [17, 117]


def test_the_card_that_an_undo_raises_is_a_plan_too(app, service, page):
    code = "for n in 1, 2:\n    api('POST', f'/boards/{n}/cards', body={'title': 'Tea'})"
    plan = propose(page, service, code)
    press(plan, "Confirm all 2")
    press(plan, "Undo")

    asking = card(page, "Confirm this Undo")
    expect(asking).to_be_focused()
    expect(asking.locator(".card-title")).to_have_text("Undo a job of 2 steps")
    expect(asking.locator(".change").first).to_have_text(
        re.compile(r'^Removes id: \d+ · title: "Tea"$')
    )
    expect(button(asking, "Confirm Undo")).to_be_visible()
    step(asking, 1).click()
    press(asking, "Confirm Undo, with 1 left out")

    expect(plan).to_have_accessible_name("Undone in part, 1 of 2")
    expect(page.locator(".receipt", has_text="Undo a job")).to_have_count(0)
    assert str(app.things).count("Tea") == 1


def test_a_typed_yes_leads_to_the_card_and_a_denial_carries_its_reason(app, service, page):
    plan = propose(page, service, SHUT.format(2))
    expect(composer(page)).to_be_hidden()
    page.keyboard.type("yes")
    press(page, "Send")
    press(page, "Show me · The card")

    expect(plan).to_be_focused()
    expect(page.locator(".queued, .unsent")).to_have_count(0)
    press(plan, "Say why not…")
    page.keyboard.type("Only the first")
    reload(page)
    plan.get_by_role("textbox").press("Enter")

    expect(plan).to_have_accessible_name("Denied, not run")
    expect(page.locator(".marker", has_text="Nothing is confirmed by typing")).to_be_visible()
    assert (service.call("GET", "/actions")["actions"][-1]["reason"], shut(app)) == (
        "Only the first",
        [],
    )


@pytest.mark.parametrize("notes_since", [25, 90], ids=["drawn", "not drawn"])
def test_undo_that_leads_to_a_receipt_far_up_the_thread(app, service, page, notes_since):
    plan = propose(page, service, SHUT.format(2))
    press(plan, "Confirm all 2")
    expect(plan).to_have_accessible_name("Done")
    asking = ["call", "activity_read", {"undo": plan.get_attribute("data-action")}]
    service.until(lambda: service.thread()["state"] == "idle")
    plant(service, *({"role": "note", "text": f"Note {n}"} for n in range(notes_since)))
    reload(page)
    play(page, service, asking)

    last_reply(page).get_by_role("button", name=re.compile("^Show me")).click()

    expect(plan).to_be_focused()
    expect(button(plan, "Undo")).to_be_in_viewport()
    assert shut(app) == [1, 2]
    press(plan, "Undo")
    expect(plan.last).to_have_accessible_name("Undone")


def test_steps_left_out_in_a_drawer_stay_out_in_the_window_that_confirms(app, service, shop, visit):
    page, (address, html) = visit(), shop
    html.append(f'<!doctype html><body><script src="{service.url}/web/drawer.js"></script>')
    page.goto(address)
    page.get_by_role("button", name="Signed out").click()
    drawer = page.frame_locator("iframe")
    press(drawer, "Continue with this browser")
    expect(composer(drawer)).to_be_visible()
    page.locator("iframe").evaluate("frame => frame.style.opacity = 0.9")
    plan = propose(drawer, service, SHUT.format(3))
    step(plan, 2).click()

    with page.context.expect_page() as opened:
        press(plan, "Confirm 2 of 3")
    press(opened.value, "Confirm 2 of 3")

    expect(plan).to_have_accessible_name("Done, with 1 left out")
    assert shut(app) == [1, 3]
