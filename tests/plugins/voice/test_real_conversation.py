"""Talking and interrupting, on real models. The room stands in for the two devices."""

import math

import pytest
import trio

from cognix.client import connect
from cognix.testing import Service
from tests.support import agent, voice

pytestmark = pytest.mark.real

SCRIPTED = """
import pathlib, runpy, sys
class Agent(runpy.run_path({agent!r})["Agent"]):
    def answer(self, text):
        super().answer("The owner writes:\\n" + pathlib.Path({script!r}).read_text())
Agent(sys.argv[1], sys.argv[2:]).run()
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("voice")
    config = agent.config(home)
    # The agent takes its script from the prompt, and nobody can pronounce one.
    (home / "agent.py").write_text(SCRIPTED.format(agent=agent.__file__, script=str(home / "next")))
    config["brains"]["fake"]["command"][2] = str(home / "agent.py")
    with Service(home, {**config, **voice.config()}, timeout=150) as service:
        yield service


class Room:
    """A sentence plays until it is cut off, or until the test lets it `finish`."""

    def __init__(self, service, client):
        from cognix_plugins.surfaces.voice.speaker import Speaker

        self.service = service
        self.speaker = Speaker(client, self._play)
        self.playing = None
        self.played = []
        self._air, self.blocks = trio.open_memory_channel(0)
        self._finished = trio.Event()

    def script(self, *steps):
        (self.service.home / "next").write_text(agent.script(*steps))

    async def say(self, text, *, then_pause=True):
        from cognix_plugins.surfaces.voice.audio import decode

        await self.sound(decode(voice.spoken(text, "wav"), max_seconds=math.inf).samples)
        if then_pause:
            await self.pause()

    async def pause(self):
        """Returns once the utterance has been attended to, since only then is more taken."""
        await self.sound(voice.speech("Stop.").samples[:1].repeat(24_000))

    async def sound(self, samples):
        from cognix_plugins.surfaces.voice.utterances import BLOCK

        for start in range(0, len(samples) - BLOCK + 1, BLOCK):
            await self._air.send(samples[start : start + BLOCK])

    async def hears(self, sentence):
        """Let earlier sentences finish, and wait until this one is playing."""
        with trio.fail_after(100):
            while not (self.playing and sentence in self.playing):
                if self.playing:
                    self._finished.set()
                await trio.sleep(0.01)

    async def falls_silent(self):
        while self.speaker.audible:
            self._finished.set()
            await trio.sleep(0.01)

    async def _play(self, wav):
        self.playing, self._finished = self.speaker.audible, trio.Event()
        self.played.append(self.playing)
        try:
            await self._finished.wait()
        finally:
            self.playing = None


@pytest.fixture
async def room(service):
    from cognix_plugins.surfaces.voice.conversation import Conversation
    from cognix_plugins.surfaces.voice.utterances import Utterances

    async with (
        connect(surface="voice", home=service.home) as client,
        trio.open_nursery() as nursery,
    ):
        room = Room(service, client)
        listen = Conversation(client, room.speaker).listen
        nursery.start_soon(listen, room.blocks, Utterances(180))
        yield room
        nursery.cancel_scope.cancel()
    if turn := service.thread()["turn"]:
        service.call("POST", "/stop", {"turn": turn})


def questions(service):
    return [voice.words(m["text"]) for m in service.thread()["messages"] if m["role"] == "owner"]


async def test_speech_cuts_off_the_reply_and_stop_ends_its_turn(service, room):
    room.script(["say", "First of all. Second of all. Third"], ["wait"])
    await room.say("Tell me a long story.")
    await room.hears("First of all.")
    turn = service.thread()["turn"]

    await room.say("Stop.", then_pause=False)
    assert room.playing is None
    await room.pause()

    assert service.reply(turn)["outcome"] == "interrupted"
    assert "story" in questions(service)[-1]
    room.script(["say", "It is noon."])
    await room.say("What time is it?")
    await room.hears("It is noon.")
    assert room.played == ["First of all.", "It is noon."]


async def test_its_own_echo_makes_no_turn_and_the_sentence_goes_on(service, room, capsys):
    room.script(["say", "The weather is very nice today."])
    await room.say("Good morning.")
    await room.hears("The weather")

    for echo in ("The weather is very nice", "One second.", "The weather is very nice"):
        await room.say(echo)
        await room.hears("The weather")

    assert "morning" in questions(service)[-1]
    assert room.played == ["The weather is very nice today."] * 3
    assert "microphone hears Cognix" in capsys.readouterr().err


async def test_yes_does_not_confirm_a_class_2_card_and_the_screen_does(service, room):
    room.script(["call", "memory_add", {"text": "Likes tea"}], ["say", "Noted."])
    await room.say("Remember that I like tea.")
    await room.hears("cannot be confirmed by voice")

    await room.falls_silent()
    await room.say("Yes.")
    await room.hears("A card is waiting.")

    assert (service.card()["state"], service.thread()["queue"]) == ("pending", [])
    service.call("POST", f"/actions/{service.card()['id']}/confirm")
    await room.hears("Noted.")


async def test_a_reversible_card_is_confirmed_by_voice(service, room):
    service.call("PATCH", "/settings", {"confirm_reversible": True})
    room.script(["call", "settings_set", {"changes": {"show_thinking": True}}], ["say", "Done."])
    service.call("PATCH", "/settings", {"show_thinking": False})
    await room.say("Show me what you are thinking.")
    await room.hears("Say confirm or deny.")

    await room.falls_silent()
    await room.say("Yes.")
    await room.hears("Done.")

    assert service.call("GET", "/settings")["show_thinking"] is True
    assert service.call("GET", "/actions")["actions"][-1]["surface"] == "voice"
