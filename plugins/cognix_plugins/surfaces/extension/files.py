"""What the extension writes: the page, a first config, and the daemon's address for the host."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cognix.plugin import JsonObject, config_path

_FIRST_CONFIG = '[host]\nkind = "picode"\n'


def write_page(folder: Path) -> str | None:
    """Put this version's chat beside the start page. Gives the problem, if it cannot."""
    from cognix_plugins.surfaces.web import export_page

    try:
        export_page(folder / "ui")
    except OSError as error:
        return f"The chat page cannot be written: {error}"
    return None


def offer_config() -> None:
    """Make PiCode the host, unless the owner has a config."""
    config_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError), config_path().open("x", encoding="utf-8") as file:
        file.write(_FIRST_CONFIG)


@contextmanager
def published(access: JsonObject) -> Iterator[None]:
    """Keep `extension.json` for the block. One that a successor has written meanwhile stays."""
    path = config_path().with_name("extension.json")
    with tempfile.TemporaryDirectory(prefix=".extension-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(access) + "\n")
        ours = draft.open("rb")  # while it is open, no other file can have its number
        draft.replace(path)
    with ours:
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(ours.fileno()), path.stat()):
                    path.unlink()
