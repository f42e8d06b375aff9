"""The routes and `cognix voice --file`, on real models. All the speech is synthetic."""

import base64
import io
import os
import random
import signal
import subprocess
import sys
import wave
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from cognix.testing import Service
from tests.support import agent, voice

pytestmark = pytest.mark.real

QUESTION = "How do I change the language?"
HUB_VARIABLES = ("HF_HUB_", "SSL_CERT_")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("voice")
    with Service(home, {**agent.config(home), **voice.config()}, timeout=150) as service:
        yield service


def transcribe(service, audio):
    return service.http.post("/voice/transcribe", json={"audio": base64.b64encode(audio).decode()})


def speak(service, text, language="en", kind="wav"):
    said = service.call(
        "POST", "/voice/speak", {"text": text, "language": language, "format": kind}
    )
    return said["audio"] and base64.b64decode(said["audio"])


def cognix_voice(service, *arguments):
    hub = {name: value for name, value in os.environ.items() if name.startswith(HUB_VARIABLES)}
    command = [sys.executable, "-m", "cognix", "voice", *arguments]
    return subprocess.run(command, env=service.env | hub, capture_output=True, text=True)


def wav(pcm, *, rate=16_000, channels=1):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, 2, rate, 0, "NONE", ""))
        writer.writeframes(pcm)
    return file.getvalue()


def engines(service):
    children = psutil.Process(service.pid).children()
    return [child for child in children if is_alive(child) and ".engine" in child.cmdline()[-1]]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE and bool(process.cmdline())
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("kind", ["ogg", "webm", "stereo wav"])
def test_english_is_understood(service, kind):
    sound = voice.speech(QUESTION)
    stereo = wav(sound.samples.repeat(2).tobytes(), rate=sound.rate, channels=2)

    heard = transcribe(service, stereo if kind == "stereo wav" else voice.spoken(QUESTION, kind))

    assert voice.words(heard.json()["text"]) == voice.words(QUESTION)
    assert heard.json()["language"] == "en"


@pytest.mark.parametrize(("kind", "mark"), [("wav", b"WAVE"), ("ogg", b"OpusHead")])
def test_what_is_spoken_is_heard_back_without_marks_code_or_addresses(service, kind, mark):
    reply = (
        "## Good morning\n**The water** is `ready` https://example.com/x\n```\nprint('zebra')\n```"
    )

    audio = speak(service, reply, "en-GB", kind)
    heard = voice.words(transcribe(service, audio).json()["text"])

    assert mark in audio[:64]
    # The voice varies from run to run, and now and then one word is misheard.
    assert len({"morning", "water", "ready"} & set(heard.split())) >= 2
    assert not [word for word in ("hash", "asterisk", "example", "zebra") if word in heard]


def test_nothing_is_spoken_with_no_voice_or_no_prose(service):
    assert service.call("GET", "/voice/status")["languages"] == ["en"]
    assert speak(service, "Bom dia.", "pt") is None
    assert speak(service, "```\nx = 1\n```") is None


@pytest.mark.parametrize(
    "pcm", [b"", bytes(64_000), random.Random(0).randbytes(64_000)], ids=["empty", "quiet", "hiss"]
)
def test_silence_and_noise_are_no_words(service, pcm):
    assert transcribe(service, wav(pcm)).json() == {"text": "", "language": None}


@pytest.mark.parametrize(
    ("audio", "why"),
    [
        (lambda: b"", "corrupt"),
        (lambda: b"Not audio at all.", "corrupt"),
        (lambda: voice.spoken(QUESTION, "ogg")[:40], "corrupt"),
        (lambda: voice.spoken(QUESTION, "webm")[:100], "corrupt"),
        (lambda: b"ffconcat version 1.0\nfile config.toml\n", "corrupt"),
        (lambda: wav(bytes(2 * 8000 * 181), rate=8000), "longer than 180 seconds"),
    ],
    ids=["empty", "text", "cut ogg", "cut webm", "playlist", "long"],
)
def test_corrupt_or_long_audio_is_refused(service, audio, why):
    response = transcribe(service, audio())

    assert response.status_code == 400
    assert why in response.json()["error"]["message"]


def test_the_longest_audio_fits_in_a_request(service):
    assert transcribe(service, voice.silence(180, "wav")).json()["text"] == ""


def test_a_turn_runs_while_speech_is_stuck(service):
    transcribe(service, wav(b""))
    for engine in (stuck := engines(service)):
        engine.suspend()
    with ThreadPoolExecutor() as pool:
        try:
            hearing = pool.submit(transcribe, service, wav(b""))
            assert service.ask("Hello")["text"] == "OK"
            assert not hearing.done()
        finally:
            for engine in stuck:
                engine.resume()

    assert hearing.result().is_success


def test_a_file_is_answered_with_a_file(service, tmp_path):
    (tmp_path / "question.webm").write_bytes(voice.spoken(QUESTION, "webm"))

    done = cognix_voice(service, "--file", tmp_path / "question.webm", "--out", tmp_path / "a.ogg")

    question = service.thread()["messages"][-2]
    assert (done.returncode, done.stdout) == (0, f"You: {question['text']}\nOK\n")
    assert voice.words(question["text"]) == voice.words(QUESTION)
    assert transcribe(service, (tmp_path / "a.ogg").read_bytes()).json()["text"]


def test_portuguese_is_understood_and_with_no_voice_answered_in_text(service, tmp_path):
    done = cognix_voice(service, "--file", voice.PORTUGUESE, "--out", tmp_path / "a.wav")

    assert "bom dia como posso mudar" in voice.words(done.stdout)
    assert done.stdout.endswith("\nOK\n")
    assert "no voice for `pt`" in done.stderr
    assert not (tmp_path / "a.wav").exists()


def test_silence_makes_no_turn_and_approves_no_card(service, tmp_path):
    (tmp_path / "quiet.ogg").write_bytes(voice.silence(2))
    turn = service.send(agent.script(["call", "memory_add", {"text": "Likes tea"}]))
    card, before = service.card(), service.thread()

    done = cognix_voice(service, "--file", tmp_path / "quiet.ogg")

    assert (done.returncode, done.stderr) == (1, "Nothing was heard.\n")
    assert (service.card(), service.thread()["queue"]) == (card, [])
    assert len(service.thread()["messages"]) == len(before["messages"])
    service.call("POST", "/stop", {"turn": turn})


def test_models_unload_when_idle_and_die_with_the_service(tmp_path):
    with Service(tmp_path, {"brain": "none", **voice.config(idle_seconds=1)}) as service:
        transcribe(service, wav(b""))
        [idle] = engines(service)
        service.until(lambda: not is_alive(idle))

        service.call("POST", "/voice/warm")
        busy = service.until(lambda: engines(service))
        service.stop(signal.SIGKILL)
        service.until(lambda: not any(map(is_alive, busy)))


def test_a_download_mends_a_running_service_and_a_broken_model_is_named(tmp_path):
    with Service(tmp_path, {"brain": "none", "voice": {"models": "models"}}) as service:
        assert "cognix voice download" in str(service.call("GET", "/health")["warnings"])

        done = cognix_voice(service, "download", "--whisper", "openai/whisper-tiny")

        assert done.returncode == 0, done.stderr
        assert "voice download" not in str(service.call("GET", "/health")["warnings"])
        assert service.call("GET", "/voice/status")["languages"] == ["en"]
        (tmp_path / "models/whisper/model.bin").write_bytes(b"cut short")
        assert "cannot be loaded" in transcribe(service, voice.spoken(QUESTION)).text


def test_a_mistyped_voice_is_refused_with_an_example(service):
    done = cognix_voice(service, "download", "portuguese")

    assert done.returncode == 1
    assert "not the name of a Piper voice, such as en_US" in done.stderr
