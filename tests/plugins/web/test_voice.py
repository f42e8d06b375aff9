"""Push to talk on Chromium's test microphone. Hearing and speaking are played by the test."""

import base64
import io
import wave

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    act,
    last_reply,
    press,
    reload,
    remember,
    say,
    settled,
    wait_until,
)
from tests.support import agent

pytestmark = pytest.mark.real

WEBM = b"\x1a\x45\xdf\xa3"


class Voice:
    def __init__(self, page):
        self.page, self.hears, self.seconds, self.recordings, self.said = page, "", 0.05, [], []
        ready = {"ready": True, "problem": None, "languages": ["en"], "max_seconds": 60}
        page.route("**/voice/status", lambda route: route.fulfill(json=ready))
        page.route("**/voice/transcribe", self.transcribe)
        page.route("**/voice/speak", self.speak)
        page.route("**/voice/warm", lambda route: route.fulfill(json={}))

    def transcribe(self, route):
        self.recordings.append(base64.b64decode(route.request.post_data_json["audio"]))
        route.fulfill(json={"text": self.hears, "language": "en"})

    def speak(self, route):
        self.said.append(route.request.post_data_json["text"])
        with wave.open(sound := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(int(16_000 * self.seconds)))
        route.fulfill(json={"audio": base64.b64encode(sound.getvalue()).decode()})

    def talk(self, words):
        """Hold the button for long enough to count as holding."""
        self.hears = words
        self.page.get_by_role("button", name="Speak", exact=True).hover()
        self.page.mouse.down()
        expect(self.page.get_by_text("Listening…")).to_be_visible()
        self.page.wait_for_timeout(600)
        self.page.mouse.up()


@pytest.fixture
def voice(page):
    return Voice(page)


def test_only_a_spoken_question_is_answered_aloud_from_its_first_sentence(service, voice, tmp_path):
    page, go = voice.page, tmp_path / "go"
    say(page, "Typed")
    expect(last_reply(page)).to_contain_text("OK")
    before = len(service.thread()["messages"])
    voice.talk("")
    expect(page.locator(".toast")).to_contain_text("no words")
    assert (len(service.thread()["messages"]), voice.said) == (before, [])
    assert voice.recordings[0].startswith(WEBM)

    start, end = "This is the first sentence. And then ", "the second.\n\n```\ncode\n```"
    voice.talk(agent.script(["say", start], ["wait_for", str(go)], ["say", end]))

    expect(page.locator(".bubble").last).to_have_text(voice.hears)
    assert wait_until(page, service, lambda: voice.said) == ["This is the first sentence."]
    go.touch()
    expect(page.get_by_role("button", name="Stop speaking")).to_be_hidden()
    assert voice.said[1:] == ["And then the second."]


@pytest.mark.parametrize("how", ["Esc", "speaking"])
def test_speech_is_interrupted_by(service, voice, how):
    page, voice.seconds = voice.page, 100
    page.evaluate("""() => {
        const { start } = AudioBufferSourceNode.prototype;
        AudioBufferSourceNode.prototype.start = function () {
          document.body.dataset.sound = "playing";
          this.addEventListener("ended", () => (document.body.dataset.sound = "ended"));
          start.call(this);
        };
    }""")
    words = "This is one sentence. This is another. This is the third. And"
    voice.talk(agent.script(["say", words], ["wait"]))
    expect(page.locator("body")).to_have_attribute("data-sound", "playing")

    if how == "Esc":
        page.keyboard.press("Escape")
    else:
        settled(page.get_by_role("button", name="Speak", exact=True)).press("Enter")

    expect(page.locator("body")).to_have_attribute("data-sound", "ended")
    expect(page.get_by_role("button", name="Stop speaking")).to_be_hidden()
    assert "This is the third." not in voice.said
    if how == "Esc":
        expect(page.locator(".marker").last).to_contain_text("Stopped by you")
    else:
        expect(page.get_by_text("Listening…")).to_be_visible()
        page.keyboard.press("Escape")


def test_a_recording_that_is_given_up_frees_the_microphone_and_sends_nothing(service, voice):
    page, voice.hears = voice.page, "Never sent"
    speak = page.get_by_role("button", name="Speak", exact=True)
    page.evaluate("""() => {
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        const allowed = new Promise((resolve) => (window.allow = resolve));
        window.tracks = [];
        navigator.mediaDevices.getUserMedia = async (wanted) => {
          const stream = await allowed.then(() => open(wanted));
          tracks.push(...stream.getTracks());
          return stream;
        };
    }""")

    def wait_until_freed(count):
        states = "tracks.map((track) => track.readyState)"
        wait_until(page, service, lambda: page.evaluate(states) == ["ended"] * count)

    def start():
        settled(speak).press("Enter")
        expect(page.get_by_text("Listening…")).to_be_visible()

    speak.click(delay=600)  # held, and let go to answer the browser's question
    page.evaluate("allow()")
    wait_until_freed(1)

    start()
    press(page, "Memory")
    wait_until_freed(2)
    page.keyboard.press("Escape")

    start()
    page.keyboard.press("Escape")
    wait_until_freed(3)

    held = []
    page.route("**/voice/transcribe", lambda route: held.append(route))
    voice.talk("Never sent")
    wait_until(page, service, lambda: held)
    page.keyboard.press("Escape")
    with page.expect_request_finished():
        voice.transcribe(held.pop())

    start()
    act(service, remember("A pause"))
    wait_until_freed(5)
    assert (len(voice.recordings), held) == (1, [])
    assert "Never sent" not in str(service.thread())


def test_the_microphone_says_what_is_missing_when_voice_is_not_set_up(service, page):
    reload(page)
    press(page, "Speak")

    expect(page.locator(".toast")).to_contain_text(service.call("GET", "/voice/status")["problem"])
