"""The child process that holds the models. It answers each line of JSON with one line."""

import base64
import json
import os
import queue
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from cognix.plugin import JsonObject, ToolError

if TYPE_CHECKING:
    from piper import PiperVoice

    from .hearing import Whisper

T = TypeVar("T")

_PAUSE_SECONDS = 0.15


def transcribe(audio: str, model: str, likely: list[str], max_seconds: float) -> JsonObject:
    from .audio import decode

    sound = decode(base64.b64decode(audio), max_seconds=max_seconds)

    from .hearing import speech_in

    if (speech := speech_in(sound)) is not None:
        text, language = _load(_whisper, model).transcribe(speech, likely)
        if any(map(str.isalnum, text)):
            return {"text": text, "language": language}
    return {"text": "", "language": None}


def speak(sentences: list[str], voice: str, kind: Literal["wav", "ogg"]) -> JsonObject:
    import numpy as np

    from .audio import Sound, encode

    piper = _load(_piper, voice)
    rate = piper.config.sample_rate
    pause = np.zeros(int(rate * _PAUSE_SECONDS), np.int16)
    chunks = [chunk for sentence in sentences for chunk in piper.synthesize(sentence)]
    if not chunks:
        return {"audio": None}
    samples = np.concatenate([part for c in chunks for part in (c.audio_int16_array, pause)])
    return {"audio": base64.b64encode(encode(Sound(samples, rate), kind)).decode()}


def load_whisper(model: str) -> JsonObject:
    _load(_whisper, model)
    return {}


def load_voice(voice: str) -> JsonObject:
    from . import audio  # noqa: F401 (it takes a while, and `speak` will need it)

    _load(_piper, voice)
    return {}


def _load(loader: Callable[[str, int], T], path: str) -> T:
    try:
        return loader(path, Path(path).stat().st_mtime_ns)  # a new download is a new model
    except Exception as error:
        raise ToolError(
            f"The model {path} cannot be loaded: {error}. Delete it and run: cognix voice download"
        ) from error


@lru_cache(maxsize=1)
def _whisper(path: str, version: int) -> "Whisper":
    from .hearing import Whisper

    return Whisper(Path(path))


@lru_cache(maxsize=2)
def _piper(path: str, version: int) -> "PiperVoice":
    from piper import PiperVoice

    return PiperVoice.load(path)


_JOBS: dict[str, Callable[..., JsonObject]] = {
    "transcribe": transcribe,
    "speak": speak,
    "load_whisper": load_whisper,
    "load_voice": load_voice,
}


def _read(requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the service ends, however it ends. So does this, even in mid-work."""
    with open(0, "rb", closefd=False) as pipe:
        for line in pipe:
            requests.put(line)
    os._exit(0)


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints goes to the log
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read, args=[requests], daemon=True).start()
    while True:
        job, arguments = json.loads(requests.get())
        try:
            reply = _JOBS[job](**arguments)
        except ToolError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
