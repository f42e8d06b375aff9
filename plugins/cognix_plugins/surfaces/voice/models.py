"""What speech needs on this machine: the extra, and a folder of models."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from attrs import frozen

DEFAULT_WHISPER = "openai/whisper-small"
DEFAULT_VOICE = "en_US-ljspeech-medium"

_LIBRARIES = ("av", "faster_whisper", "piper", "safetensors", "sounddevice")


def missing_extra() -> str | None:
    """What to install, if anything."""
    if all(map(find_spec, _LIBRARIES)):
        return None
    pip = f"{shlex.quote(sys.executable)} -m pip"  # under pipx, the shell's pip is another one
    return f"Voice is not installed. Run: {pip} install 'cognix-copilot[voice]'"


@frozen
class Models:
    """A folder of models. It is read on each use, so a download needs no restart."""

    folder: Path

    @property
    def whisper(self) -> Path:
        return self.folder / "whisper"

    def problem(self) -> str | None:
        """Why speech cannot be understood yet."""
        # Without its tokenizer, faster-whisper would fetch one from the hub unasked.
        if all((self.whisper / name).is_file() for name in ("model.bin", "tokenizer.json")):
            return None
        return f"There is no speech model in {self.whisper}. Run: cognix voice download"

    def voices(self) -> dict[str, Path]:
        """The newest Piper voice of each language."""
        whole = (path for path in self.folder.glob("*.onnx") if Path(f"{path}.json").is_file())
        by_age = sorted(filter(Path.is_file, whole), key=lambda path: path.stat().st_mtime)
        return {language_of(path.stem): path for path in by_age}


def language_of(name: str) -> str:
    """The code that opens a language tag or a voice's name: `pt` for `pt-BR`."""
    return name.replace("-", "_").partition("_")[0].lower()
