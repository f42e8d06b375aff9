"""Telegram's faults, and the service's own crashes."""

import signal
import subprocess
import sys

import pytest

from tests.support import agent
from tests.support.agent import script
from tests.support.telegram import (
    BAD_ENTITIES,
    BLOCKED,
    CONFLICT,
    DROP,
    GATEWAY,
    HANG,
    NO_PAGE,
    TOKEN,
    Refusal,
    flood,
)


def warnings(service):
    return " ".join(service.call("GET", "/health")["warnings"])


def complains(service, words):
    service.until(lambda: words in warnings(service))


def recovers(service, words):
    service.until(lambda: words not in warnings(service))


def wait_for_no_offset(telegram):
    telegram.settle()
    telegram.until(lambda: "offset" not in telegram.called("getUpdates")[-1].fields)


def is_final(fields):
    return "reply_markup" not in fields


def test_formatting_that_is_rejected_falls_back_to_plain_text(telegram):
    telegram.fail("sendMessage", BAD_ENTITIES, times=None, when=lambda it: "entities" in it)
    telegram.write(script(["say", "So **bold**"]))
    assert telegram.sees("So bold").entities == []


def test_a_long_reply_arrives_whole_and_once_through_rate_limits(telegram, service, tmp_path):
    words = [f"word{number}😀" for number in range(700)]
    gates = [tmp_path / "one", tmp_path / "two"]
    first, second = (["wait_for", str(gate)] for gate in gates)
    telegram.fail("editMessageText", flood(0.3))
    telegram.fail(
        "sendMessage", flood(0.5), when=lambda it: is_final(it) and "word699" in it["text"]
    )
    telegram.write(
        script(["say", "A "], first, ["say", "B "], second, ["say", f"**{' '.join(words)}**"])
    )
    telegram.sees("A", "Stop")
    gates[0].touch()
    telegram.sees("A B", "Stop")
    gates[1].touch()
    telegram.sees("word699")
    bold = [message.styled("bold") for message in telegram.messages if not message.buttons]
    assert " ".join(text for [text] in bold).split() == words
    writes = [call for call in telegram.calls if "text" in call.fields]
    waits = [writes[at + 1].at - call.at for at, call in enumerate(writes) if call.fault]
    assert waits[0] >= 0.3
    assert waits[1] >= 0.5
    assert "429" in service.log
    recovers(service, "429")


@pytest.mark.parametrize(
    ("fault", "words"), [(BLOCKED, "is blocked"), (DROP, "be reached"), (GATEWAY, "answered 502")]
)
def test_messages_wait_in_order_while_they_cannot_be_sent(telegram, service, fault, words):
    telegram.fail("sendMessage", fault, times=None)
    for text in ("First", "Second"):
        service.ask(script(["say", text]))
    complains(service, words)
    telegram.mend()
    telegram.sees("Second")
    assert [message.text for message in telegram.messages][1::2] == ["First", "Second"]
    recovers(service, words)


def test_a_second_poller_is_reported_once_and_shows_in_doctor(telegram, service):
    telegram.fail("getUpdates", CONFLICT, times=None)
    telegram.until(lambda: len(telegram.called("getUpdates")) >= 3)
    assert service.ask("Hello")["outcome"] == "completed"
    doctor = subprocess.run(
        [sys.executable, "-m", "cognix", "doctor"], env=service.env, capture_output=True, text=True
    )
    assert "Another program is reading" in doctor.stdout
    assert service.log.count("Another program is reading") == 1
    telegram.mend()
    telegram.write("/help")
    recovers(service, "409")


def test_a_webhook_is_named_and_left_alone(telegram, service):
    telegram.webhook = "https://app.example/hook"
    complains(service, "has a webhook")
    assert not telegram.called("deleteWebhook")
    telegram.webhook = ""
    recovers(service, "webhook")


def test_a_revoked_token_is_reported_and_its_successor_is_picked_up(telegram, service):
    telegram.token = f"{TOKEN}_renewed"
    complains(service, "revoked")
    service.ask(script(["say", "Kept for you"]))
    (service.home / "telegram-token").write_bytes(f"{telegram.token}\r\n".encode("utf-16"))
    telegram.sees("Kept for you")
    recovers(service, "revoked")


@pytest.mark.parametrize("fault", [Refusal(404, "Not Found"), Refusal(501, "No"), NO_PAGE])
def test_a_server_that_can_only_poll_and_send_is_enough(telegram, service, fault):
    edits = ("editMessageText", "editMessageReplyMarkup", "deleteMessage")
    for method in (*edits, "sendChatAction", "answerCallbackQuery"):
        telegram.fail(method, fault, times=None)
    telegram.write(script(["call", "memory_add", {"text": f"Likes {fault}"}], ["say", "Saved"]))
    card = telegram.sees("Likes", "Confirm")
    telegram.tap(card, card.buttons["Confirm"])
    telegram.sees("Saved")
    assert "telegram" not in warnings(service)


def test_a_message_outlasts_a_404_since_that_is_how_a_malformed_token_is_refused(telegram, service):
    telegram.fail("sendMessage", Refusal(404, "Not Found"), times=None)
    service.ask(script(["say", "Kept"]))
    complains(service, "revoked")
    telegram.mend()
    assert telegram.sees("Kept")


def test_a_preview_that_cannot_be_deleted_loses_its_button(telegram, tmp_path):
    telegram.fail("deleteMessage", Refusal(400, "Bad Request: message can't be deleted"))
    telegram.write(script(["wait_for", str(tmp_path / "gate")], ["say", "Whole"]))
    preview = telegram.sees("Working", "Stop")
    (tmp_path / "gate").touch()
    telegram.until(lambda: not preview.buttons)
    assert preview in telegram.messages


def test_the_token_reaches_no_log_no_database_and_no_brain(telegram, service):
    secret = telegram.token.partition(":")[2]
    telegram.fail("getUpdates", GATEWAY, times=None)
    complains(service, "502")
    assert secret not in warnings(service)
    telegram.mend()
    telegram.write(f"Is {telegram.token} or {secret} right?")
    telegram.sees("OK")
    assert "Is [redacted] or [redacted] right?" in agent.records(service.home, "prompt")[-1]
    files = {path for path in service.home.rglob("*") if path.is_file()}
    files.remove(service.home / "telegram-token")
    assert service.home / "cognix.db" in files
    assert [path.name for path in files if secret.encode() in path.read_bytes()] == []


def test_an_update_with_a_lower_id_after_a_quiet_time_is_handled(telegram):
    telegram.write(script(["say", "Before"]))
    telegram.sees("Before")
    wait_for_no_offset(telegram)
    telegram.next_update = 7
    telegram.write(script(["say", "After"]))
    assert telegram.sees("After")


def test_a_half_open_connection_is_given_up_and_reported(own_telegram, own_service, tmp_path):
    telegram = own_telegram
    telegram.fail("getUpdates", HANG, times=None)
    service = own_service(telegram.config(tmp_path / "home"), "api.ANSWER_SECONDS = 0.7")
    complains(service, "timed out")
    telegram.mend()
    telegram.fail("sendMessage", HANG, when=is_final)
    telegram.write(script(["say", "Through"]))
    telegram.sees("Through")
    recovers(service, "timed out")


def test_nothing_is_lost_or_repeated_across_a_crash(own_telegram, own_service, tmp_path):
    telegram = own_telegram
    service = own_service(telegram.config(tmp_path / "home", owner_id=None))
    code = service.call("POST", "/telegram/pairing")["code"]
    served = [telegram.write(code), telegram.write("/pause")]
    paused = telegram.sees("are paused")
    served.append(telegram.tap(paused, "brain:none"))
    service.until(lambda: service.call("GET", "/settings")["brain"] == "none")
    telegram.until(lambda: telegram.answers)
    service.call("PATCH", "/settings", {"paused": False, "brain": "fake"})

    gate = tmp_path / "gate"
    long = ["say", f"Head {'word ' * 1000} Tail"]
    telegram.fail("sendMessage", HANG, when=lambda it: is_final(it) and "Tail" in it["text"])
    served.append(telegram.write(script(["wait_for", str(gate)], long)))
    preview = telegram.sees("Working", "Stop")
    gate.touch()
    telegram.until(lambda: any(call.fault for call in telegram.called("sendMessage")))
    service.stop(signal.SIGKILL)

    for update in served:
        telegram.serve(update)
    service.start()
    telegram.sees("Tail")
    telegram.settle()
    telegram.until(lambda: preview not in telegram.messages)
    assert [message.text[:4] for message in telegram.messages] == ["Pair", "Noti", "Head", "word"]
    assert [message["role"] for message in service.thread()["messages"]] == ["owner", "assistant"]
    settings = service.call("GET", "/settings")
    assert (settings["paused"], settings["brain"]) == (False, "fake")


def test_a_message_counts_once_even_if_the_channel_has_no_mark_of_it(telegram, service):
    update = telegram.write("Only once")
    for _ in range(100):  # as many as it keeps marks for
        telegram.write(pinned_message={})
    wait_for_no_offset(telegram)
    telegram.serve(update)
    telegram.settle()
    thread = service.thread()
    texts = [message["text"] for message in thread["messages"] + thread["queue"]]
    assert texts.count("Only once") == 1
