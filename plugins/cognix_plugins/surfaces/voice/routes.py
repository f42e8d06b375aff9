"""The routes under `/voice`, which every surface that listens or speaks shares."""

import base64
import json
import sys
from pathlib import Path

import trio
from attrs import frozen
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cognix.plugin import Attachment, ConfigError, JsonObject, Link, ToolError

from .models import Models, language_of, missing_extra
from .speakable import sentences
from .worker import Worker

MAX_SECONDS = 180
"""As 16 kHz WAV in base64, this much fits in one request."""
MAX_MARKDOWN = 50_000
MAX_SPOKEN = 5_000

_ALWAYS_LIKELY = ("en", "pt")
_ENGINE = (sys.executable, "-P", "-m", f"{__package__}.engine")


@frozen(kw_only=True)
class VoiceConfig:
    """The `[voice]` table of `config.toml`."""

    models: Path | None = None
    idle_seconds: float = 300


def attach(link: Link) -> Attachment:
    config = link.config(VoiceConfig)
    if config and not config.idle_seconds > 0:
        raise ConfigError("`voice.idle_seconds` must be more than 0.")
    voice = Voice(link, config)
    routes = [
        Route("/status", voice.status),
        Route("/warm", voice.warm, methods=["POST"]),
        Route("/transcribe", voice.transcribe, methods=["POST"]),
        Route("/sentences", voice.sentences, methods=["POST"]),
        Route("/speak", voice.speak, methods=["POST"]),
    ]
    return Attachment(run=voice.run, routes=routes)


class Voice:
    """Hearing and speaking have a process each, so "stop" never waits behind a long reply."""

    def __init__(self, link: Link, config: VoiceConfig | None) -> None:
        self._link = link
        self._configured = config is not None
        config = config or VoiceConfig()
        self._models = Models(config.models or link.folder / "models")
        self._ears = Worker(_ENGINE, config.idle_seconds)
        self._mouth = Worker(_ENGINE, config.idle_seconds)

    async def run(self) -> None:
        self._check()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._ears.run)
            nursery.start_soon(self._mouth.run)

    async def status(self, request: Request) -> Response:
        problem = self._check()
        return JSONResponse(
            {
                "ready": problem is None,
                "problem": problem,
                "languages": [] if missing_extra() else sorted(self._models.voices()),
                "max_seconds": MAX_SECONDS,
                "models": str(self._models.folder),
            }
        )

    async def warm(self, request: Request) -> Response:
        if self._check() is None:
            self._ears.hint("load_whisper", model=str(self._models.whisper))
            if voice := self._models.voices().get("en"):
                self._mouth.hint("load_voice", voice=str(voice))
        return JSONResponse({}, 202)

    async def transcribe(self, request: Request) -> Response:
        audio = (await _body(request, audio=str))["audio"]
        try:
            base64.b64decode(audio := "".join(audio.split()), validate=True)
        except ValueError:
            raise ToolError("`audio` is not base64.") from None
        if problem := self._check():
            raise ToolError(problem)
        voices = self._models.voices()
        heard = await self._ears.ask(
            "transcribe",
            audio=audio,
            model=str(self._models.whisper),
            likely=[*_ALWAYS_LIKELY, *voices],
            max_seconds=MAX_SECONDS,
        )
        if voice := voices.get(heard["language"]):  # it loads while the brain thinks
            self._mouth.hint("load_voice", voice=str(voice))
        return JSONResponse(heard)

    async def sentences(self, request: Request) -> Response:
        body = await _body(request, text=str, final=bool)
        return JSONResponse({"sentences": await _speakable(body["text"], final=body["final"])})

    async def speak(self, request: Request) -> Response:
        body = await _body(request, text=str, language=str, format=str)
        if (kind := body["format"]) not in ("wav", "ogg"):
            raise ToolError('`format` must be "wav" or "ogg".')
        spoken = await _speakable(body["text"], final=True)
        if sum(map(len, spoken)) > MAX_SPOKEN:
            raise ToolError(f"The text is too long to speak: over {MAX_SPOKEN:,} characters.")
        if problem := missing_extra():
            raise ToolError(problem)
        said: JsonObject = {"audio": None}
        if spoken and (voice := self._models.voices().get(language_of(body["language"]))):
            said = await self._mouth.ask("speak", sentences=spoken, voice=str(voice), kind=kind)
        return JSONResponse({**said, "media_type": f"audio/{kind}"})

    def _check(self) -> str | None:
        """What is missing. Only an owner who wrote a `[voice]` table hears of it unasked."""
        problem = missing_extra() or self._models.problem()
        if self._configured:
            self._link.complain(problem)
        return problem


async def _speakable(markdown: str, *, final: bool) -> list[str]:
    if len(markdown) > MAX_MARKDOWN:
        raise ToolError(f"`text` is over {MAX_MARKDOWN:,} characters.")
    return await trio.to_thread.run_sync(lambda: sentences(markdown, final=final))


async def _body(request: Request, **fields: type) -> JsonObject:
    """A JSON object with exactly these fields."""
    try:
        body = json.loads((await request.body()).decode("utf-8-sig"))
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise ToolError("The body must be a JSON object in UTF-8.")
    if body.keys() - fields.keys():
        raise ToolError(f"The body has an unknown key. It takes: {', '.join(fields)}.")
    for name, kind in fields.items():
        if not isinstance(body.get(name), kind):
            raise ToolError(f"`{name}` must be {'true or false' if kind is bool else 'a text'}.")
    return body
