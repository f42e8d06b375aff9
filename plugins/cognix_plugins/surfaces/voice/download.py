"""Fetches models from the hub, with its progress bars. A model appears whole or not at all."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from huggingface_hub import hf_hub_download

from cognix.plugin import ToolError

from .convert import SOURCES, convert
from .models import DEFAULT_VOICE, Models

_VOICES = "rhasspy/piper-voices"
_VOICE_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")


def fetch_whisper(models: Models, repository: str) -> None:
    with _scratch(models) as scratch:
        for name in SOURCES:
            _fetch(repository, name, scratch)
        try:
            convert(scratch, scratch / "converted")
        except KeyError as error:
            raise ToolError(f"{repository} is not a Whisper model: it has no {error}.") from None
        shutil.rmtree(models.whisper, ignore_errors=True)
        (scratch / "converted").rename(models.whisper)


def fetch_voice(models: Models, name: str) -> None:
    if not (parts := _VOICE_NAME.fullmatch(name)):
        raise ToolError(f"{name} is not the name of a Piper voice, such as {DEFAULT_VOICE}.")
    locale, language, speaker, quality = parts.groups()
    path = f"{language}/{locale}/{speaker}/{quality}/{name}"
    with _scratch(models) as scratch:
        for file in [_fetch(_VOICES, path + suffix, scratch) for suffix in (".onnx.json", ".onnx")]:
            file.replace(models.folder / file.name).touch()


@contextmanager
def _scratch(models: Models) -> Iterator[Path]:
    """Not the hub's cache, which would keep the originals at four times the size."""
    models.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".download-", dir=models.folder) as scratch:
        yield Path(scratch)


def _fetch(repository: str, path: str, folder: Path) -> Path:
    try:
        return Path(hf_hub_download(repository, path, local_dir=folder))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ToolError(f"Could not download {path} from {repository}: {reason}") from error
