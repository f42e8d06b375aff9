"""The main journeys in stock Firefox, which cannot vouch that a frame is uncovered."""

import json

import pytest

from tests.plugins.web.firefox import running_firefox
from tests.plugins.web.harness import facts, login_link, remember, serving
from tests.support import agent
from tests.support.json_app import JsonApp

pytestmark = pytest.mark.real

FRAME = 'document.querySelector("cognix-drawer:last-of-type").shadowRoot.querySelector("iframe")'
SHUT = "for n in 1, 2, 3:\n    api('PATCH', f'/boards/{n}', body={'state': 'shut'})"
SHOP = """<!doctype html><html lang="en"><title>Shop</title><script src="{}/web/drawer.js"></script>
<body><script>changes = 0; addEventListener("cognix:changed", () => changes++)</script>"""


@pytest.fixture(scope="module")
def app():
    with JsonApp() as app:
        app.things = {f"/boards/{n}": {"id": n, "state": "open"} for n in (1, 2, 3)}
        yield app


@pytest.fixture(scope="module")
def shop():
    """An app on another site. Its address's query names the Cognix whose drawer it holds."""

    def answer(request, body):
        page = SHOP.format(request.path.partition("?")[2])
        return 200, {"Content-Type": "text/html"}, page.encode()

    with serving(answer) as port:
        yield f"http://localhost:{port}"


@pytest.fixture(scope="module")
def config(app, shop, tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "spec.json"
    spec.write_text(json.dumps(app.spec))
    host = {"kind": "openapi", "url": app.url, "spec": str(spec)}
    return {"host": host, "web": {"embed": [shop]}}


@pytest.fixture(scope="module")
def firefox(service, tmp_path_factory):
    with running_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        firefox.navigate(login_link(service))
        firefox.find("//*[@class='mood'][.='Ready']")
        yield firefox


def card(label):
    return f"//*[@role='group'][@aria-label='{label}']"


def shut(app):
    return [it["id"] for it in app.things.values() if it["state"] == "shut"]


def test_an_answer_has_a_source_and_a_card_is_confirmed_and_undone(service, firefox, idle):
    read = ["call", "docs_read", {"path": "cognix/gate.md"}]
    firefox.say(agent.script(read, ["say", "See **this** [cognix/gate.md]."], remember("Tea")))
    firefox.press("Confirm")
    firefox.find(card("Sources"))
    firefox.press("gate.md", "//p[strong='this']")
    firefox.find("//dialog[@open]//*[@class='prose']/p")
    firefox.press("Close")
    assert facts(service) == ["Tea"]

    firefox.press("Undo", card("Done"))

    firefox.find(card("Undone"))
    assert facts(service) == []


def test_a_plan_in_the_drawer_is_confirmed_and_undone_in_cognixs_own_window(
    app, service, shop, firefox, idle
):
    def in_the_app(script):
        firefox.switch_to_frame()
        return firefox.execute_script(f"return {script}", sandbox=None)

    def enter_the_drawer():
        firefox.switch_to_frame(in_the_app(FRAME))

    firefox.navigate(f"{shop}/?{service.url}")
    in_the_app("cognix.open()")
    enter_the_drawer()
    firefox.press("Continue with this browser")
    firefox.say(agent.script(["call", "script_run", {"code": SHUT}]))
    firefox.press("Include step 2")

    with firefox.window_opened_by("Confirm 2 of 3"):
        firefox.find(card("Confirm these changes") + "[@data-led]")
        assert shut(app) == []
        firefox.press("Confirm 2 of 3")
        firefox.find(done := card("Done, with 1 left out"))

    firefox.until(lambda: in_the_app("changes") == 1)
    assert shut(app) == [1, 3]
    enter_the_drawer()

    with firefox.window_opened_by("Undo", done):
        firefox.find(f"{done}[@data-led]")
        assert shut(app) == [1, 3]
        firefox.press("Undo", done)
        service.until(lambda: shut(app) == [])

    firefox.until(lambda: in_the_app("changes") == 2)
