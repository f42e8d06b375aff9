"""Files: into the composer, onto a message, and out again."""

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    button,
    composer,
    go,
    last_reply,
    loaded,
    press,
    reload,
    say,
    serious_issues,
    wait_until,
)
from tests.support.files import PNG

pytestmark = pytest.mark.real

DRAWING = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
HAND_OVER = """(field, [how, name]) => {
  const data = new DataTransfer();
  data.items.add(new File(["A line"], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  field.dispatchEvent(new (how === "paste" ? ClipboardEvent : DragEvent)(how, options));
}"""


def pick(page, files):
    given = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.locator("[type=file]").set_input_files(given)


def stored(service):
    return {it["name"]: it for it in service.call("GET", "/files")["files"]}


def last_sent(service):
    [*_, message] = (it for it in service.thread()["messages"] if it["role"] == "owner")
    return message["text"], [it["name"] for it in message["files"]]


def test_files_are_pasted_dropped_picked_and_removed_and_need_no_text(service, page):
    for how in ("paste", "drop"):
        composer(page).evaluate(HAND_OVER, [how, f"{how}.log"])
    pick(page, {"wrong.txt": b"Oops", "a&b #1.log": b"The old caf\xe9 is shut"})
    expect(page.locator(".attachment .time")).to_have_text(["6 B", "6 B", "4 B", "20 B"])
    reload(page)
    expect(page.locator(".attachment").last).to_contain_text("It is not UTF-8")

    press(page, "Remove wrong.txt")
    press(page, "Send")

    expect(last_reply(page)).to_contain_text("OK")
    expect(page.locator(".attachment")).to_have_count(0)
    expect(page.locator(".owner").last).to_contain_text("It is not UTF-8")
    assert last_sent(service) == ("", ["paste.log", "drop.log", "a&b #1.log"])
    assert "wrong.txt" not in stored(service)


def test_only_a_real_picture_is_shown_and_no_address_has_the_token(service, visit):
    page, addresses = visit(), []
    page.on("request", lambda request: addresses.append(request.url))
    pick(page, {"shot.png": PNG, "drawing.png": DRAWING})
    say(page, "Look")
    message = page.locator(".owner:not(.unsent)", has_text="Look")

    expect(message.get_by_role("img")).to_have_js_property("naturalWidth", 16)
    expect(last_reply(page)).to_contain_text("OK")
    with page.expect_download() as saved:
        press(message, f"Download drawing.png {len(DRAWING)} B")

    token = page.evaluate("JSON.parse(localStorage['cognix.session']).token")
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (
        "drawing.png",
        DRAWING,
    )
    assert [it for it in addresses if token in it] == []
    assert serious_issues(page, ".timeline") == []

    go(page, "files")
    row = page.locator(".row", has_text="shot.png")
    expect(row).to_contain_text(f"{len(PNG)} B · From you")
    for _ in range(2):
        press(row, "Delete")
    go(page, "thread")
    expect(message).to_contain_text("shot.pngDeleted")
    assert "shot.png" not in stored(service)

    message.hover()
    press(message, "Edit message")
    press(page, "Send")
    expect(page.locator(".strip.bad")).to_contain_text("Not sent. shot.png has been deleted.")
    press(page, "Remove shot.png")
    press(page, "Send")
    expect(page.locator(".owner").last).to_contain_text("Edited")
    assert last_sent(service) == ("Look", ["drawing.png"])


def test_a_file_that_cannot_go_says_why_and_the_message_is_kept(service, visit):
    page = visit(service_workers="block")
    pick(page, {"empty.txt": b"", "huge.bin": bytes(20 * 2**20 + 1)})
    expect(page.locator(".strip.bad")).to_contain_text("empty.txt is empty")
    expect(page.locator(".strip.bad")).to_contain_text("huge.bin is over the limit of 20 MiB")
    full = {"error": {"code": "too_large", "message": "Delete some first."}}
    page.route("**/files?*", lambda route: route.fulfill(status=413, json=full))
    pick(page, {f"{n}.txt": b"x" for n in range(11)})
    expect(page.locator(".strip.bad")).to_contain_text("may have 10 files, so 10.txt does not fit")
    expect(page.locator(".attachment .caution")).to_have_text(["Delete some first."] * 10)

    say(page, "Kept")

    expect(page.locator(".strip.bad")).to_contain_text("Not sent. Delete some first.")
    expect(composer(page)).to_have_value("Kept")
    expect(button(page, "Remove 9.txt")).to_be_visible()


def test_a_file_waits_offline_with_its_message_even_if_the_page_is_closed(service, visit):
    page = visit(service_workers="block")
    page.route("**/api/copilot/**", lambda route: route.abort())
    page.evaluate("window.stop()")
    pick(page, {"night.log": b"While offline"})
    say(page, "Later")
    expect(page.locator(".unsent")).to_contain_text("Will be sent when Cognix is back")
    expect(page.locator(".unsent")).to_contain_text("night.log")
    tabs = [page.context.new_page() for _ in range(2)]
    page.close()

    for tab in tabs:
        tab.goto(f"{service.url}/web/", wait_until="commit")

    page = loaded(tabs[1])
    expect(button(page, "Download night.log 13 B")).to_be_visible()
    [file] = (it for it in service.call("GET", "/files")["files"] if it["name"] == "night.log")
    assert service.http.get(f"/files/{file['id']}/content").content == b"While offline"
    kept = "async () => (await (await caches.open('cognix-unsent')).keys()).length"
    wait_until(page, service, lambda: page.evaluate(kept) == 0)
