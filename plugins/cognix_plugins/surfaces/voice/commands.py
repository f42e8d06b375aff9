"""`cognix voice`. Each command imports its work when it runs, so `cognix --help` stays light."""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from cognix.plugin import ToolError

from .models import DEFAULT_VOICE, DEFAULT_WHISPER, Models, missing_extra

if TYPE_CHECKING:
    from cognix.client import Client


@click.group(invoke_without_command=True, subcommand_metavar="[download]")
@click.option("--file", type=click.File("rb"), help="Take one question from this audio file.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the spoken reply."
)
@click.option("--no-interrupt", is_flag=True, help="Do not listen while speaking: for speakers.")
@click.pass_context
def voice(ctx: click.Context, file: BinaryIO | None, out: Path | None, no_interrupt: bool) -> None:
    """Talk with Cognix, through a microphone or with audio files."""
    if ctx.invoked_subcommand:
        return
    if out and not file:
        raise click.UsageError("--out goes with --file.")
    if out and out.suffix.lower() not in (".wav", ".ogg"):
        raise click.UsageError("--out must end in .wav or .ogg.")
    if out and not out.parent.is_dir():
        raise click.UsageError(f"There is no folder {out.parent} for --out.")

    async def talk(client: "Client") -> bool:
        from .talk import with_file, with_microphone

        if file is None:
            await with_microphone(client, interruptible=not no_interrupt)
        return await with_file(client, file, out)

    _run(talk)


@voice.command()
@click.argument("voices", metavar="[VOICE]...", nargs=-1)
@click.option("--whisper", metavar="REPOSITORY", help=f"Instead of {DEFAULT_WHISPER}.")
def download(voices: tuple[str, ...], whisper: str | None) -> None:
    """Download the models that are missing, and any that you name.

    A VOICE is the name of a Piper voice, such as pt_BR-faber-medium.
    """

    async def fetch(client: "Client") -> bool:
        from .download import fetch_voice, fetch_whisper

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
        return True

    _run(fetch)


def _run(work: Callable[["Client"], Awaitable[bool]]) -> None:
    if problem := missing_extra():
        raise click.ClickException(problem)

    import trio

    from cognix.client import ApiError, NotRunningError, connect

    async def connected() -> bool:
        async with connect(surface="voice", start=True) as client:
            return await work(client)

    try:
        sys.exit(0 if trio.run(connected) else 1)
    except* (ApiError, NotRunningError, ToolError, OSError) as group:
        raise click.ClickException(str(_first(group))) from None
    except* KeyboardInterrupt:
        sys.exit(130)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
