"""Choosing the language. The scores are like whisper-small's, which is too slow for a test."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

pytestmark = pytest.mark.real  # it needs the extra


@pytest.mark.parametrize(
    ("chances", "fits", "language"),
    [
        ({"en": 0.65, "la": 0.08, "pt": 0.003, "de": 0.001}, {"en": -1.1, "pt": -0.5}, "pt"),
        ({"it": 0.3, "pt": 0.2, "en": 0.1}, {"pt": -1.2, "en": -0.5}, "en"),
        ({"en": 0.58, "pt": 0.01}, {"en": -0.74, "pt": -0.7}, "en"),
        ({"pt": 0.5, "en": 0.4}, {"pt": None, "en": -2.0}, "en"),
        ({"fr": 0.9, "en": 0.05, "pt": 0.01}, {"fr": -0.9}, "fr"),
    ],
    ids=["leans to English", "English fits", "a near tie", "no words in one", "sure"],
)
def test_an_unsure_language_is_settled_by_the_words(monkeypatch, chances, fits, language):
    from cognix_plugins.surfaces.voice import hearing

    def transcribe(speech, code, **options):
        segment = SimpleNamespace(text=f" Said in {code}", avg_logprob=fits[code])
        return [segment] if fits[code] else [], None

    model = MagicMock(transcribe=transcribe)
    model.detect_language.return_value = None, None, list(chances.items())
    monkeypatch.setattr(hearing, "WhisperModel", lambda *arguments, **options: model)

    heard = hearing.Whisper("folder").transcribe(None, ["en", "pt", "de"])

    assert heard == (f"Said in {language}", language)
