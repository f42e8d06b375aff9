"""The Watches screen, and how a notice or a card is seen from another screen."""

import re
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    PHONE,
    act,
    button,
    card,
    go,
    last_reply,
    plant,
    press,
    reload,
    remember,
    serious_issues,
)
from tests.support.notes_app import CLASSES, NotesApp
from tests.support.records import AT

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def no_watches(service):
    yield
    for watch in watches(service):
        service.call("DELETE", f"/watches/{watch['id']}")
    service.call("PATCH", "/settings", {"timezone": None, "quiet_hours": None, "paused": False})


def watches(service):
    return service.call("GET", "/watches")["watches"]


def ring(service, text):
    due = {"kind": "reminder", "text": text, "at": datetime.now(UTC).isoformat()}
    service.call("POST", "/watches", due)


def test_a_notice_shows_on_another_screen_until_the_thread_is_seen(service, page):
    go(page, "memory")
    ring(service, "Tea")
    expect(page.locator(".toast")).to_contain_text("Reminder: Tea")
    expect(page.locator(".pinned")).to_have_text("Cognix1 notice1")

    page.reload()
    expect(page).to_have_title("(1) Cognix")
    ring(service, "Cake")
    expect(page).to_have_title("(2) Cognix")

    press(page.locator(".toast"), "Show")
    expect(card(page, "Reminder")).to_be_in_viewport()
    expect(page).to_have_title("Cognix")
    expect(page.locator(".toast, .badge:visible")).to_have_count(0)


def test_a_card_shows_on_another_screen_of_a_phone_until_it_is_decided(service, visit):
    page = visit(**PHONE)
    go(page, "settings")
    act(service, remember("Likes tea"))

    expect(page.locator(".toast")).to_contain_text("A card waits for you")
    expect(page.locator(".tabs .badge")).to_have_text("1")
    expect(page).to_have_title("● Cognix needs you")

    service.call("POST", f"/actions/{service.card()['id']}/deny")
    expect(page.locator(".toast, .badge:visible")).to_have_count(0)


def test_a_time_is_read_back_in_the_owners_zone_as_it_is_typed_or_picked(service, page):
    service.call("PATCH", "/settings", {"timezone": "Asia/Tokyo", "quiet_hours": "22:00-07:00"})
    go(page, "watches")
    when, understood = page.get_by_label("When", exact=True), page.locator(".understood")
    page.get_by_role("textbox", name="Text").fill("Stretch")

    when.fill("tomorrow at 6:30")
    understood.get_by_role("button").first.click()
    expect(understood).to_contain_text(re.compile(r"06:30 \(Asia/Tokyo\).*quiet hours"))
    expect(page.locator(".watch-form label:visible")).to_have_text(
        ["Kind", "Text", "When", "Or pick a day and time", "Urgent", "Tell me on Web"]
    )
    assert serious_issues(page, "main") == []
    page.get_by_role("switch", name="Urgent").check()
    expect(understood).not_to_contain_text("quiet hours")

    page.get_by_label("Or pick a day and time").fill("2099-03-04T10:15")
    expect(when).to_have_value("")
    expect(understood).to_contain_text("4 Mar 2099 at 10:15 (Asia/Tokyo)")
    press(page, "Add watch")
    [added] = service.until(lambda: watches(service))
    assert datetime.fromisoformat(added["next_at"]) == datetime(2099, 3, 4, 1, 15, tzinfo=UTC)


def test_a_repeat_is_given_an_end_and_then_another(service, page):
    service.call("PATCH", "/settings", {"timezone": "America/Sao_Paulo"})
    go(page, "watches")
    page.get_by_role("textbox", name="Text").fill("Pills")
    page.get_by_label("When", exact=True).fill("every day at 9am")
    page.get_by_label("Or how many times").fill("3")
    press(page, "Add watch")
    assert service.until(lambda: watches(service))[0]["times"] == 3

    press(page.locator(".watch"), "Edit")
    form = page.get_by_role("dialog")
    form.get_by_label("Last day").fill("2099-03-04")
    press(form, "Save")
    expect(page.locator(".watch")).to_contain_text("4 Mar 2099")
    assert watches(service)[0].get("times") is None

    press(page.locator(".watch"), "Edit")
    expect(form.get_by_label("Last day")).to_have_value("2099-03-04")
    form.get_by_label("When", exact=True).fill("in 2 hours")
    expect(form.locator(".agreed")).to_have_text(re.compile("^On "))
    press(form, "Save")
    service.until(lambda: "at" in watches(service)[0])


def test_a_held_reminder_is_listed_and_can_be_snoozed_once_it_comes(service, page):
    service.call("PATCH", "/settings", {"paused": True})
    go(page, "watches")
    ring(service, "Call Ada")
    expect(page.locator(".watch", has_text="Call Ada")).to_contain_text("Held until you resume")

    service.call("PATCH", "/settings", {"paused": False})
    press(page.locator(".toast"), "Show")
    press(card(page, "Reminder"), "Snooze")
    press(page, "For an hour")

    expect(page.locator(".toast")).to_contain_text("You will be reminded again")
    [again] = watches(service)
    wait = datetime.fromisoformat(again["next_at"]) - datetime.now(UTC)
    assert (again["text"], round(wait / timedelta(hours=1))) == ("Call Ada", 1)


def test_a_trigger_is_added_run_by_hand_and_its_reply_read(service, page):
    source = service.call("POST", "/watches", {"kind": "agent.failed"})
    go(page, "watches")
    page.get_by_label("Kind").select_option(label="Automation")
    page.get_by_role("combobox", name="Runs").select_option(source["id"])
    page.get_by_role("textbox", name="Text").fill("Say why")
    expect(page.get_by_role("textbox", name="When")).to_be_hidden()
    page.get_by_role("textbox", name="Most runs in an hour").fill("2")
    press(page, "Add watch")
    row = page.locator(".watch", has_text="Say why")
    expect(row).to_contain_text("At each notice of “Any agent fails”, up to 2 an hour")

    press(row, "Run now")
    row.get_by_text("Last runs").click()
    press(row, "Read")

    expect(page.get_by_role("dialog")).to_contain_text("OK")


def test_a_hook_address_is_shown_once_and_can_be_removed(service, page):
    service.call("POST", "/watches", {"kind": "spend"})
    go(page, "watches")
    press(page.locator(".watch"), "Edit")
    press(page, "Create")
    address = page.get_by_label("Link", exact=True).input_value()
    assert httpx2.post(address, trust_env=False).is_success
    expect(page.locator(".watch")).to_contain_text("when its hook is called")

    press(page, "Remove")

    expect(button(page, "Create")).to_be_visible()
    assert httpx2.post(address, trust_env=False).status_code == 404


def test_a_ready_made_watch_is_added_by_its_name_and_shows_what_it_would_say(service, page):
    ready = '[watches.new_note]\ntitle = "A new note"\nname = "New {ask.word}"\npath = "/notes"\n'
    with NotesApp() as app:
        with (service.home / "config.toml").open("a") as config:
            config.write("\n" + app.configure(service.home, CLASSES + ready))
        service.until(lambda: "new_note" in str(service.call("GET", "/watches/kinds")))
        go(page, "watches")
        page.get_by_label("Kind").select_option(label="A new note")
        press(page, "Add watch")
        expect(page.locator(".toast")).to_contain_text("Fill in Word.")

        page.get_by_label("Word").fill("1.10")
        page.get_by_label("Word").press("Enter")

        expect(page.locator(".toast")).to_contain_text("it would have said: New 1.10: “")
        expect(page.locator(".watch")).to_contain_text("New 1.10")


def test_a_summary_has_no_switch_that_would_be_refused(service, page):
    go(page, "watches")
    page.get_by_label("Kind").select_option(label="Daily summary")
    expect(page.locator(".understood")).to_contain_text("18:00")
    expect(page.locator(".watch-form").get_by_role("switch")).to_have_count(0)

    press(page, "Add watch")

    expect(button(page.locator(".watch"), "Run now")).to_be_visible()


def test_a_source_and_an_item_are_links_only_to_the_web(service, page):
    url = "https://docs.example/a#b"
    sources = [{"path": "a.md", "heading": it, "url": it} for it in (url, "javascript:alert(1)")]
    link = {"name": "item", "title": "Shop", "url": url}
    line = {"subject": "1", "text": "New issue: “Payments are down”", "at": AT, "link": link}
    plant(
        service,
        {"role": "owner", "text": "How?"},
        {"role": "assistant", "text": "So.", "outcome": "completed", "sources": sources},
        {"role": "notice", "text": "", "notice": {"kind": "items", "lines": [line]}},
    )

    reload(page)

    expect(last_reply(page).get_by_role("link")).to_have_attribute("href", url)
    item = card(page, "Notice").get_by_role("link", name="Payments are down", exact=True)
    expect(item).to_have_attribute("href", url)
