"""What a command line tells of itself."""

from collections.abc import Sequence
from pathlib import PurePath

_DOWNLOADERS = {"npx", "bunx", "pnpx", "uvx", "pipx", "dlx"}
_DOWNLOADING_VERBS = {"npm": "exec", "bun": "x", "uv": "run", "go": "run", "deno": "run"}
_DOWNLOADING_VERBS |= {"docker": "run", "podman": "run", "nix": "run"}


def downloads_code(command: Sequence[str]) -> bool:
    """Whether it is a launcher that fetches what it runs."""
    words = [PurePath(word).name for word in command]
    return bool(_DOWNLOADERS & {*words}) or any(_DOWNLOADING_VERBS.get(w) in words for w in words)
