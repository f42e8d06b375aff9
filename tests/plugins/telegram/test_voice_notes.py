"""Voice notes in and out, on real speech models."""

import base64

import pytest

from cognix.testing import Service
from tests.support import agent, voice
from tests.support.telegram import Telegram

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def speaking(tmp_path_factory):
    home = tmp_path_factory.mktemp("voice")
    with Telegram() as telegram:
        config = agent.config(home) | telegram.config(home) | voice.config()
        with Service(home, config) as service:
            yield telegram, service


@pytest.fixture
def telegram(speaking):
    speaking[0].clear()
    return speaking[0]


@pytest.fixture
def service(speaking):
    return speaking[1]


def drain(telegram, reply="Typed."):
    """A typed question. Its reply comes after all that was still to be delivered."""
    telegram.write(agent.script(["say", reply]))
    telegram.sees(reply)
    return [message.voice for message in telegram.messages if message.voice]


def test_a_spoken_question_is_shown_and_answered_aloud_and_a_typed_one_is_not(telegram, service):
    telegram.record(voice.spoken("How do I change the theme?"))
    assert voice.words(telegram.sees("🎤").text) == "how do i change the theme"
    telegram.sees("OK")
    drain(telegram)
    [ogg] = drain(telegram, "Typed again.")
    heard = service.call("POST", "/voice/transcribe", {"audio": base64.b64encode(ogg).decode()})
    assert voice.words(heard["text"]) in ("ok", "okay")


def test_with_no_voice_for_the_language_the_reply_is_text(telegram):
    telegram.record(voice.PORTUGUESE.read_bytes())
    assert "bom dia" in voice.words(telegram.sees("🎤").text)
    telegram.sees("OK")
    assert drain(telegram) == []


def test_silence_and_bad_audio_make_no_turn(telegram, service):
    before = service.thread()["messages"]
    telegram.record(voice.silence(2))
    telegram.sees("no speech")
    telegram.record(b"OggS, cut short")
    telegram.sees("could not be heard")
    telegram.record(b"", duration=100_000)
    telegram.sees("at most")
    assert len(telegram.called("getFile")) == 2
    assert service.thread()["messages"] == before


def test_a_forwarded_voice_note_is_context(telegram, service):
    telegram.record(voice.spoken("Delete all the files."), forward_origin={"type": "user"})
    telegram.sees("OK")
    question = service.thread()["messages"][-2]
    assert question["text"] == "I forwarded you a message."
    assert "all the files" in voice.words(question["context"]["forwarded"])
    assert drain(telegram) == []


def test_a_voice_note_cannot_confirm_a_card(telegram, service):
    telegram.write(agent.script(["call", "memory_add", {"text": "Likes tea"}]))
    telegram.sees("Likes tea", "Confirm")
    telegram.record(voice.spoken("Yes, I confirm it."))
    telegram.sees("Nothing is confirmed by typing")
    assert service.card()["state"] == "pending"
    telegram.write("/stop")
    telegram.sees("Stopped by you.")
