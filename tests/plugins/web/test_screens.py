import json
import re

import pytest
import segno
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    PHONE,
    REPEAT_MS,
    act,
    card,
    composer,
    facts,
    go,
    last_reply,
    loaded,
    login_link,
    plant,
    press,
    reload,
    remember,
    say,
    serious_issues,
    serving,
    setting,
    settled,
    texts,
    wait_until,
)
from tests.plugins.web.phone import Phone

pytestmark = pytest.mark.real

SCREENS = ["activity", "watches", "agents", "artifacts", "gaps", "settings", "brains", "persona"]
SCREENS += ["apps", "files", "memory", "spend", "tokens", "status", "profile"]


@pytest.fixture(scope="module")
def config():
    return {"public_url": "https://cognix.invalid"}


def test_an_empty_thread_suggests_a_question(page):
    press(page, "What can you do here?")

    expect(last_reply(page)).to_contain_text("OK")
    expect(page.locator(".welcome")).to_be_hidden()


def test_a_link_signs_in_once_and_revoking_signs_out(service, page, new_page):
    link, first, second = login_link(service), page, new_page(service_workers="block")
    first.goto("about:blank")
    policy = first.goto(link).headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy
    expect(composer(loaded(first))).to_be_visible()
    assert (first.url, first.context.cookies()) == (f"{service.url}/web/", [])

    second.goto(link)
    expect(second.get_by_role("alert")).to_contain_text("has been used")
    assert serious_issues(second) == []
    second.goto("about:blank")
    second.goto(f"{service.url}/web/#drawer")
    expect(second.get_by_text("put that address in the app's tag")).to_be_visible()
    second.get_by_label("Sign-in link").fill(f" {login_link(service)} ")
    second.keyboard.press("Enter")
    expect(composer(second)).to_be_visible()

    browsers = [it for it in service.call("GET", "/tokens")["tokens"] if it["scope"] == "browser"]
    service.call("DELETE", f"/tokens/{browsers[-1]['id']}")
    expect(second.get_by_role("alert")).to_have_text("This browser was signed out.")
    expect(composer(first)).to_be_visible()


def test_axe_finds_no_serious_issue_and_nothing_overflows_in_light_or_on_a_dark_phone(
    service, visit
):
    text = f"# Hi\n\n[a](https://a.invalid) {'w' * 99}\n\n```\n{'x' * 200}\n```\n\n|a|\n|-|\n|1|"
    calls = [["call", "settings_set", {"changes": {"turn_cap": cap}}] for cap in (None, 900, None)]
    service.call("PATCH", "/settings", {"turn_cap": None})
    act(service, ["think", "Hm"], *calls, ["say", text], ["error", "It broke"])
    act(service, remember("Tea"))
    plant(service, {"role": "note", "kind": "limit", "text": "The limit was reached."})
    page = visit()
    expect(page.get_by_role("button", name="Confirm", exact=True)).to_be_enabled()
    expect(card(page, "Usage limit").get_by_role("button", name="Continue")).to_have_count(0)
    overflow = (
        "[...document.querySelectorAll('.scroller')].some(s => s.scrollWidth > s.clientWidth)"
    )

    def check(*screens):
        for screen in ["thread", *screens]:
            go(page, screen)
            expect(page.locator("h1:visible")).to_have_count(1)
            issues = serious_issues(page, "html" if screen == "thread" else "main")
            assert (screen, issues, page.evaluate(overflow)) == (screen, [], False)
            expect(page.get_by_text("Try again")).to_have_count(0)
        page.keyboard.press("Control+k")
        assert serious_issues(page, ".palette") == []
        page.keyboard.press("Escape")

    check(*SCREENS)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE["viewport"])
    check("settings", "tokens", "profile")


def test_settings_save_at_once_follow_other_surfaces_and_explain_a_bad_value(service, page):
    go(page, "settings")
    settled(page.get_by_role("switch", name="Artifacts")).press("Space")
    service.until(lambda: not setting(service, "families")["artifacts"])

    service.call("PATCH", "/settings", {"families": {"artifacts": True}})
    expect(page.get_by_role("switch", name="Artifacts")).to_be_checked()

    page.get_by_label("Quiet hours").fill("whenever")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("Quiet hours")
    expect(page.locator(".toast")).not_to_contain_text("`")
    assert setting(service, "quiet_hours") is None
    page.get_by_label("Length").select_option("short")
    expect(page.locator(".row", has_text="Length")).to_contain_text("Saved")


def test_status_names_the_brain_and_what_keeps_it_from_answering(service, page):
    go(page, "status")
    brain = page.locator(".section", has=page.get_by_role("heading", name="Brain"))
    service.reply(act(service, ["error", "It broke"]))
    expect(brain).to_contain_text("fakeFailing")
    service.ask("Hello")
    expect(brain).to_contain_text("Ready")

    service.call("PATCH", "/settings", {"enabled": False})
    expect(brain).to_contain_text("Cannot run")
    expect(page.locator(".row", has_text="switched off")).to_be_visible()
    service.call("PATCH", "/settings", {"enabled": True})


def test_undo_is_typed_and_activity_keeps_what_is_shown_and_filters(service, page):
    change = [["call", "artifact_publish", {"name": f"n{n}.md", "text": "x"}] for n in range(33)]
    for start in range(0, 33, 3):
        service.reply(act(service, *change[start : start + 3]))
    say(page, "/undo")
    service.until(
        lambda: service.call("GET", "/actions", limit=1)["actions"][0]["state"] == "undone"
    )
    assert "/undo" not in texts(service, "owner")

    go(page, "activity")
    press(page, "Show older")
    oldest = page.locator(".screen .receipt", has_text="n0.md")
    press(oldest, "Undo")
    expect(oldest).to_have_accessible_name("Undone")

    page.get_by_label("Show", exact=True).select_option("Undone")
    expect(page.locator(".screen .receipt")).to_have_count(2)


def test_a_citation_without_its_folder_opens_the_source(service, page):
    read = ["call", "docs_read", {"path": "cognix/gate.md"}]
    service.reply(act(service, read, ["say", "See [gate.md#Undo a change]."]))
    expect(last_reply(page).locator(".sources")).to_be_visible()

    page.locator(".citation").last.click()

    expect(page.locator(".side .cited").first).to_contain_text("undoes the last change")


def test_the_palette_says_that_a_hand_off_failed(service, page):
    failed = {"error": {"at": "now", "reason": "No summary came."}, "chore": None}
    page.route("**/context/hand-off", lambda route: route.fulfill(status=202, json={}))
    page.route("**/context", lambda route: route.fulfill(json=failed))
    page.keyboard.press("Control+k")
    page.keyboard.type("hand off to")
    page.keyboard.press("Enter")

    expect(page.locator(".toast")).to_have_text("No summary came.")


def test_the_palette_leads_to_memory_where_a_fact_is_added_edited_and_forgotten(service, page):
    page.keyboard.press("Control+k")
    page.keyboard.type("memo")
    page.keyboard.press("Enter")
    press(page, "Add")
    expect(page.locator(".toast")).to_contain_text("The fact is empty.")
    page.get_by_label("New fact").fill("Likes <b>tea</b>")
    page.keyboard.press("Enter")
    press(page.locator(".row", has_text="Likes <b>tea</b>"), "Edit")
    page.get_by_label("Fact", exact=True).fill("Likes coffee")
    page.keyboard.press("Enter")
    forget = page.locator(".row", has_text="Likes coffee").get_by_role("button", name="Forget")

    settled(forget).press("Enter")
    assert facts(service) == ["Likes coffee"]
    page.wait_for_timeout(REPEAT_MS)
    page.keyboard.press("Enter")

    expect(page.locator(".empty").get_by_role("button", name="Ask about this")).to_be_visible()
    assert facts(service) == []


def test_a_reminder_is_added_for_some_channels_and_paused(service, page):
    go(page, "watches")
    page.get_by_label("Kind").select_option("automation")
    expect(page.get_by_role("switch")).to_have_accessible_name("Pause")
    page.get_by_label("Kind").select_option("reminder")
    page.get_by_label("Text", exact=True).fill("Stand up")
    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", name="Watches", level=1)).to_be_focused()
    page.get_by_role("switch", name="Tell me on Web").uncheck()
    page.get_by_label("When", exact=True).fill("tomorrow at 9am")
    page.keyboard.press("Enter")
    row = page.locator(".row", has_text="Stand up")

    press(row, "Pause")

    expect(row).to_contain_text("Paused")
    [watch] = [it for it in service.call("GET", "/watches")["watches"] if it["kind"] == "reminder"]
    assert (watch["text"], watch["paused"]) == ("Stand up", True)
    assert {*service.call("GET", "/watches/kinds")["channels"]} ^ {*watch["channels"]} == {"web"}
    expect(row).to_contain_text("Tells only: the thread")


def test_a_watch_is_edited_and_keeps_what_was_not_touched(service, page):
    fields = {"text": "Water it", "when": "every day at 9am", "timezone": "Asia/Tokyo"}
    before = service.call("POST", "/watches", {"kind": "reminder", "channels": [], **fields})
    go(page, "watches")
    form = page.get_by_role("dialog", name="Edit watch")

    def saved():
        expect(form).to_be_hidden()
        return service.call("GET", "/watches")["watches"][-1]

    press(page.locator(".row", has_text="Water it"), "Edit")
    expect(form.get_by_label("Text", exact=True)).to_have_value("Water it")
    form.get_by_label("Text", exact=True).fill("Water the fern")
    page.keyboard.press("Enter")
    assert saved() == before | {"text": "Water the fern", "title": "Reminder: Water the fern"}

    press(page.locator(".row", has_text="Water the fern"), "Edit")
    form.get_by_label("When", exact=True).fill("whenever")
    press(form, "Save")
    expect(form.get_by_role("alert")).to_contain_text("not understood")
    form.get_by_label("When", exact=True).fill("every day at 18:00")
    form.get_by_label("Time zone").fill("")
    for channel in form.get_by_role("switch", name="Tell me on").all():
        channel.check()
    press(form, "Save")
    after = saved()
    assert (after["cron"], after.get("timezone"), after["channels"]) == ("0 18 * * *", None, None)
    service.call("DELETE", f"/watches/{after['id']}")


def test_the_header_switches_the_brain_and_no_brain_says_what_to_do(service, page):
    service.ask("Hello")
    press(page, "fake")
    press(page, "No brain")
    expect(page.locator("main .mood")).to_have_text("No brain")

    press(page.locator(".dock"), "Choose a brain")
    press(page, "Use fake")

    service.until(lambda: setting(service, "brain") == "fake")


def test_the_face_shows_real_state_moves_briefly_and_can_be_turned_off(service, page):
    face, words = page.locator("main .face"), page.locator("main .mood")
    page.evaluate("""() => {
        const animate = Element.prototype.animate;
        window.moves = [];
        Element.prototype.animate = function (frames, timing) {
          moves.push(timing.duration);
          return animate.call(this, frames, timing);
        };
    }""")
    turn = act(service, ["wait"])
    expect(face).to_have_attribute("data-pose", "thinking")
    expect(words).to_have_text("Thinking")
    assert page.evaluate("moves") == []
    service.call("POST", "/stop", {"turn": turn})

    page.emulate_media(reduced_motion="no-preference")
    act(service, remember("Posing"))
    expect(face).to_have_attribute("data-pose", "needs-you")
    assert 0 < max(page.evaluate("moves")) <= 600

    service.call("PATCH", "/settings", {"show_face": False})
    expect(face).to_be_hidden()
    expect(words).to_have_text("Needs you")
    service.call("PATCH", "/settings", {"show_face": True})
    page.emulate_media(reduced_motion="reduce")


def test_a_phone_signs_in_by_a_qr_code_of_the_public_address(service, page, new_page):
    go(page, "tokens")
    press(page, "Show QR code")
    link = page.get_by_label("Link", exact=True).input_value()
    drawn = page.get_by_role("img", name="QR code").locator("path").get_attribute("d")
    matrix = segno.make_qr(link, error="m").matrix
    dark = [(str(x), str(y)) for y, row in enumerate(matrix) for x, on in enumerate(row) if on]
    assert re.findall(r"M(\d+) (\d+)", drawn) == dark
    assert link.startswith("https://cognix.invalid/web/#login=")

    phone = new_page(**PHONE)
    phone.goto(link.replace("https://cognix.invalid", service.url))

    tabs = phone.get_by_role("navigation", name="Tabs").get_by_role("button")
    expect(tabs).to_have_count(5)
    expect(tabs.nth(2)).to_have_attribute("aria-current", "page")
    errors = phone.context.new_cdp_session(phone).send("Page.getInstallabilityErrors")
    assert {it["errorId"] for it in errors["installabilityErrors"]} <= {"in-incognito"}

    phone.add_init_script("navigator.serviceWorker.register = () => Promise.reject(Error('No.'))")
    go(phone, "tokens")
    phone.reload()
    expect(phone.get_by_text("This browser would not set them up: No.")).to_be_visible()
    expect(phone.locator(".row", has_text="Last used").last).to_contain_text("This browser")


def test_a_browser_subscribes_and_its_worker_shows_what_is_pushed(service, visit):
    """The test stands in for the push service, which a browser with no network does not have."""
    page, phone = visit(permissions=["notifications"]), Phone()
    with serving(phone.answer) as port:
        phone.origin, phone.token = f"http://127.0.0.1:{port}", None
        page.evaluate(
            """({ endpoint, p256dh, auth }) => {
              const subscription = { toJSON: () => ({ endpoint, keys: { p256dh, auth } }) };
              PushManager.prototype.subscribe = async () => subscription;
            }""",
            phone.subscription(),
        )
        go(page, "tokens")
        with page.expect_response("**/push/subscribe"):
            page.get_by_role("switch", name="Notifications").check()
        service.call("POST", "/watches", {"kind": "agent.failed", "urgent": True})
        service.call("POST", "/notify", {"state": "failed", "name": "night-shift"})
        [push] = service.until(lambda: phone.shown)
        service.call("POST", "/web/push/unsubscribe", {"url": phone.subscription()["endpoint"]})

    # Polling `getNotifications` races with the showing, so listen in instead.
    [running] = page.context.service_workers
    running.evaluate("""() => {
        const show = registration.showNotification.bind(registration);
        self.shown = [];
        registration.showNotification = (title, how) =>
          show(title, how).then(() => shown.push(how.body));
    }""")
    devtools, workers = page.context.new_cdp_session(page), []
    devtools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda it: workers.extend(it["registrations"])
    )
    devtools.send("ServiceWorker.enable")
    worker = wait_until(page, service, lambda: workers)[0]["registrationId"]
    devtools.send(
        "ServiceWorker.deliverPushMessage",
        {"origin": service.url, "registrationId": worker, "data": json.dumps(push)},
    )

    [body] = wait_until(page, service, lambda: running.evaluate("shown"))
    assert "night-shift" in body


def test_drift_is_announced_on_change_and_on_load_and_an_error_opens_the_banner(service, page):
    service.call("PATCH", "/settings", {"drift_warning": True})
    for number in "123":
        service.reply(act(service, ["say", f"No marker {number}"]))
    banner = page.get_by_role("region", name="Drift warning")

    for when in ("on change", "on load"):
        expect(page.locator("#announcer")).to_contain_text("losing the thread")
        expect(banner.get_by_role("button")).to_have_text(["Summarize", ""])
        assert serious_issues(page, ".drift") == []
        if when == "on change":
            reload(page)

    refusal = {"error": {"code": "busy", "message": "Not just now."}}
    page.route("**/context/hand-off", lambda route: route.fulfill(status=409, json=refusal))
    for _ in ("fails", "fails again"):
        press(banner, "More ways out")
        banner.get_by_role("button", name="Hand off").evaluate(
            "button => { button.click(); button.closest('.drift-more').hidden = true }"
        )
        expect(banner.get_by_text("Not just now.")).to_be_visible()
        press(banner, "More ways out")

    page.unroute("**/context/hand-off")
    press(banner, "More ways out")
    press(banner, "Hand off")
    expect(card(page, "Hand-off")).to_be_visible()
    expect(banner).to_be_hidden()
    service.call("PATCH", "/settings", {"drift_warning": False})


def test_a_failed_turn_takes_its_sessions_figures_and_drift_warning_with_it(service, page):
    service.call("PATCH", "/settings", {"drift_warning": True})
    for number in "123":
        service.reply(act(service, ["usage", 9000, 10_000], ["say", f"No marker {number}"]))
    banner = page.get_by_role("region", name="Drift warning")
    expect(banner).to_be_visible()
    expect(page.locator(".meter")).to_have_text("90%")

    service.reply(act(service, ["error", "It broke"]))

    expect(banner).to_be_hidden()
    expect(page.locator(".meter")).not_to_have_text("90%")
    page.locator(".meter").click()
    panel = page.get_by_role("dialog", name="Context")
    expect(panel).to_contain_text(re.compile(r"Messages≈ \d\d?Tools"))  # a hand-off, at most
    expect(panel).to_contain_text("the next message starts afresh")
    expect(panel).not_to_contain_text("will not help")
    page.keyboard.press("Escape")
    service.call("PATCH", "/settings", {"drift_warning": False})


def test_the_model_can_be_set_only_while_there_is_a_brain(page):
    go(page, "brains")
    model = page.get_by_role("textbox", name="Model")
    expect(model).to_be_visible()

    press(page, "Use No brain")
    expect(model).to_be_hidden()
    press(page, "Use fake")
    expect(model).to_be_visible()
    go(page, "thread")
