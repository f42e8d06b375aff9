"""The page in a frame: the daemon's, and the drawer of an app on another site (`localhost`)."""

import pytest
from playwright.sync_api import expect

from cognix_plugins.surfaces.web import export_page
from tests.plugins.web.conftest import WINDOW
from tests.plugins.web.daemon import Daemon
from tests.plugins.web.harness import (
    PHONE,
    act,
    card,
    centre,
    click_twice,
    composer,
    facts,
    last_reply,
    login_link,
    plant,
    press,
    remember,
    say,
    serving,
)
from tests.support import agent
from tests.support.files import PNG
from tests.support.notes_app import CLASSES, NotesApp

pytestmark = pytest.mark.real

APP = """<!doctype html><html lang="en"><title>Shop</title><nav data-cognix-row></nav>
<main data-cognix-screen="{screen}"><button id="{screen}-größe">Change plan</button>
<button data-cognix-ask="Why is this empty?">Ask about this</button></main>
<script src="{cognix}/web/drawer.js" defer></script>"""


class App:
    cognix = url = None

    def answer(self, request, body):
        page = APP.format(screen=request.path[1:].partition("?")[0], cognix=self.cognix)
        return 200, {"Content-Type": "text/html; charset=utf-8"}, page.encode()


@pytest.fixture(scope="module")
def app():
    app = App()
    with serving(app.answer) as port:
        app.url = f"http://localhost:{port}"
        yield app


@pytest.fixture(scope="module")
def config(app):
    screens = {"billing": f"{app.url}/billing#billing-größe"}
    return {"web": {"embed": [app.url]}, "host": {"screens": screens}}


@pytest.fixture(scope="module")
def signed_in(app, service, shared):
    """The drawer borrows the sign-in of the page, which has storage of its own."""
    app.cognix, (_, page) = service.url, shared
    page.goto(f"{app.url}/home?session=hunter2")
    expect(page.locator("nav").get_by_role("button")).to_contain_text("Signed out")
    page.keyboard.press("Alt+c")
    drawer = page.frame_locator("iframe")
    press(drawer, "Continue with this browser")
    expect(composer(drawer)).to_be_visible()
    page.keyboard.press("Alt+c")
    expect(page.locator("iframe")).to_be_hidden()


@pytest.fixture
def page(shared, signed_in, idle):
    profiles, page = shared
    yield page
    profiles.check()


@pytest.fixture
def drawer(app, page):
    page.goto(f"{app.url}/home?session=hunter2")
    drawer = page.frame_locator("iframe")
    expect(page.locator("nav").get_by_role("button")).to_be_visible()
    page.evaluate("cognix.open()")
    expect(composer(drawer)).to_be_visible()
    return drawer


def wait_until_seen(drawer, seen):
    """Until the browser has given its verdict on the frame, and held to it if that is good."""
    drawer.locator(".pane").evaluate(
        """(root, seen) => new Promise((resolve) => {
          let steady;
          new IntersectionObserver((entries) => {
            const { isVisible, intersectionRatio } = entries.at(-1);
            clearTimeout(steady);
            if ((isVisible && intersectionRatio > 0.99) === seen) steady = setTimeout(resolve, 700);
          }, { trackVisibility: true, delay: 100, threshold: 0.99 }).observe(root);
        })""",
        seen,
    )


def test_the_closed_drawer_counts_a_notice_until_it_is_opened(app, service, page, drawer):
    row = page.locator("nav").get_by_role("button")
    page.evaluate("cognix.close()")
    now = service.call("GET", "/status")["now"]
    service.call("POST", "/watches", {"kind": "reminder", "text": "Tea", "at": now})
    expect(row).to_have_text("Cognix1 notice1")

    page.goto(f"{app.url}/billing")
    expect(row).to_have_text("Cognix1 notice1")

    page.evaluate("cognix.open()")
    expect(row).to_have_text("CognixReady")


def test_it_passes_the_screen_and_show_me_navigates_and_highlights(app, service, page, drawer):
    expect(drawer.locator(".chips")).to_have_text("On: home")
    say(drawer, agent.script(["call", "ui_navigate", {"screen": "billing"}]))

    last_reply(drawer).get_by_role("button", name="Show me").click()

    expect(page).to_have_url(f"{app.url}/billing#billing-gr%C3%B6%C3%9Fe")
    expect(page.locator("#billing-größe")).to_have_css("outline-width", "3px")
    expect(drawer.locator(".chips")).to_have_text("On: billing")
    asked = [it for it in service.thread()["messages"] if it["role"] == "owner"][-1]
    assert asked["context"] == {"screen": "home", "url": f"{app.url}/home"}

    mac = {"key": "ç", "code": "KeyC", "altKey": True, "bubbles": True, "cancelable": True}
    typed = "(field, key) => field.dispatchEvent(new KeyboardEvent('keydown', key))"
    assert composer(drawer).evaluate(typed, mac)
    composer(drawer).press("Alt+c")
    expect(page.locator("iframe")).to_be_hidden()
    press(page, "Ask about this")
    expect(composer(drawer)).to_have_value("Why is this empty?")

    page.set_viewport_size(PHONE["viewport"])
    last_reply(drawer).get_by_role("button", name="Show me").click()
    expect(page.locator("iframe")).to_be_hidden()
    page.set_viewport_size(WINDOW)


def test_the_app_learns_only_the_faces_state_and_cannot_confirm(service, page, drawer):
    page.evaluate("heard = []; onmessage = (event) => heard.push(event.data); 0")
    act(service, remember("Private matter"))
    waiting = service.card()
    expect(page.locator("nav").get_by_role("button")).to_contain_text("Needs you")

    learned = page.evaluate(
        """async ([cognix, id]) => {
          const { shadowRoot } = document.querySelector("body > cognix-drawer");
          const frame = shadowRoot.querySelector("iframe");
          frame.contentWindow.postMessage({ type: "confirm", id }, "*");
          const thread = await fetch(`${cognix}/api/copilot/thread`).catch(() => null);
          const rest = JSON.stringify([heard, localStorage, sessionStorage]);
          return [frame.contentDocument, thread, rest];
        }""",
        [service.url, waiting["id"]],
    )

    assert learned[:2] == [None, None]
    assert "Private" not in learned[2]
    assert "token" not in learned[2]
    expect(card(drawer, "Confirm this change")).to_be_visible()
    wait_until_seen(drawer, True)
    press(drawer, "Confirm")
    expect(card(drawer, "Done")).to_be_visible()


def test_a_confirm_that_the_app_disguises_opens_a_window_instead(service, page, drawer):
    act(service, remember("Clickjacked"))
    frame = page.locator("iframe")
    disguises = [
        "frame => frame.style.opacity = 0.01",
        "frame => frame.style.clipPath = 'inset(70% 0 0 0)'",
        """frame => frame.after(Object.assign(document.createElement("p"), { style:
          "position: absolute; inset: 0 0 30% 0; background: white; pointer-events: none" }))""",
    ]
    for disguise in disguises:
        frame.evaluate("frame => frame.style = ''")
        frame.evaluate(disguise)
        wait_until_seen(drawer, False)
        with page.context.expect_page() as opened:
            press(drawer, "Confirm")
        own_window = opened.value
        assert "Clickjacked" not in facts(service)
        if disguise is not disguises[-1]:
            own_window.close()

    press(own_window, "Confirm")
    expect(card(drawer, "Done")).to_contain_text("Clickjacked")
    own_window.close()

    press(drawer, "Profile")
    press(drawer, "Settings")
    drawer.get_by_role("switch", name="Read only").click()
    expect(drawer.locator(".toast")).to_contain_text("its own window")
    assert not service.call("GET", "/settings")["read_only"]

    config = service.home / "config.toml"
    before = config.read_text()
    with NotesApp() as notes:
        table = notes.configure(service.home).replace("[host]", "[hosts.notes]")
    config.write_text(f"{before}\n{table}")
    press(drawer, "Dismiss")
    for name in ("Back to the thread", "Profile", "Apps"):
        press(drawer, name)
    drawer.get_by_label("Class of DELETE /notes", exact=True).select_option("Reads at once")
    press(drawer, "Save")
    expect(drawer.locator(".toast")).to_contain_text("its own window")
    assert (service.home / "classes.toml").read_text() == CLASSES
    config.write_text(before)


def test_its_own_menus_are_no_cover_and_the_app_hears_of_each_change(service, page, drawer):
    page.evaluate("changes = 0; addEventListener('cognix:changed', () => changes++)")
    drawer.locator(".brain-switch").click()
    page.wait_for_timeout(1000)
    press(drawer, "No brain")
    expect(drawer.locator("main .mood")).to_have_text("No brain")
    service.call("PATCH", "/settings", {"brain": "fake"})

    def pause_from_the_palette():
        composer(drawer).press("Control+k")
        drawer.get_by_role("combobox").fill("pause notices")
        page.wait_for_timeout(1000)
        drawer.get_by_role("combobox").press("Enter")

    cover = """frame => frame.after(Object.assign(document.createElement("p"), { id: "cover", style:
      "position: absolute; inset: 0 0 30% 0; background: white; pointer-events: none" }))"""
    page.locator("iframe").evaluate(cover)
    pause_from_the_palette()
    expect(drawer.locator(".toast")).to_contain_text("its own window")
    page.locator("#cover").evaluate("cover => cover.remove()")
    pause_from_the_palette()
    service.until(lambda: service.call("GET", "/settings")["paused"])
    service.call("PATCH", "/settings", {"paused": False})

    for decision in ("deny", "confirm"):
        act(service, remember("Told"))
        action = service.card()["id"]
        service.call("POST", f"/actions/{action}/{decision}")
    page.wait_for_function("changes === 1")
    service.call("POST", f"/actions/{action}/undo")
    page.wait_for_function("changes === 2")


def test_stop_works_with_more_tabs_than_the_browser_has_connections(service, page, drawer):
    """A frame has a connection of its own as a tab does, and costs less."""
    act(service, ["wait"])
    page.evaluate(
        """(cognix) => {
          for (let count = 0; count < 19; count++) {
            const frame = Object.assign(document.createElement("iframe"), { hidden: true });
            document.body.appendChild(frame).src = `${cognix}/web/`;
          }
        }""",
        service.url,
    )
    for frame in page.locator("body > iframe").all():
        expect(frame.content_frame.locator("main .mood")).to_have_text("Thinking")
    drawer = page.frame_locator("aside iframe")

    press(drawer, "Stop")

    expect(drawer.locator(".working")).to_be_hidden()


def test_a_question_outlives_the_sign_in_over_a_modal_and_the_row_a_redraw(
    app, service, signed_in, new_page
):
    page = new_page()
    page.goto(f"{app.url}/home")
    drawer = page.frame_locator("iframe")
    page.evaluate("""() => {
        document.querySelector("nav").replaceChildren();
        const dialog = document.body.appendChild(document.createElement("dialog"));
        dialog.append(document.querySelector("[data-cognix-ask]"));
        dialog.showModal();
    }""")
    expect(page.locator("nav button")).to_contain_text("Signed out")
    press(page, "Ask about this")
    drawer.get_by_label("Sign-in link").press("Escape")
    expect(page.locator("iframe")).to_be_hidden()

    press(page, "Ask about this")
    drawer.get_by_label("Sign-in link").fill(login_link(service))
    press(drawer, "Sign in")

    expect(composer(drawer)).to_have_value("Why is this empty?")
    token = service.call("GET", "/tokens")["tokens"][-1]
    assert token["name"].endswith(app.url.replace("http://", ", for "))
    service.call("DELETE", f"/tokens/{token['id']}")

    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw 0 } })")
    page.reload()
    expect(drawer.get_by_role("alert")).to_contain_text("cannot stay signed in")
    expect(drawer.get_by_label("Sign-in link")).to_have_count(0)


def test_a_file_is_attached_and_saved_in_the_drawer(service, page, drawer):
    picture = {"name": "shot.png", "mimeType": "image/png", "buffer": PNG}
    with page.expect_file_chooser() as chooser:
        press(drawer, "Attach files")
    chooser.value.set_files(picture)
    say(drawer, "See this")

    expect(drawer.get_by_alt_text("shot.png")).to_have_js_property("naturalWidth", 16)
    expect(last_reply(drawer)).to_contain_text("OK")
    with page.expect_download() as saved:
        press(drawer, f"Download shot.png {len(PNG)} B")
    assert saved.value.path().read_bytes() == PNG


def test_signing_out_signs_out_the_drawer_that_borrowed_the_sign_in(app, service, signed_in, visit):
    page = visit()
    shop = page.context.new_page()
    shop.goto(f"{app.url}/home")
    click_twice(shop, centre(shop.locator("nav").get_by_role("button")), 200)
    drawer = shop.frame_locator("iframe")
    press(drawer, "Continue with this browser")
    composer(drawer).fill("Half typed")
    page.goto("about:blank")
    page.goto(login_link(service))  # signing in again leaves the drawer signed in
    press(page, "Devices and tokens")
    expect(page.get_by_text("Drawer in")).to_have_count(2)

    press(page, "Sign out")

    expect(drawer.get_by_text("This browser was signed out.")).to_be_visible()
    page.get_by_label("Sign-in link").fill(login_link(service))
    page.keyboard.press("Enter")
    expect(page.locator(".app")).to_be_visible()
    press(drawer, "Continue with this browser")
    expect(composer(drawer)).to_have_value("Half typed")


def test_an_origin_that_is_not_listed_gets_no_drawer_and_is_told_why(app, page):
    unlisted = app.url.replace("localhost", "127.0.0.1")

    page.goto(f"{unlisted}/home")
    page.keyboard.press("Alt+c")

    expect(page.get_by_role("complementary")).to_contain_text(f"lists {unlisted}")
    expect(page.get_by_text("Cognix did not load")).to_be_visible()
    expect(composer(page.frame_locator("iframe"))).to_have_count(0)


def test_the_exported_page_chats_pages_and_confirms_through_the_bridge(service, page, tmp_path):
    export_page(tmp_path / "ui")
    plant(service, *({"role": "note", "text": f"{n}." + " " * 40_000} for n in range(40)))
    daemon, before = Daemon(service, tmp_path / "ui"), facts(service)
    with serving(daemon.answer) as port:
        page.goto(f"http://127.0.0.1:{port}/")
        frame = page.frame_locator("iframe")
        expect(frame.locator(".marker")).to_have_count(10)

        say(frame, agent.script(remember("Bridged"), ["say", "See **https://a.invalid/x**"]))
        press(frame, "Confirm")
        expect(card(frame, "Done")).to_be_visible()
        last_reply(frame).locator("strong").get_by_role("link").click()
        service.until(lambda: ("open", "https://a.invalid/x") in daemon.asked)
        press(frame, "Memory")
        expect(frame.locator(".row", has_text="Bridged")).to_be_visible()
        for _ in range(2):
            press(frame.locator(".row", has_text="Bridged"), "Forget")
        expect(frame.locator(".row", has_text="Bridged")).to_have_count(0)
        frame.locator(".pinned").click()
        press(frame, "Attach files")
        expect(frame.locator(".strip.bad")).to_contain_text("cannot carry files")
        page.goto("about:blank")

    assert facts(service) == before
    assert [door for door, _ in daemon.asked].count("operation") == 1
    assert not [path for _, path in daemon.asked if path.endswith("/confirm") or "events" in path]
