"""`cognix voice`. Each command imports its work when it runs, so `cognix --help` stays light."""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cognix.plugin import ToolError

from ._models import DEFAULT_VOICE, DEFAULT_WHISPER, Models, missing_extra

if TYPE_CHECKING:
    from cognix.client import Client


@click.group()
def voice() -> None:
    """Talk with Cognix, through a microphone or with audio files."""


@voice.command()
@click.argument("voices", metavar="[VOICE]...", nargs=-1)
@click.option("--whisper", metavar="REPOSITORY", help=f"Instead of {DEFAULT_WHISPER}.")
def download(voices: tuple[str, ...], whisper: str | None) -> None:
    """Download the models that are missing, and any that you name.

    A VOICE is the name of a Piper voice, such as pt_BR-faber-medium.
    """

    async def fetch(client: "Client") -> int:
        from ._download import fetch_voice, fetch_whisper

        models = Models(Path((await client.request("GET", "/voice/status"))["models"]))
        for name in voices if voices or models.voices() else [DEFAULT_VOICE]:
            click.echo(f"Downloading the voice {name}...", err=True)
            fetch_voice(models, name)
        if whisper or models.problem():
            click.echo(f"Downloading and converting {whisper or DEFAULT_WHISPER}...", err=True)
            fetch_whisper(models, whisper or DEFAULT_WHISPER)
        click.echo(f"Voice is ready, and speaks: {', '.join(sorted(models.voices()))}.")
        click.echo(f"The models are in {models.folder}.")
        await client.request("GET", "/voice/status")  # which withdraws its complaint
        return 0

    _run(fetch)


def _run(work: Callable[["Client"], Awaitable[int]]) -> None:
    if problem := missing_extra():
        raise click.ClickException(problem)

    import trio

    from cognix.client import ApiError, NotRunningError, connect

    async def connected() -> int:
        async with connect(surface="voice", start=True) as client:
            return await work(client)

    try:
        sys.exit(trio.run(connected))
    except* (ApiError, NotRunningError, ToolError, OSError) as group:
        raise click.ClickException(str(_first(group))) from None
    except* KeyboardInterrupt:
        sys.exit(130)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
