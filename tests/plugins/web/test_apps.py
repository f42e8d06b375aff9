"""The Apps screen: each host's health and switch, and its classes."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.plugins.openapi.harness import spec_of
from tests.plugins.web.harness import PHONE, act, button, go, press, serious_issues, settled
from tests.support.notes_app import CLASSES, NotesApp

pytestmark = pytest.mark.real

MANY = 1100
LIKELY = ["POST /shelves/search", "POST /shelves/count"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("apps")


@pytest.fixture(scope="module")
def config(folder):
    with NotesApp() as notes, NotesApp() as shop:
        paths = {f"/shelves/n{n}": {"get": {"summary": f"<b>Shelf</b> {n}"}} for n in range(MANY)}
        shop.spec = spec_of(paths | {it.split()[1]: {"post": {}} for it in LIKELY})
        lines = [f'"GET {it}" = 0' for it in paths]
        lines += [f'"{it}" = 2  # probably a read' for it in LIKELY]
        main = notes.configure(folder / "notes", CLASSES + '"GET /stats" = 0')
        other = shop.configure(folder / "shop", "\n".join(["[classes]", *lines, ""]))
        shop.close()
        yield tomllib.loads(main + 'title = "Notes"\n' + other.replace("[host]", "[hosts.shop]"))


def classes(folder, name):
    return tomllib.loads((folder / name / "classes.toml").read_text())["classes"]


def test_each_app_has_its_health_and_its_switch(service, page):
    go(page, "apps")
    shop = page.locator(".host", has_text="shop · openapi")
    expect(page.locator(".host", has_text="main · openapi")).to_contain_text("Working")
    expect(shop).to_contain_text("cannot be reached")

    settled(page.get_by_role("switch", name="Use shop")).click()
    expect(shop).to_contain_text("Off")

    assert service.call("GET", "/settings")["hosts"] == {"main": True, "shop": False}
    service.call("PATCH", "/settings", {"hosts": {"shop": True}})
    expect(shop).to_contain_text("Needs you")


def test_a_card_s_address_leads_to_one_line_and_only_save_changes_it(page, folder):
    go(page, "apps?host=main&operation=GET%20%2Fnotes%2F%7Bid%7D")
    expect(page.locator(".operation")).to_have_count(1)

    page.get_by_label("Class of GET /notes/{id}").select_option("Asks first")
    expect(button(page, "Save")).to_be_visible()
    assert classes(folder, "notes")["GET /notes/{id}"] == 0
    press(page, "Save")

    expect(button(page, "Save")).to_be_hidden()
    assert classes(folder, "notes")["GET /notes/{id}"] == 2


def test_a_long_list_is_searched_and_its_probable_reads_take_one_decision(visit, folder):
    page = visit(**PHONE)
    go(page, "apps")
    press(page, "Classes of shop")
    expect(page.get_by_text(f"{MANY + 2} of {MANY + 2} operations")).to_be_visible()
    assert page.locator(".operation").count() < 50
    page.get_by_role("textbox", name="Search").fill("1099 shelf")
    expect(page.locator(".operation .summary")).to_have_text(["<b>Shelf</b> 1099"])

    press(page, "Review them")
    settled(page.get_by_role("checkbox", name=LIKELY[1])).click()
    assert serious_issues(page) == []
    assert page.locator(".scroller:visible").evaluate("it => it.scrollWidth <= it.clientWidth")
    press(page, "Let the ticked ones run with no card")

    expect(page.locator(".likely")).to_be_hidden()
    assert [classes(folder, "shop")[it] for it in LIKELY] == [0, 2]


def test_a_refused_call_names_its_app_and_no_tool(service, page, folder):
    file = folder / "notes/classes.toml"
    file.write_text(file.read_text().replace('"GET /stats" = 0', '"GET /stats" = 3'))
    go(page, "thread")

    act(service, ["call", "api_call", {"host": "main", "method": "GET", "path": "/stats"}])

    receipt = page.locator(".timeline").get_by_text("Notes: ").last
    expect(receipt).to_contain_text("/stats")
    expect(receipt).not_to_contain_text("api_call")
