"""All that needs no speech library: the routes' guards, and following a reply."""

import subprocess
import sys

import pytest
import trio

from cognix.client import ApiError, Card, as_record, connect
from cognix.testing import Service
from cognix_plugins.surfaces.voice.answer import Answer, read_out
from cognix_plugins.surfaces.voice.models import Models
from tests.support import agent

INSTALL = "pip install 'cognix-copilot[voice]'"
HIDE_THE_EXTRA = "import sys; sys.modules.update(av=None, numpy=None, faster_whisper=None)"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("voice")
    (home / "sitecustomize.py").write_text(HIDE_THE_EXTRA)
    with Service(home, agent.config(home), env={"PYTHONPATH": str(home)}) as service:
        yield service


class Notepad:
    """Stands where the speaker would."""

    def __init__(self):
        self.said = []

    def say(self, text, language):
        self.said.append(text)

    def forget(self):
        self.said.append("(silence)")

    async def until(self, count):
        while len(self.said) < count:  # noqa: ASYNC110
            await trio.sleep(0.01)


@pytest.fixture
async def client(service):
    async with connect(surface="voice", home=service.home) as client:
        yield client


def answer(service, client, *steps, language="en"):
    turn = service.send(agent.script(*steps), enqueue=True)
    return Answer(client, notepad := Notepad(), turn, language), notepad


def test_the_service_is_healthy_and_voice_says_what_to_install(service):
    status, health = service.call("GET", "/voice/status"), service.call("GET", "/health")
    command = [sys.executable, "-m", "cognix", "voice"]
    done = subprocess.run(command, env=service.env, capture_output=True, text=True)

    assert (status["ready"], status["languages"]) == (False, [])
    assert INSTALL in status["problem"]
    assert not health["problems"]
    assert INSTALL not in str(health["warnings"])
    assert (done.returncode, done.stderr) == (1, f"Error: {status['problem']}\n")


@pytest.mark.parametrize(
    ("route", "body", "why"),
    [
        ("transcribe", {"audio": "AAAA"}, INSTALL),
        ("transcribe", {"audio": "não"}, "not base64"),
        ("transcribe", {"audio": 1}, "`audio` must be a text"),
        ("transcribe", [], "JSON object"),
        ("sentences", {"text": "", "final": "yes"}, "true or false"),
        ("sentences", {"text": "", "final": True, "x": 1}, "unknown key"),
        ("sentences", {"text": "a" * 50_001, "final": True}, "over 50,000"),
        ("speak", {"text": "Hi", "language": "en", "format": "wav"}, INSTALL),
        ("speak", {"text": "Hi", "language": "en", "format": "mp3"}, '"wav" or "ogg"'),
        ("speak", {"text": "Hello. " * 1000, "language": "en", "format": "ogg"}, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(service, route, body, why):
    response = service.http.post(f"/voice/{route}", json=body)

    assert response.status_code == 400
    assert why in response.json()["error"]["message"]


async def test_speech_starts_at_the_first_sentence_and_the_thread_keeps_the_marks(
    service, client, tmp_path, nursery
):
    steps = [["say", "## Status\n- *", "*Pu"], ["wait_for", str(tmp_path / "go")]]
    reply, notepad = answer(service, client, *steps, ["say", "mp*", "* is `off`"])
    nursery.start_soon(lambda: reply.follow(patient=True))

    await notepad.until(1)
    (tmp_path / "go").touch()
    await notepad.until(2)

    assert notepad.said == ["Status", "Pump is off"]
    assert service.reply(reply.turn)["text"] == "## Status\n- **Pump** is `off`"


async def test_only_the_reply_to_the_spoken_question_is_spoken(service, client, tmp_path):
    service.send(agent.script(["wait_for", str(tmp_path / "go")], ["say", "Typed."]), enqueue=True)
    reply, notepad = answer(service, client, ["think", "Hm. "], ["say", "Spoken."])
    (tmp_path / "go").touch()

    assert await reply.follow(patient=True)
    assert notepad.said == ["Spoken."]


async def test_with_no_voice_the_reply_is_printed_safely(service, client, capsys):
    reply, notepad = answer(service, client, ["say", "Olá\x1b[2J."], language=None)

    assert await reply.follow(patient=True)
    assert notepad.said == []
    shown = capsys.readouterr().out
    assert "Olá" in shown
    assert "\x1b" not in shown


async def test_a_reply_too_long_to_speak_is_still_printed(service, client, capsys):
    reply, _ = answer(service, client, ["say_much", 60_000], ["say", "End."])

    assert await reply.follow(patient=True)
    assert capsys.readouterr().out.endswith("End.\n")


async def test_a_stop_from_another_surface_silences_the_reply(service, client):
    reply, notepad = answer(service, client, ["say", "One. Tw"], ["wait"])

    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: reply.follow(patient=True))
        await notepad.until(1)
        service.call("POST", "/stop", {"turn": reply.turn})

    assert notepad.said == ["One.", "(silence)"]


async def test_a_failure_is_spoken(service, client):
    reply, notepad = answer(service, client, ["error", "The pump burst"])

    assert not await reply.follow(patient=True)
    assert "The pump burst" in notepad.said[0]


async def test_a_class_2_card_is_read_out_and_cannot_be_confirmed(service, client, capsys):
    reply, notepad = answer(service, client, ["call", "memory_add", {"text": "Likes tea"}])

    assert not await reply.follow(patient=False)
    card = service.card()
    with pytest.raises(ApiError) as refusal:
        await client.request("POST", f"/actions/{card['id']}/confirm")
    service.call("POST", f"/actions/{card['id']}/deny")

    assert refusal.value.status == 403
    assert card["title"] in notepad.said
    assert "web page or the terminal" in notepad.said[-1]
    assert f"cognix confirm {card['id']}" in capsys.readouterr().out


def test_a_plan_is_counted_aloud_and_its_steps_are_not_read(capsys):
    call = {"tool": "api_call", "arguments": {}}
    step = {"call": call, "title": "Close an issue", "diff": "+closed", "state": "pending"}
    plan = {"id": "a_1", "class": 2, "created_at": None, "by": "by Cognix", "steps": [step] * 500}
    plan |= {"title": "500 × Close", "counts": ["500 × Close"], "diff": "+closed\n" * 500}
    notepad = Notepad()

    read_out(as_record(Card, step | plan), notepad)

    assert notepad.said == [
        "A plan is waiting, with 500 changes.",
        "It cannot be confirmed by voice. Use the web page or the terminal.",
    ]
    assert capsys.readouterr().out.count("\n") == 5


def test_a_folder_of_models_says_what_it_has_and_lacks(tmp_path):
    for name in ("pt_BR-a-low.onnx", "pt_BR-a-low.onnx.json", "de_DE-no-config.onnx"):
        (tmp_path / name).touch()

    assert Models(tmp_path).voices() == {"pt": tmp_path / "pt_BR-a-low.onnx"}
    assert "cognix voice download" in Models(tmp_path).problem()
