"""One press is one act: what moves, appears or changes takes no press, and what is still does."""

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    PHONE,
    REPEAT_MS,
    button,
    card,
    centre,
    click_twice,
    composer,
    facts,
    go,
    plant,
    play,
    press,
    reload,
    remember,
    say,
    setting,
    settled,
    start_agent,
)
from tests.support import agent

pytestmark = pytest.mark.real

FREEZE = """() => {
    const now = performance.now();
    Object.defineProperty(Event.prototype, "timeStamp", { get: () => now, configurable: true });
    performance.now = () => now;
}"""
"""Stops the page's clock, so that whatever happens next has only just happened."""


@pytest.fixture(scope="module")
def service(service_with_agents):
    return service_with_agents


def pending(service):
    return [action["id"] for action in service.call("GET", "/actions", state="pending")["actions"]]


@pytest.fixture
def two_requests(service):
    """The ids of two agents' cards, the upper one first."""
    for count in (1, 2):
        start_agent(service, f"agent{len(service.call('GET', '/agents')['agents'])}", ["run", "ls"])
        service.until(lambda count=count: len(pending(service)) == count)
    yield pending(service)
    for left in pending(service):
        service.call("POST", f"/actions/{left}/deny")


@pytest.mark.parametrize(("gap", "touch"), [(0, False), (200, False), (500, False), (200, True)])
def test_a_double_press_on_the_lower_of_two_cards_allows_only_that_one(
    service, visit, two_requests, gap, touch
):
    page = visit(**PHONE) if touch else visit()
    expect(button(page, "Allow")).to_have_count(2)

    click_twice(page, centre(button(page, "Allow").last), gap, touch=touch)

    expect(button(page, "Allow")).to_have_count(1)
    settled(button(page, "Allow"))
    assert pending(service) == two_requests[:1]


def test_a_card_that_slides_under_the_pointer_refuses_the_press_and_says_why(
    service, visit, two_requests
):
    page, (upper, lower) = visit(), two_requests
    expect(button(page, "Allow")).to_have_count(2)
    aim = centre(button(page, "Allow").last)
    page.evaluate(FREEZE)

    service.call("POST", f"/actions/{lower}/deny")
    expect(button(page, "Allow")).to_have_count(1)
    expect(button(page, "Allow")).to_be_disabled()
    page.mouse.click(**aim)

    expect(button(page, "Allow")).to_have_attribute("data-refused", "")
    expect(page.get_by_role("alert").filter(has_text="only just changed")).to_be_visible()
    assert pending(service) == [upper]


@pytest.mark.parametrize("key", ["Enter", "Space"])
def test_a_new_card_takes_no_key(service, visit, key):
    page = visit()
    page.evaluate(FREEZE)
    play(page, service, remember("Unread"))

    button(page, "Confirm").press(key)

    expect(button(page, "Confirm")).to_have_attribute("data-refused", "")
    assert len(pending(service)) == 1


def test_stop_takes_no_press_when_it_has_just_come_to_mean_the_next_turn(service, visit):
    page = visit()
    first = play(page, service, ["wait"])
    say(page, agent.script(["wait"], ["say", "Second"]))
    expect(page.locator(".queued")).to_have_count(1)
    aim = centre(button(page, "Stop"))
    page.evaluate(FREEZE)

    service.call("POST", "/stop", {"turn": first})
    expect(page.locator(".queued")).to_have_count(0)
    expect(button(page, "Stop")).to_be_disabled()
    page.mouse.click(**aim)

    expect(button(page, "Stop")).to_have_attribute("data-refused", "")
    assert service.thread()["state"] == "working"


def test_a_key_that_is_held_or_struck_twice_acts_once(service, visit):
    page, stops = visit(), []
    page.on("request", lambda request: request.url.endswith("/stop") and stops.append(request))
    service.call("POST", "/memory", {"text": "Kept"})
    go(page, "memory")
    settled(button(page, "Forget")).focus()
    for _ in range(3):
        page.keyboard.down("Enter")
        page.wait_for_timeout(REPEAT_MS)
    page.keyboard.up("Enter")
    assert facts(service) == ["Kept"]

    go(page, "thread")
    play(page, service, ["wait"])
    say(page, agent.script(["wait"], ["say", "Second"]))
    expect(page.locator(".queued")).to_have_count(1)
    page.evaluate(FREEZE)
    page.keyboard.press("Escape")
    expect(page.locator(".queued")).to_have_count(0)
    page.keyboard.press("Escape")
    settled(composer(page))
    assert len(stops) == 1


def test_what_stands_still_takes_a_press_at_once_after_a_scroll_a_redraw_or_another_press(
    service, visit
):
    page = visit()
    go(page, "settings")
    face, thinking = (page.get_by_role("switch", name=it) for it in ("the face", "Show thinking"))
    centre(thinking)
    page.evaluate(FREEZE)

    for switch in (face, thinking):
        switch.scroll_into_view_if_needed()
        switch.click(force=True)

    service.until(lambda: not setting(service, "show_thinking"))
    expect(face).not_to_be_checked()
    expect(page.locator("[data-refused]")).to_have_count(0)


def test_a_list_that_is_drawn_again_keeps_its_controls_ready(service, visit):
    page = visit()
    play(page, service, remember("Older"))
    press(page, "Confirm")
    go(page, "memory")
    edit = button(page.locator(".row", has_text="Older"), "Edit")
    aim = centre(edit)
    page.evaluate(FREEZE)

    service.call("POST", "/memory", {"text": "Newer"})
    expect(page.get_by_text("Newer", exact=True)).to_be_visible()
    page.mouse.click(**aim)

    expect(page.get_by_label("Fact", exact=True)).to_have_value("Older")


def test_a_card_at_the_end_stays_ready_while_the_thread_grows_above_it(service, visit):
    plant(service, *({"role": "owner", "text": f"Number {n}."} for n in range(20)))
    service.call("POST", "/watches", {"kind": "agent.failed", "urgent": True})
    page = visit()
    play(page, service, remember("Steady"))
    reload(page)
    aim = centre(button(page, "Confirm"))
    page.evaluate(FREEZE)

    service.call("POST", "/notify", {"state": "failed", "name": "build"})
    expect(card(page, "Notice · urgent")).to_be_in_viewport(ratio=1)
    page.mouse.click(**aim)

    expect(card(page, "Done")).to_contain_text("Steady")
