"""Keeps what a YAML file parses to, since parsing takes over a second for each megabyte.

It is pickled, because JSON has neither YAML's numbers as keys nor its aliases. Written out, those
could be of any size.
"""

import contextlib
import gzip
import hashlib
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from cognix.plugin import Json

_FORMAT = b"1"
"""Change it whenever the same text would parse to something else."""


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def parsed_once(folder: Path, source: str, data: bytes, parse: Callable[[], Json]) -> Json:
    """Only a source's latest version is kept. A copy that cannot be used only costs the time."""
    path = folder / hashlib.sha256(source.encode(errors="replace")).hexdigest()[:20]
    version = _FORMAT + hashlib.sha256(data).digest()
    with contextlib.suppress(Exception), gzip.open(path) as kept:  # damage can raise anything
        if kept.read(len(version)) == version:
            content = _DataOnly(kept).load()
            kept.read()  # the checksum is at the end
            return content
    content = parse()
    if isinstance(content, dict):  # any page or text parses, but is no part of a spec
        with contextlib.suppress(OSError, RecursionError):
            _keep(path, version, content)
    return content


def _keep(path: Path, version: bytes, content: Json) -> None:
    for folder in path.parent.parent, path.parent:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        with gzip.open(new := Path(scratch, path.name), "wb", compresslevel=1) as file:
            file.write(version)
            pickle.dump(content, file)
        new.replace(path)
