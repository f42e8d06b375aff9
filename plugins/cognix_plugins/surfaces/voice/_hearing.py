"""Speech to text: Silero finds the speech, then Whisper writes it down."""

import os
from collections.abc import Collection
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from ._audio import Sound, floats

THREADS = min(8, os.cpu_count() or 1)
DECODING = {
    "beam_size": 1,
    "best_of": 1,
    "temperature": (0, 0.5),  # the second is for a first try that repeats itself without end,
    "log_prob_threshold": None,  # and not for one that is only unsure
    "condition_on_previous_text": False,
}

_VOCABULARY = "Cognix. Stop."
"""Without it, Whisper misspells the first and often mishears the second when it comes alone."""
_SURE = 0.8
_SPEECH = VadOptions(min_speech_duration_ms=120)


def speech_in(sound: Sound) -> NDArray[np.float32] | None:
    """The parts where someone speaks. Given silence or noise, Whisper invents a phrase."""
    audio = floats(sound.samples)
    spans = get_speech_timestamps(audio, _SPEECH) if len(audio) else []
    return np.concatenate([audio[span["start"] : span["end"]] for span in spans]) if spans else None


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=THREADS)
        # Most of the time goes on encoding, and the library would do it once for the language
        # and again for the words.
        self._encode, self._model.encode = self._model.encode, self._encode_once
        self._encoded: tuple[bytes, object] = b"", None

    def transcribe(self, speech: NDArray[np.float32], likely: Collection[str]) -> tuple[str, str]:
        """The words and their language. A word or two rarely settle that: then `likely` does."""
        language = self._language(speech, likely)
        segments, _ = self._model.transcribe(
            speech, language, initial_prompt=_VOCABULARY, **DECODING
        )
        return "".join(segment.text for segment in segments).strip(), language

    def _language(self, speech: NDArray[np.float32], likely: Collection[str]) -> str:
        if not self._model.model.is_multilingual:
            return "en"
        features = self._model.feature_extractor(speech)[:, :-1]  # as `transcribe` cuts them
        ranked: list[tuple[str, float]] = self._model.detect_language(features=features)[2]
        return next(code for code, chance in ranked if chance >= _SURE or code in likely)

    def _encode_once(self, features: NDArray[np.float32]) -> object:
        if (key := features.tobytes()) != self._encoded[0]:
            self._encoded = key, self._encode(features)
        return self._encoded[1]
