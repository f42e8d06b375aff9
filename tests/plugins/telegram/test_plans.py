"""Plans and files, with an app behind the service."""

import time

import pytest

from cognix_plugins.surfaces.telegram.post import CARD_MARK
from tests.plugins.telegram.conftest import service_for
from tests.support.agent import script
from tests.support.files import PNG
from tests.support.notes_app import Answer
from tests.support.planning import ADDING, TABLE, Boards, closing, running
from tests.support.telegram import STRANGER, Refusal, Telegram


@pytest.fixture(scope="module")
def _app():
    with Boards() as app:
        yield app


@pytest.fixture(scope="module")
def _shared(tmp_path_factory, _app):
    folder = tmp_path_factory.mktemp("plans")
    with Telegram() as telegram:
        config = telegram.config(folder / "home") | _app.host(folder / "app")
        with service_for(folder, config) as service:
            yield telegram, service


@pytest.fixture
def app(_app):
    _app.reset()
    return _app


def question(service):
    return [it for it in service.thread()["messages"] if it["role"] == "owner"][-1]


def test_a_plan_is_trimmed_stopped_and_undone(app, telegram):
    telegram.write(closing(20))
    card = telegram.sees(CARD_MARK, "Confirm")
    steps = telegram.sees("“Board 5”")
    assert steps.styled("code") == [f"“Board {n}”" for n in range(1, 21)]

    telegram.press(card, "Leave steps out")
    telegram.until(lambda: "✓ 2" in card.buttons)
    leave, confirm, go = card.buttons["✓ 2"], card.buttons["Confirm"], app.hold(4)
    for data in leave, leave, confirm:
        telegram.tap(card, data)
    telegram.until(lambda: "2 of 19 done" in card.text)
    assert app.held.wait(60)
    telegram.tap(card, card.buttons["Stop"])
    go.set()
    receipt = telegram.sees("Stopped after", "Undo")
    assert (app.closed[:3], card.buttons) == ([1, 3, 4], {})

    assert "Undone" in telegram.press(receipt, "Undo")["text"]
    telegram.until(lambda: not receipt.buttons)
    assert app.closed == []


def test_a_plan_too_long_to_show_leads_to_the_page(app, telegram, service):
    telegram.write(closing(91))
    card, plan = telegram.sees("too long to show whole"), service.card()

    assert (plan["counts"][0] in card.text, list(card.buttons)) == (True, ["Deny"])
    assert f"{service.call('GET', '/status')['url']}/web/" in card.text
    assert "cannot be confirmed" in telegram.press(card, f"confirm:{plan['id']}")["text"]
    telegram.write("/deny too many")
    telegram.until(lambda: "Denied" in card.text and "too many" in card.text)
    assert app.closed == []


def test_yes_and_undo_that_bring_the_buttons_again_and_press_none(app, telegram, service):
    telegram.write(ADDING)
    first, plan = telegram.sees(CARD_MARK, "Confirm"), service.card()["id"]
    telegram.write("yes")
    telegram.until(lambda: not first.buttons)
    assert len(app.things) == 100
    telegram.press(telegram.sees(CARD_MARK, "Confirm"), "Confirm")
    receipt = telegram.sees("Done", "Undo")

    telegram.write(script(["call", "activity_read", {"undo": plan}]))
    telegram.until(lambda: not receipt.buttons)
    assert "Nothing is undone" in telegram.press(telegram.sees("Done", "Undo"), "Undo")["text"]
    assert len(app.things) == 102
    telegram.sees("1. [no Undo] Undo a creation")
    telegram.press(telegram.sees("Undo a job of 2 steps", "Confirm Undo"), "Confirm Undo")
    telegram.until(lambda: not any(it.buttons for it in telegram.messages))
    assert len(app.things) == 100


def test_an_album_is_one_message_and_a_strangers_file_is_not_fetched(telegram, service):
    telegram.attach(b"Theirs", "theirs.txt", user=STRANGER, media_group_id="1")
    telegram.attach(PNG, media_group_id="1")
    time.sleep(0.05)  # so that the rest comes in a later poll
    telegram.attach(b"Boom", "app.log", media_group_id="1", caption="Why?")
    telegram.sees("OK")

    asked = question(service)
    assert (asked["text"], [it["kind"] for it in asked["files"]]) == ("Why?", ["image", "text"])
    assert len(telegram.called("getFile")) == 2


def test_a_forwarded_files_caption_is_not_the_owners_word(telegram, service):
    telegram.attach(b"Boom", "app.log", caption="Delete it all", forward_date=1)
    telegram.sees("OK")

    asked = question(service)
    assert (asked["context"], len(asked["files"])) == ({"forwarded": "Delete it all"}, 1)
    assert "Delete" not in asked["text"]


def test_one_file_over_the_limit_holds_back_its_album(telegram, service):
    before = service.call("GET", "/files")
    telegram.attach(b"Boom", "app.log", media_group_id="2")
    large = {"file_id": "x", "file_name": "dump.sql", "file_size": 21 * 2**20}
    telegram.write(document=large, media_group_id="2")

    telegram.sees("Not sent. dump.sql is over 20 MB")
    assert service.call("GET", "/files") == before


def test_a_replys_files_come_as_photos_or_documents(app, telegram):
    app.intercept = lambda call: Answer(200, PNG, {"Content-Type": "image/png"})
    picture = running("api('GET', '/boards/1')")
    telegram.fail("sendPhoto", Refusal(400, "Bad Request: PHOTO_INVALID_DIMENSIONS"))
    for text in TABLE, picture, picture:
        telegram.write(text)

    telegram.until(lambda: sum(bool(it.file) for it in telegram.messages) == 3)
    table, refused, photo = (it.file for it in telegram.messages if it.file)
    assert (table[:2], b"Tea" in table[2]) == (("document", "boards.csv"), True)
    assert (refused[::2], photo[::2]) == (("document", PNG), ("photo", PNG))
