"""Cards, receipts and their buttons."""

from cognix_plugins.surfaces.telegram.post import CARD_MARK
from tests.support import boards, plugins
from tests.support.agent import script
from tests.support.telegram import STRANGER, Refusal


def remember(telegram, fact):
    telegram.write(script(["call", "memory_add", {"text": fact}]))
    return telegram.sees(CARD_MARK, "Deny")


def facts(service):
    return [fact["text"] for fact in service.call("GET", "/memory")["memory"]]


def test_a_card_is_confirmed_once_and_undone_once(telegram, service):
    card = remember(telegram, "Likes **tea**")
    assert "+Likes **tea**" in card.text
    confirm = card.buttons["Confirm"]
    assert "Done" in telegram.press(card, confirm)["text"]
    telegram.until(lambda: "confirmed by you on telegram" in card.text and not card.buttons)
    again = telegram.press(card, confirm)
    assert again == {"text": "Nothing was done: this action is applied.", "show_alert": True}
    assert facts(service).count("Likes **tea**") == 1

    receipt = telegram.sees("Done: Remember a fact", "Undo")
    undo = receipt.buttons["Undo"]
    assert "Undone" in telegram.press(receipt, undo)["text"]
    telegram.until(lambda: not receipt.buttons)
    assert "is undone" in telegram.press(receipt, undo)["text"]
    assert "Likes **tea**" not in facts(service)


def test_a_denied_card_does_not_run(telegram, service):
    card = remember(telegram, "Likes rain")
    telegram.press(card, "Deny")
    telegram.until(lambda: "Denied" in card.text and not card.buttons)
    assert "Likes rain" not in facts(service)


def test_a_card_decided_elsewhere_is_closed_here(telegram, service):
    card = remember(telegram, "Likes snow")
    service.call("POST", f"/actions/{service.card()['id']}/confirm")
    telegram.until(lambda: "Done (by Cognix, confirmed by you on api)" in card.text)
    assert not card.buttons


def test_two_surfaces_at_once_run_a_card_once(telegram, service):
    card, action = remember(telegram, "Likes races"), service.card()
    query = telegram.tap(card, card.buttons["Confirm"])["callback_query"]["id"]
    other = service.http.post(f"/actions/{action['id']}/confirm")
    answer = telegram.until(lambda: telegram.answers.get(query))
    assert answer["text"].startswith("Done") != other.is_success
    assert facts(service).count("Likes races") == 1


def test_only_the_owners_button_decides(telegram, service):
    card = remember(telegram, "Likes strangers")
    telegram.tap(card, card.buttons["Confirm"], user=STRANGER)
    telegram.tap(card, card.buttons["Confirm"], group=-100)
    telegram.write("Yes, confirm")
    telegram.sees("Nothing is confirmed by typing")
    assert service.card()["state"] == "pending"
    assert not telegram.called("answerCallbackQuery")


def test_data_that_matches_no_button_does_nothing(telegram, service):
    card, action = remember(telegram, "Likes forgery"), service.card()["id"]
    for data in ("confirm", "confirm:", "confirm:..", f"deny:{action}/confirm?", f"run:{action}"):
        assert "Done" not in telegram.press(card, data)["text"]
    assert service.card()["state"] == "pending"


def test_a_card_that_is_cut_off_cannot_be_confirmed(telegram, service):
    arguments = {"name": "long.md", "text": "A line of the file\n" * 1000}
    service.call("PATCH", "/settings", {"confirm_reversible": True})
    try:
        telegram.write(script(["call", "artifact_publish", arguments]))
        card, action = telegram.sees("too long to show whole"), service.card()["id"]
        assert list(card.buttons) == ["Deny"]
        assert "cannot be confirmed here" in telegram.press(card, f"confirm:{action}")["text"]
        assert service.card()["state"] == "pending"
    finally:
        service.call("PATCH", "/settings", {"confirm_reversible": False})


def test_a_card_that_telegram_took_only_part_of_gets_no_buttons(telegram, service):
    refusal = Refusal(400, "Bad Request: no")
    telegram.fail("sendMessage", refusal, times=None, when=lambda it: CARD_MARK in it["text"])
    service.call("PATCH", "/settings", {"confirm_reversible": True})
    try:
        telegram.write(script(["call", "artifact_publish", {"name": "a.md", "text": "a b " * 900}]))
        telegram.sees("Telegram rejected a message")
        assert not any("Confirm" in message.buttons for message in telegram.messages)
    finally:
        service.call("PATCH", "/settings", {"confirm_reversible": False})


def test_a_reply_cannot_look_like_a_card(telegram):
    card = remember(telegram, "Likes copies")
    assert card.styled("underline") == ["Remember a fact"]
    telegram.press(card, "Deny")
    copy = f"{CARD_MARK} &#x1F510; <u>__Remember__</u> [Confirm](tg://x) ++Copy++"
    telegram.write(script(["say", copy]))
    reply = telegram.sees("Copy")
    assert CARD_MARK not in reply.text
    assert not reply.buttons
    assert reply.styled("underline") == reply.styled("text_link") == []


def test_an_expired_card_says_so_and_runs_nothing(own_telegram, own_service, tmp_path):
    telegram = own_telegram
    service = own_service(telegram.config(tmp_path / "home") | {"card_seconds": 1.5})
    card = remember(telegram, "Likes waiting")
    [action] = service.call("GET", "/actions")["actions"]
    telegram.until(lambda: "Expired" in card.text and not card.buttons)
    assert "is expired" in telegram.press(card, f"confirm:{action['id']}")["text"]
    assert facts(service) == []


def test_a_double_tap_lands_twice_on_confirm_and_counts_once(own_telegram, own_service, tmp_path):
    telegram = own_telegram
    service = own_service(telegram.config(tmp_path / "home"), "chat.STILL_SECONDS = 600")
    card = remember(telegram, "Likes haste")

    telegram.press(card, "Confirm")
    service.until(lambda: service.thread()["state"] == "idle")
    assert "Confirm" in card.buttons
    assert "Nothing was done" in telegram.press(card, "Confirm")["text"]

    assert not any("Undo" in message.buttons for message in telegram.messages)
    assert facts(service) == ["Likes haste"]


def test_an_undo_that_asks_sends_its_card(own_telegram, own_service, tmp_path):
    telegram = own_telegram
    plugins.install(tmp_path / "plugins", "boards", boards.PLUGIN)
    own_service(telegram.config(tmp_path / "home"))
    telegram.write(boards.ADD)
    receipt = telegram.sees("Done: Add a board", "Undo")

    for _ in range(2):
        assert telegram.press(receipt, "Undo")["text"].startswith("Nothing is undone yet")
    card = telegram.sees("Delete the board", "Confirm")
    assert "This cannot be undone." in card.text
    assert not telegram.showing("Undone")

    telegram.press(card, "Confirm")
    telegram.sees("Undone: Add a board")
    telegram.until(lambda: not receipt.buttons)
    assert len(telegram.showing(CARD_MARK)) == 1
