"""Speech to text: Silero finds the speech, then Whisper writes it down."""

import math
import os
from collections.abc import Collection
from pathlib import Path
from statistics import fmean

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.transcribe import Segment
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from .audio import Sound, floats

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
_CLEARLY_BETTER = 0.25
"""In log probability a token. A short phrase fits about as well in any language."""
_SPEECH = VadOptions(min_speech_duration_ms=120)


def speech_in(sound: Sound) -> NDArray[np.float32] | None:
    """The parts where someone speaks. Given silence or noise, Whisper invents a phrase."""
    audio = floats(sound.samples)
    spans = get_speech_timestamps(audio, _SPEECH) if len(audio) else []
    return np.concatenate([audio[span["start"] : span["end"]] for span in spans]) if spans else None


def _fit(segments: list[Segment]) -> float:
    return fmean(segment.avg_logprob for segment in segments) if segments else -math.inf


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=THREADS)
        # Most of the time goes on encoding, and the library would do it once for the language
        # and again for the words.
        self._encode, self._model.encode = self._model.encode, self._encode_once
        self._encoded: tuple[bytes, object] = b"", None

    def transcribe(self, speech: NDArray[np.float32], likely: Collection[str]) -> tuple[str, str]:
        """The words and their language.

        When Whisper is unsure of that, it leans to English. So the two likeliest of `likely` are
        both written down, and the second wins if its words fit the sound clearly better.
        """
        language, *others = self._languages(speech, likely)
        segments = self._read(speech, language)
        for other in others:
            if _fit(reading := self._read(speech, other)) > _fit(segments) + _CLEARLY_BETTER:
                language, segments = other, reading
        self._encoded = b"", None  # no sound is kept
        return "".join(segment.text for segment in segments).strip(), language

    def _read(self, speech: NDArray[np.float32], language: str) -> list[Segment]:
        segments, _ = self._model.transcribe(
            speech, language, initial_prompt=_VOCABULARY, **DECODING
        )
        return list(segments)

    def _languages(self, speech: NDArray[np.float32], likely: Collection[str]) -> list[str]:
        if not self._model.model.is_multilingual:
            return ["en"]
        features = self._model.feature_extractor(speech)[:, :-1]  # as `transcribe` cuts them
        ranked: list[tuple[str, float]] = self._model.detect_language(features=features)[2]
        best, chance = ranked[0]
        return [best] if chance >= _SURE else [code for code, _ in ranked if code in likely][:2]

    def _encode_once(self, features: NDArray[np.float32]) -> object:
        if (key := features.tobytes()) != self._encoded[0]:
            self._encoded = key, self._encode(features)
        return self._encoded[1]
