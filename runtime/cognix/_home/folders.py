"""Where Cognix keeps its files."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import platformdirs
from attrs import frozen

DESCRIPTIONS = "api-spec"
"""The folder's name for a host's own descriptions, and so the start of their pages' paths."""
_LEAST_ROOM = 2**20


@frozen
class Home:
    """One owner's folders: `COGNIX_HOME` for both, or the platform's own."""

    config_dir: Path
    data_dir: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder).expanduser().absolute()
        return cls(path, path)

    @classmethod
    def locate(cls) -> Self:
        if folder := os.environ.get("COGNIX_HOME"):
            return cls.at(folder)
        return cls(platformdirs.user_config_path("cognix"), platformdirs.user_data_path("cognix"))

    def create(self) -> None:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)

    def why_unwritable(self) -> str | None:
        """Found by trying, for a failure that could not tell its own cause."""
        try:
            self.create()
            with tempfile.TemporaryFile(dir=self.data_dir) as file:
                file.write(os.urandom(_LEAST_ROOM))  # zeros may take no room
        except OSError as error:
            return f"{self.data_dir} cannot be written: {error.strerror}."
        return None

    @property
    def config(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def service_file(self) -> Path:
        return self.data_dir / "service.json"

    @property
    def lock_file(self) -> Path:
        return self.data_dir / "service.lock"

    @property
    def token_file(self) -> Path:
        return self.data_dir / "owner-token"

    @property
    def log_file(self) -> Path:
        return self.data_dir / "service.log"

    @property
    def database(self) -> Path:
        return self.data_dir / "cognix.db"

    @property
    def docs_index(self) -> Path:
        return self.data_dir / "docs-index.db"

    @property
    def docs_copies(self) -> Path:
        return self.data_dir / "docs-copies"

    @property
    def hosts_cache(self) -> Path:
        return self.data_dir / "hosts-cache"

    def site_copy(self, host: str, address: str) -> Path:
        name = re.sub(r"[^\w.-]+", "-", urlsplit(address).hostname or "").strip(".-")[:100]
        return self.docs_copies / f"site-{digest(f'{host} {address}')}" / (name or "site")

    def descriptions_copy(self, app: str) -> Path:
        """`app` tells the host from any other, and from the next one under its name."""
        return self.docs_copies / f"host-{digest(app)}" / DESCRIPTIONS

    @property
    def brains_dir(self) -> Path:
        return self.data_dir / "brains"

    @property
    def proofs_dir(self) -> Path:
        return self.data_dir / "proofs"

    @property
    def agents_dir(self) -> Path:
        return self.data_dir / "agents"

    @property
    def plugins_dir(self) -> Path:
        return self.data_dir / "plugins"


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone from the first byte."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def stamp(files: Iterable[str | Path]) -> str:
    """A text that changes when one of the files does. None of them is opened."""
    stamps = []
    for file in files:
        try:
            status = Path(file).stat()
        except OSError:
            stamps.append("-")
        else:
            stamps.append(f"{status.st_mtime_ns}:{status.st_size}")
    return " ".join(stamps)


def digest(text: str) -> str:
    """A file name that stands for the text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]
