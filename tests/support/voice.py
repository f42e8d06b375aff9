"""Real speech models and synthetic speech, for tests marked `real`.

    with Service(home, {**agent.config(home), **voice.config()}) as service:
        audio = base64.b64encode(voice.spoken("What time is it?", "ogg")).decode()
        assert voice.words(service.call("POST", "/voice/transcribe", {"audio": audio})["text"])

The service needs no variables. This module can be imported without the `voice` extra.
"""

import fcntl
import re
from functools import cache
from pathlib import Path

from cognix_plugins.surfaces.voice.models import DEFAULT_VOICE, Models
from tests.support.tools import BIN

PORTUGUESE = Path(__file__).with_name("portuguese.ogg")
"""`espeak-ng -v pt-br -s 150 "Bom dia, como posso mudar o tema para escuro?"`, as OGG/Opus.
The test models understand it, and have no voice to answer it with."""


@cache
def models() -> Models:
    """The smallest Whisper and an English voice, downloaded once beside the other real tools."""
    found = Models(BIN.parent / "voice")
    found.folder.mkdir(parents=True, exist_ok=True)
    with (found.folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if found.problem() or not found.voices():
            from cognix_plugins.surfaces.voice.download import fetch_voice, fetch_whisper

            fetch_whisper(found, "openai/whisper-tiny")
            fetch_voice(found, DEFAULT_VOICE)
    return found


def config(**settings):
    """The `[voice]` table, to merge into a service's config."""
    return {"voice": {"models": models().folder, **settings}}


def spoken(text, kind="ogg"):
    """A `wav`, `ogg` or `webm` file of someone saying this in English. Always the same speech."""
    from cognix_plugins.surfaces.voice.audio import encode

    return encode(speech(text), kind)


def silence(seconds, kind="ogg"):
    import numpy as np

    from cognix_plugins.surfaces.voice.audio import Sound, encode

    return encode(Sound(np.zeros(int(seconds * 16_000), np.int16), 16_000), kind)


def words(text):
    """For comparing a transcript: lower case, with no punctuation."""
    return " ".join(re.findall(r"[\w']+", text.lower()))


@cache
def speech(text):
    import numpy as np
    from piper import SynthesisConfig

    from cognix_plugins.surfaces.voice.audio import Sound

    rate = _piper().config.sample_rate
    chunks = _piper().synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    pause = np.zeros(rate // 4, np.int16)
    return Sound(np.concatenate([pause, *(c.audio_int16_array for c in chunks), pause]), rate)


@cache
def _piper():
    from piper import PiperVoice

    return PiperVoice.load(models().voices()["en"])
