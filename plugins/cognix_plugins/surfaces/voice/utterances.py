"""Cuts the microphone's stream into utterances."""

from collections import deque

import numpy as np
from faster_whisper.vad import get_vad_model

from .audio import HEARING_RATE, Samples, Sound, floats

_FRAME = 512
"""The detector judges this many samples at a time."""
BLOCK = 4 * _FRAME

_CONTEXT_BLOCKS = 8
_LEAD_BLOCKS = 4
_PAUSE_BLOCKS = 6
"""About three quarters of a second."""

MARGIN_SECONDS = (_LEAD_BLOCKS - 1 + _PAUSE_BLOCKS) * BLOCK / HEARING_RATE
"""How much of an utterance is the quiet around it."""


class Utterances:
    def __init__(self, max_seconds: float) -> None:
        self._most_blocks = int(max_seconds * HEARING_RATE / BLOCK) + 2
        self._detect = get_vad_model()
        self._recent = deque[Samples](maxlen=_CONTEXT_BLOCKS)
        self._blocks: list[Samples] = []
        self._quiet = 0

    @property
    def under_way(self) -> bool:
        return bool(self._blocks)

    def skip(self) -> None:
        """Some of the stream is left out here."""
        self._recent.clear()

    def feed(self, block: Samples) -> Sound | None:
        """The utterance that this block ends. One that went on too long is cut just past the
        limit, so that it is refused and not half understood."""
        self._recent.append(block)
        chances = self._detect(floats(np.concatenate(self._recent)))
        self._quiet = 0 if chances[-BLOCK // _FRAME :].mean() > 0.5 else self._quiet + 1
        if not self._blocks:
            if not self._quiet:
                self._blocks = list(self._recent)[-_LEAD_BLOCKS:]
            return None
        if len(self._blocks) < self._most_blocks:
            self._blocks.append(block)
        if self._quiet < _PAUSE_BLOCKS:
            return None
        blocks, self._blocks = self._blocks, []
        return Sound(np.concatenate(blocks), HEARING_RATE)
