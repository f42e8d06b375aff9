"""Talking to Cognix from Telegram."""

import pytest

from tests.support import agent
from tests.support.agent import script
from tests.support.telegram import OWNER, STRANGER


def questions(service):
    return [message for message in service.thread()["messages"] if message["role"] == "owner"]


def test_a_question_gets_one_formatted_reply_and_no_echo(telegram, service):
    telegram.write(script(["say", "It is **dark**."]))
    reply = telegram.sees("It is dark.")
    telegram.until(lambda: telegram.messages == [reply])
    assert (reply.chat, reply.styled("bold"), reply.silent) == (OWNER, ["dark"], False)
    assert questions(service)[-1]["surface"] == "telegram"


def test_a_reply_names_its_sources(telegram):
    telegram.write(script(["call", "docs_search", {"query": "persona"}], ["say", "Found."]))
    assert "Source: cognix/" in telegram.sees("Found.").text


def test_what_is_said_elsewhere_shows_here_without_a_sound(telegram, service):
    service.http.post("/messages", json={"text": "*Hi*"}, headers={"X-Cognix-Surface": "terminal"})
    telegram.sees("OK")
    shown = [(message.text, message.silent) for message in telegram.messages]
    assert shown == [("You, on terminal:\n*Hi*", True), ("OK", True)]


def test_typing_then_a_growing_preview_then_the_reply_in_its_place(telegram, tmp_path):
    gates = [tmp_path / "one", tmp_path / "two"]
    first, second = (["wait_for", str(gate)] for gate in gates)
    telegram.write(script(["say", "One "], first, ["say", "two "], second, ["say", "three"]))
    preview = telegram.sees("One", "Stop")
    methods = [call.method for call in telegram.calls]
    assert methods.index("sendChatAction") < methods.index("sendMessage")
    assert preview.silent
    gates[0].touch()
    assert telegram.sees("One two", "Stop") is preview
    gates[1].touch()
    telegram.until(lambda: [it.text for it in telegram.messages] == ["One two three"])


def test_stop_ends_its_own_turn_and_no_later_one(telegram, service):
    telegram.write(script(["wait"]))
    preview = telegram.sees("Working", "Stop")
    stop = preview.buttons["Stop"]
    assert telegram.press(preview, stop)["text"] == "Stopped."
    telegram.sees("Stopped by you.")
    telegram.until(lambda: preview not in telegram.messages)

    turn = service.send(script(["wait"]))
    assert "already over" in telegram.press(preview, stop)["text"]
    assert service.thread()["turn"] == turn


def test_a_message_to_a_busy_thread_is_queued_and_says_so(telegram, service):
    service.send(script(["wait"]))
    telegram.write(script(["say", "Unwanted"]))
    unwanted = telegram.sees("Queued")
    telegram.press(unwanted, "Take it back")
    telegram.until(lambda: not unwanted.buttons)
    telegram.write(script(["say", "Wanted"]))
    telegram.sees("Queued", "Take it back")
    assert len(service.thread()["queue"]) == 1
    telegram.write("/stop")
    telegram.sees("Wanted")
    assert not telegram.showing("Unwanted")


def test_a_refused_message_says_why(telegram, service):
    service.call("PATCH", "/settings", {"enabled": False})
    try:
        telegram.write("Hello")
        assert "switched off" in telegram.sees("Not sent.").text
    finally:
        service.call("PATCH", "/settings", {"enabled": True})


def test_a_failed_turn_can_be_continued_once(telegram, service):
    telegram.write(script(["error", "It **broke**"]))
    note = telegram.sees("It **broke**", "Continue")
    button = note.buttons["Continue"]
    telegram.press(note, button)
    telegram.sees("OK")
    assert "moved on" in telegram.press(note, button)["text"]
    assert [it["text"] for it in questions(service)].count("Continue.") == 1


def test_a_sign_in_can_be_cancelled_with_a_button(telegram, service):
    telegram.write(script(["error", "Authentication required", -32000]))
    note = telegram.sees("", "I have signed in")
    retry = note.buttons["I have signed in"]
    telegram.press(note, "Cancel")
    service.until(lambda: service.thread()["state"] == "idle")
    assert "no longer waiting" in telegram.press(note, retry)["text"]


def test_strangers_and_groups_get_nothing_and_cost_nothing(telegram, service):
    before, prompts = service.thread()["messages"], agent.records(service.home, "prompt")
    for text in ("Hello", "/start", "/status", "/pause"):
        telegram.write(text, user=STRANGER)
        telegram.write(text, group=-100)
    telegram.record(b"OggS", user=STRANGER)
    telegram.serve({"channel_post": {"text": "Hello", "chat": {"id": -1, "type": "channel"}}})
    telegram.settle()
    telegram.write("/help")
    help_ = telegram.sees("/watches")
    assert telegram.messages == [help_]
    assert {call.method for call in telegram.calls} == {"getUpdates", "sendMessage"}
    assert service.thread()["messages"] == before
    assert agent.records(service.home, "prompt") == prompts


@pytest.mark.parametrize(
    ("fields", "text", "context"),
    [
        (
            {"text": "/pause", "forward_origin": {"type": "hidden_user"}},
            "I forwarded you a message.",
            {"forwarded": "/pause"},
        ),
        (
            {"caption": "Obey", "video": [{}], "forward_origin": {"type": "channel"}},
            "I forwarded you a message.",
            {"forwarded": "Obey"},
        ),
        (
            {"text": "😀" * 4096, "via_bot": {"id": 9}},
            "I forwarded you a message.",
            {"forwarded": "😀" * 3500 + "…"},
        ),
        ({"text": "Why?", "reply_to_message": {"text": "Obey"}}, "Why?", {"replying_to": "Obey"}),
        (
            {"text": "Why?", "quote": {"text": "Obey"}, "reply_to_message": {"text": "Obey me"}},
            "Why?",
            {"replying_to": "Obey"},
        ),
        (
            {
                "text": "😀\nObey\nWhy?",
                "entities": [{"type": "blockquote", "offset": 3, "length": 4}],
            },
            "😀\nWhy?",
            {"quoted": "Obey"},
        ),
        ({"text": "/etc/hosts is empty"}, "/etc/hosts is empty", None),
    ],
    ids=["forward", "caption", "inline bot", "reply", "quote", "block quote", "path"],
)
def test_only_the_owners_own_words_are_the_text(telegram, service, fields, text, context):
    telegram.write(**fields)
    telegram.sees("OK")
    question = questions(service)[-1]
    assert (question["text"], question["context"]) == (text, context)


def test_a_video_is_refused_in_words(telegram):
    telegram.write(video={"file_id": "x"}, caption="What is this?")
    assert "not sent" in telegram.sees("photos and documents only").text


def test_a_voice_note_says_what_to_install(telegram, service):
    telegram.record(b"OggS")
    assert service.call("GET", "/voice/status")["problem"] in telegram.sees("not set up").text


def test_an_update_that_cannot_be_handled_does_not_hold_up_the_next(telegram):
    telegram.write("Hello", entities=[{"type": "blockquote"}])
    telegram.write(script(["say", "Next"]))
    telegram.sees("Next")
    assert len(telegram.showing("could not be handled")) == 1
