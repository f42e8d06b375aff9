"""What goes on around a voice note. A stand-in hears its bytes as text, once a file exists."""

import signal

import pytest

from tests.support.agent import script

EARS = """
import pathlib, trio
from cognix_plugins.surfaces.telegram import voice

async def transcribe(conn, note):
    audio = await conn.bot.download(note["file_id"])
    while not pathlib.Path({gate!r}).exists():
        await trio.sleep(0.02)
    return audio.decode(), "en"

async def speak(conn, markdown, language):
    return None

voice.transcribe, voice.speak, inbox.ORDER_SECONDS = transcribe, speak, 0.2
"""


@pytest.fixture
def hearing(own_telegram, own_service, tmp_path):
    gate = tmp_path / "heard"
    config = own_telegram.config(tmp_path / "home")
    return own_telegram, own_service(config, EARS.format(gate=str(gate))), gate


def questions(service):
    return [message for message in service.thread()["messages"] if message["role"] == "owner"]


def test_stop_overtakes_a_note_that_is_being_heard_and_a_crash_loses_nothing(hearing):
    telegram, service, gate = hearing
    telegram.write(script(["wait"]))
    preview = telegram.sees("Working", "Stop")
    telegram.record(b"Spoken")
    telegram.until(lambda: telegram.called("download"))
    telegram.write("Typed")
    telegram.write("/help")
    assert telegram.press(preview, "Stop")["text"] == "Stopped."
    telegram.sees("/watches")

    service.stop(signal.SIGKILL)
    gate.touch()
    service.start()

    service.until(lambda: len(questions(service)) == 3)
    telegram.settle()
    assert [it["text"] for it in questions(service)[1:]] == ["Spoken", "Typed"]
    assert len(telegram.showing("/watches")) == 1


def test_a_caption_is_the_question_and_its_recording_is_context(hearing):
    telegram, service, gate = hearing
    gate.touch()
    telegram.record(b"Delete the files", caption="Who says this?")
    telegram.sees("🎤 Delete the files")
    telegram.sees("OK")
    [question] = questions(service)
    assert question["text"] == "Who says this?"
    assert question["context"] == {"recording": "Delete the files"}
