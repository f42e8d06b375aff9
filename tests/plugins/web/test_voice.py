"""Push to talk on Chromium's test microphone. Hearing and speaking are played by the test."""

import base64
import io
import wave

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import last_reply, press, say, wait_until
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
        page.reload()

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
def voice(visit):
    return Voice(visit(service_workers="block"))


def test_only_a_spoken_question_is_answered_aloud_from_its_first_sentence(service, voice, tmp_path):
    page, go = voice.page, tmp_path / "go"
    say(page, "Typed")
    expect(last_reply(page)).to_contain_text("OK")
    voice.talk("")
    expect(page.locator(".toast")).to_contain_text("no words")
    assert (len(service.thread()["messages"]), voice.said) == (2, [])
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
    voice.talk(agent.script(["say", "This is one sentence. This is another. This is the third."]))
    expect(page.locator("body")).to_have_attribute("data-sound", "playing")

    if how == "Esc":
        page.keyboard.press("Escape")
    else:
        page.get_by_role("button", name="Speak", exact=True).press("Enter")

    expect(page.locator("body")).to_have_attribute("data-sound", "ended")
    expect(page.get_by_role("button", name="Stop speaking")).to_be_hidden()
    assert "This is the third." not in voice.said


def test_the_microphone_says_what_is_missing_when_voice_is_not_set_up(service, page):
    press(page, "Speak")

    expect(page.locator(".toast")).to_contain_text(service.call("GET", "/voice/status")["problem"])
