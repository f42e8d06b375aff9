"""What the owner typed or sent is never lost or reordered, and a number is read as meant."""

import pytest
from playwright.sync_api import expect

from cognix_plugins.surfaces.web.assets import script
from tests.plugins.web.harness import (
    act,
    button,
    composer,
    go,
    last_reply,
    loaded,
    play,
    press,
    reload,
    remember,
    say,
    setting,
    texts,
    wait_until,
)

pytestmark = pytest.mark.real


def another_tab(page, service):
    tab = page.context.new_page()
    tab.goto(f"{service.url}/web/")
    return loaded(tab)


def cut_off(page):
    page.route("**/api/copilot/messages", lambda route: route.abort())
    return page


@pytest.fixture
def fresh(visit):
    return visit(service_workers="block")


def test_messages_from_two_closed_tabs_queue_in_order_behind_a_busy_thread(service, fresh):
    one, two = cut_off(fresh), cut_off(another_tab(fresh, service))
    for count, (tab, text) in enumerate([(one, "First"), (two, "Second"), (one, "Third")], 1):
        say(tab, text)
        for each in (one, two):
            expect(each.locator(".unsent")).to_have_count(count)
    act(service, ["wait"])  # first, since a tab may get a message out as it closes
    one.close()
    two.close()

    tabs = [another_tab(fresh, service) for _ in "12"]

    for tab in tabs:
        expect(tab.locator(".queued .grow")).to_have_text(["First", "Second", "Third"])
        expect(tab.locator(".unsent")).to_have_count(0)


def test_a_refusal_brings_back_all_that_waited_in_order_and_keeps_the_typing(service, fresh):
    page = cut_off(fresh)
    for text in ("One", "Two"):
        say(page, text)
    composer(page).fill("Three")
    service.call("PATCH", "/settings", {"enabled": False})

    page.unroute_all()

    expect(composer(page)).to_have_value("One\n\nTwo\n\nThree")
    service.call("PATCH", "/settings", {"enabled": True})
    assert not {"One", "Two"} & set(texts(service, "owner"))


def test_a_refused_edit_is_still_an_edit_when_it_is_sent_again(service, fresh):
    page = fresh
    say(page, "remind me tomorrow at 21:00 to call")
    service.until(lambda: service.call("GET", "/watches")["watches"])
    composer(page).fill("A draft")
    press(page.get_by_role("article", name="You").last, "Edit message")
    service.call("PATCH", "/settings", {"enabled": False})
    say(page, "remind me tomorrow at 22:00 to call")
    expect(page.locator(".strip.bad")).to_contain_text("Not sent")
    service.call("PATCH", "/settings", {"enabled": True})
    reload(page)

    composer(page).press("Enter")

    expect(page.get_by_role("article", name="You").last).to_contain_text("Edited")
    expect(last_reply(page)).to_contain_text("22:00")
    expect(composer(page)).to_have_value("A draft")
    assert len(service.call("GET", "/watches")["watches"]) == 1


@pytest.mark.parametrize("begun", ["Half a ", ""])
@pytest.mark.parametrize(
    "pause",
    [remember("Tea"), ["error", "Authentication required", -32000]],
    ids=["card", "sign-in"],
)
def test_typing_goes_on_through_a_pause(service, page, pause, begun):
    composer(page).focus()
    page.keyboard.type(begun)
    play(page, service, pause)
    expect(button(page, "Go to the card")).to_be_visible()

    page.keyboard.type("thought, and more")
    expect(composer(page)).to_have_value(f"{begun}thought, and more")
    page.keyboard.press("Enter")

    expect(page.locator(".queued")).to_contain_text(f"{begun}thought, and more")
    assert service.thread()["state"].startswith("waiting")


def test_each_tab_has_its_own_draft_and_a_later_page_gets_those_of_closed_tabs(service, fresh):
    composer(fresh).fill("From one")
    other = another_tab(fresh, service)
    expect(composer(other)).to_have_value("")
    composer(other).fill("From two")
    reload(fresh)
    expect(composer(fresh)).to_have_value("From one")

    other.close()
    one_lock = "async () => (await navigator.locks.query()).held.length === 1"
    wait_until(fresh, service, lambda: fresh.evaluate(one_lock))

    expect(composer(another_tab(fresh, service))).to_have_value("From two")


def test_what_the_first_release_kept_in_the_tab_is_still_there(service, fresh):
    fresh.evaluate("""() => {
        sessionStorage["cognix.draft"] = '"Old draft"';
        sessionStorage["cognix.unsent"] = '[{"id": "w1", "text": "Old message", "enqueue": false}]';
    }""")

    reload(fresh)

    expect(composer(fresh)).to_have_value("Old draft")
    wait_until(fresh, service, lambda: "Old message" in texts(service, "owner"))


def test_every_form_keeps_its_text_through_a_redraw_another_screen_and_a_reload(service, fresh):
    page = fresh
    service.call("POST", "/memory", {"text": "Likes tea"})
    go(page, "memory")
    press(page.locator(".row", has_text="Likes tea"), "Edit")
    page.get_by_label("Fact", exact=True).press_sequentially("Half ")
    service.call("POST", "/memory", {"text": "Likes cake"})
    expect(page.get_by_text("Likes cake")).to_be_visible()
    expect(page.get_by_label("Fact", exact=True)).to_be_focused()
    fields = [("memory", "Fact"), ("memory", "New fact"), ("persona", "Persona")]
    fields += [("watches", "Text"), ("watches", "When")]
    for screen, label in fields:
        go(page, screen)
        page.get_by_role("textbox", name=label, exact=True).fill(f"Typed in {label}")

    page.reload()

    for screen, label in fields:
        go(page, screen)
        field = page.get_by_role("textbox", name=label, exact=True)
        expect(field).to_have_value(f"Typed in {label}")


def test_the_default_persona_can_be_undone_later_with_what_was_typed(service, fresh):
    page, default = fresh, setting(service, "persona")
    service.call("PATCH", "/settings", {"persona": "Gruff"})
    reload(page)
    go(page, "persona")
    field = page.get_by_role("textbox", name="Persona")
    field.fill("Gruff, and terse")
    press(page, "Restore the default")
    expect(field).to_have_value(default)
    page.reload()

    press(page, "Undo")

    expect(field).to_have_value("Gruff, and terse")
    assert setting(service, "persona") == "Gruff"


def test_a_number_is_read_as_meant_or_refused_with_the_cause(page):
    numbers = {"2,50": 2.5, "0,50": 0.5, "2.50": 2.5, ",5": 0.5, " 12 ": 12, "0": 0, "-3,5": -3.5}
    numbers |= {"0,001": 0.001, "1.000,50": 1000.5, "1,000.50": 1000.5, "1 000": 1000, "": None}
    numbers |= {"1,000,000": 10**6, "1234,567": 1234.567, "1.1250": 1.125, "0.0000001": 1e-7}
    refused = dict.fromkeys(["1,000", "1.000", "-12,345"], "ambiguous")
    refused |= dict.fromkeys(["ten", "1e3", "5k", "0x10", "Infinity", ".", "-"], "not a number")
    refused |= dict.fromkeys(["1,2,3", "1.000.5", "2 50", "1,00.5", "--1"], "not a number")
    refused |= {"9" * 400: "too large"}
    module = script("core/numbers.js").replace("})();\n\n})();", "})();\nreturn modules;\n})()")

    read = page.evaluate(
        f"""(texts) => {{
          const {{ readNumber, writeNumber }} = ({module})["core/numbers.js"];
          return texts.map((text) => {{
            try {{ return readNumber("Cap", writeNumber(readNumber("Cap", text))); }}
            catch (error) {{ return error.message; }}
          }});
        }}""",
        [*numbers, *refused],
    )

    assert dict(zip(numbers, read, strict=False)) == numbers
    messages = zip(refused.items(), read[len(numbers) :], strict=True)
    assert [text for (text, cause), message in messages if cause not in str(message)] == []


def test_a_cap_takes_a_comma_and_is_never_lifted_in_silence(service, page):
    def enter(label, text):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")

    go(page, "spend")
    enter("Dollars", "$2,50")
    service.until(lambda: setting(service, "spend_cap_usd") == 2.5)

    for label, text, cause in [
        ("Dollars", "ten", "not a number"),
        ("Dollars", "1,000", "ambiguous"),
        ("Turns", "2,5", "not a whole number"),
    ]:
        enter(label, text)
        expect(page.locator(".toast")).to_contain_text(cause)
        expect(page.get_by_label(label, exact=True)).to_have_value(text)
    expect(page.get_by_text("Not saved")).to_have_count(2)
    assert (setting(service, "spend_cap_usd"), setting(service, "turn_cap")) == (2.5, None)

    enter("Dollars", "")
    press(page.locator(".toast", has_text="no cap now"), "Undo")
    expect(page.get_by_label("Dollars", exact=True)).to_have_value("2.5")
    assert setting(service, "spend_cap_usd") == 2.5


def test_a_watch_refuses_a_number_that_it_cannot_read(service, fresh):
    page, before = fresh, service.call("GET", "/watches")["watches"]
    kinds = service.call("GET", "/watches/kinds")["kinds"]
    [kind] = [it["name"] for it in kinds if "percent" in it["parameters"]["properties"]]
    go(page, "watches")
    page.get_by_label("Kind").select_option(kind)
    page.get_by_label("Percent").fill("half")

    press(page, "Add watch")

    expect(page.locator(".toast")).to_contain_text("Percent: “half” is not a number")
    assert service.call("GET", "/watches")["watches"] == before


def test_each_message_taken_from_the_queue_keeps_its_own_offer(service, page):
    play(page, service, ["wait"])
    for text in ("Uno", "Dos"):
        say(page, text)
    for text in ("Uno", "Dos"):
        press(page.locator(".queued", has_text=text), "Remove from the queue")
        expect(page.locator(".toast", has_text=text)).to_be_visible()

    for text in ("Dos", "Uno"):
        press(page.locator(".toast", has_text=text), "Bring it back")

    expect(composer(page)).to_have_value("Uno\n\nDos")


def test_a_clone_of_a_tab_leaves_its_draft_alone(fresh):
    composer(fresh).fill("Mine")
    with fresh.expect_popup() as opened:
        fresh.evaluate("void window.open(location.href)")
    clone = loaded(opened.value)
    say(clone, "From the clone")
    expect(clone.locator(".bubble").last).to_have_text("From the clone")

    reload(fresh)

    expect(composer(fresh)).to_have_value("Mine")


@pytest.mark.parametrize("label", ["Persona", "Fact", "Text"])
def test_an_editor_shows_a_change_from_elsewhere_before_it_replaces_it(service, fresh, label):
    page, key, first = fresh, "text", f"First {label}"
    if label == "Persona":
        screen, path, key = "persona", "/settings", "persona"
    else:
        screen = "memory" if label == "Fact" else "watches"
        fields = {} if label == "Fact" else {"kind": "reminder", "when": "in 2 days"}
        path = f"/{screen}/{service.call('POST', f'/{screen}', fields | {key: first})['id']}"
    go(page, screen)
    if label != "Persona":
        page.locator(".row", has_text=first).get_by_role("button", name="Edit").click()
    editor = page.get_by_role("dialog") if label == "Text" else page
    editor.get_by_role("textbox", name=label, exact=True).fill("Mine")
    service.call("PATCH", path, {key: "Theirs"})
    if label == "Persona":
        page.reload()

    def stored():
        return str(service.call("GET", "/settings" if label == "Persona" else f"/{screen}"))

    press(editor, "Save")
    expect(page.get_by_role("alert").filter(has_text="elsewhere")).to_contain_text("Theirs")
    assert "Theirs" in stored()

    press(editor, "Save")
    service.until(lambda: "Mine" in stored())


def test_a_message_can_be_withdrawn_while_offline(service, fresh):
    page = fresh
    page.route("**/api/copilot/**", lambda route: route.abort())
    page.evaluate("window.stop()")  # ends the event stream
    for text in ("Regretted", "Meant"):
        say(page, text)
    page.reload()
    expect(page.locator(".timeline .column")).to_have_css("opacity", "1")
    expect(page.locator(".unsent .bubble")).to_have_text(["Regretted", "Meant"])

    press(page.locator(".unsent", has_text="Regretted"), "Withdraw message")
    page.unroute_all()

    wait_until(page, service, lambda: "Meant" in texts(service, "owner"))
    assert "Regretted" not in texts(service, "owner")
    press(page, "Bring it back")
    expect(composer(page)).to_have_value("Regretted")
