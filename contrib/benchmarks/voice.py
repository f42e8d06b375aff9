"""Word error rate, time to first sound, and Cognix's overhead against the bare speech libraries.

    python contrib/benchmarks/voice.py MODELS

MODELS is a folder that `cognix voice download` has filled. It needs `espeak-ng` on PATH. All the
speech is synthetic, and the sentences were written by a model.
"""

import base64
import contextlib
import io
import re
import statistics
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import _harness as harness
import trio
from faster_whisper import WhisperModel
from piper import PiperVoice

from cognix.client import connect
from cognix.plugin import Json
from cognix.testing import Service
from cognix_plugins.surfaces.voice.audio import decode, encode
from cognix_plugins.surfaces.voice.conversation import Conversation
from cognix_plugins.surfaces.voice.hearing import DECODING, THREADS
from cognix_plugins.surfaces.voice.models import Models
from cognix_plugins.surfaces.voice.speaker import Speaker

SENTENCES = {
    "en": [
        "Which agents are still working on the project?",
        "Remind me tomorrow morning to call the dentist.",
        "How do I change the language of the answers?",
        "Tell me when the tests have finished.",
        "What did we decide about the database last week?",
        "Remember that I prefer short answers.",
        "Why did the last build fail?",
        "Send me a summary every day after lunch.",
        "How much have I spent this month?",
        "Undo the last change and show me the settings.",
    ],
    "pt": [
        "Quais agentes ainda estão trabalhando no projeto?",
        "Amanhã de manhã preciso ligar para o dentista.",
        "Como posso mudar o idioma das respostas?",
        "Avise quando os testes terminarem.",
        "O que decidimos sobre o banco de dados na semana passada?",
        "Lembre que eu prefiro respostas curtas.",
        "Por que a última compilação falhou?",
        "Mande um resumo todos os dias depois do almoço.",
        "Quanto eu gastei neste mês?",
        "Desfaça a última mudança e mostre as configurações.",
    ],
}
SETTLE_SECONDS = 0.3
"""The libraries' threads spin for a while after their work."""
QUESTION = SENTENCES["en"][0]
REPLY = "Two agents are still working, and one is waiting for you."
"""The brain gives this at once."""

BRAIN = f"""
import json, sys
def send(**frame): print(json.dumps({{"jsonrpc": "2.0", **frame}}), flush=True)
for frame in map(json.loads, sys.stdin):
    if frame["method"] == "session/prompt":
        content = {{"type": "text", "text": {REPLY!r}}}
        update = {{"sessionUpdate": "agent_message_chunk", "content": content}}
        send(method="session/update", params={{"sessionId": "s", "update": update}})
    can = {{"mcpCapabilities": {{"http": True}}}}
    result = dict(protocolVersion=1, agentCapabilities=can, sessionId="s", stopReason="end_turn")
    send(id=frame.get("id"), result=result)
"""


def espeak(text: str, voice: str) -> bytes:
    command = ["espeak-ng", "-v", voice, "-s", "150", "--stdout", text]
    return subprocess.run(command, capture_output=True, check=True).stdout


def piper_wav(piper: PiperVoice, text: str) -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as writer:
        piper.synthesize_wav(text, writer)
    return file.getvalue()


def as_opus(wav: bytes) -> bytes:
    return encode(decode(wav, max_seconds=60), "ogg")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def word_errors(said: list[str], heard: list[str]) -> int:
    """Levenshtein's distance."""
    row = list(range(len(heard) + 1))
    for count, word in enumerate(said, 1):
        above, row = row, [count]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]


def transcribe(service: Service, audio: bytes) -> Json:
    return service.call("POST", "/voice/transcribe", {"audio": base64.b64encode(audio).decode()})


def accuracy(service: Service, models: Models) -> Iterator[list[str]]:
    speakers: list[tuple[str, str, Callable[[str], bytes]]] = [
        ("en", "espeak-ng", lambda text: espeak(text, "en-us")),
        ("pt", "espeak-ng", lambda text: espeak(text, "pt-br")),
    ]
    for language, path in models.voices().items():
        if language in SENTENCES:
            speakers.append((language, path.stem, partial(piper_wav, PiperVoice.load(path))))
    for language, name, say in speakers:
        said = SENTENCES[language]
        heard = [transcribe(service, as_opus(say(text))) for text in said]
        errors = sum(
            word_errors(words(s), words(h["text"])) for s, h in zip(said, heard, strict=True)
        )
        total = len(words(" ".join(said)))
        detected = sum(each["language"] == language for each in heard)
        rate = f"{errors / total:.0%} ({errors} of {total})"
        yield [language, name, rate, f"{detected} of {len(said)}"]


async def first_sound(service: Service, audio: bytes) -> float:
    """From the end of a question until `cognix voice` has the first sentence to play."""
    times: list[float] = []

    async def play(wav: bytes) -> None:
        times.append(harness.since(start))

    async with (
        connect(surface="voice", home=service.home) as client,
        trio.open_nursery() as nursery,
    ):
        nursery.start_soon((speaker := Speaker(client, play)).run)
        start = time.perf_counter()
        await Conversation(client, speaker).once(decode(audio, max_seconds=60))
        speaker.finish()
    return times[0]


def speed(service: Service, models: Models, rounds: int) -> Iterator[list[str]]:
    whisper = WhisperModel(str(models.whisper), "cpu", compute_type="int8", cpu_threads=THREADS)
    piper = PiperVoice.load(models.voices()["en"])
    audio = as_opus(piper_wav(piper, QUESTION))
    speak = {"text": REPLY, "language": "en", "format": "wav"}

    def bare_hearing(language: str | None) -> object:
        return list(whisper.transcribe(io.BytesIO(audio), language, vad_filter=True, **DECODING)[0])

    def our_first_sound() -> float:
        with contextlib.redirect_stdout(io.StringIO()):
            return trio.run(first_sound, service, audio)

    hearing = partial(harness.timed, lambda: transcribe(service, audio))
    contests: dict[str, tuple[Callable[[], float], Callable[[], object]]] = {
        "Speech to text": (hearing, lambda: bare_hearing(None)),
        "Speech to text, the library being told the language": (
            hearing,
            lambda: bare_hearing("en"),
        ),
        "Text to speech": (
            partial(harness.timed, lambda: service.call("POST", "/voice/speak", speak)),
            lambda: piper_wav(piper, REPLY),
        ),
        "End of a question to first sound": (
            our_first_sound,
            lambda: (bare_hearing(None), piper_wav(piper, REPLY)),
        ),
    }
    for name, (ours, bare) in contests.items():
        pairs = []
        for _ in range(rounds + 1):
            time.sleep(SETTLE_SECONDS)
            first = ours()
            time.sleep(SETTLE_SECONDS)
            pairs.append((first, harness.timed(bare)))
        own, library = map(statistics.median, zip(*pairs[1:], strict=True))  # the first warms up
        yield [name, f"{own:.0f}", f"{library:.0f}", f"{own / library:.2f}"]
    service.stop()
    service.start()
    yield ["The same, with no model loaded", f"{our_first_sound():.0f}", "", ""]


def main() -> None:
    options = harness.parser(__doc__, rounds=7)
    options.add_argument("models", type=Path)
    options.add_argument("--only", choices=["accuracy", "speed"])
    arguments = options.parse_args()
    models = Models(arguments.models.resolve())
    if problem := models.problem():
        sys.exit(problem)
    brain = {"protocol": "acp", "command": [sys.executable, "-c", BRAIN], "allow_unproven": True}
    config = {"brain": "quick", "brains": {"quick": brain}, "voice": {"models": models.folder}}
    print(harness.machine())
    with (
        tempfile.TemporaryDirectory() as home,
        Service(Path(home), config, timeout=harness.TIMEOUT) as service,
    ):
        if arguments.only != "speed":
            print()
            header = ["Language", "Speaker", "Word error rate", "Language detected"]
            harness.print_table(header, accuracy(service, models))
        if arguments.only != "accuracy":
            print()
            header = ["Median", "Cognix, ms", "Bare libraries, ms", "Ratio"]
            harness.print_table(header, speed(service, models, arguments.rounds))


if __name__ == "__main__":
    harness.run(main)
