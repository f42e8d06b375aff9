"""A process that holds the model: it embeds new passages, answers queries, and exits when idle.

Its arguments are the index file, a folder to download into, and the model's folder if the owner
has one. Each line in is a JSON list of phrasings. Each line out is a JSON object with one key:
`nearest` answers the oldest line not yet answered, `progress` is a sentence or null, and `ready`
says that the model is loaded.
"""

import json
import os
import queue
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .encoder import FILES, MODEL, Encoder
from .index_file import discard
from .vectors import Vectors

_IDLE_SECONDS = 600
_PROGRESS_SECONDS = 2


def main(index_file: Path, downloads: Path, own_model: Path | None = None) -> None:
    os.nice(5)
    encoder = Encoder(own_model or download(downloads))
    file = index_file.with_name("docs-vectors.db")
    try:
        _serve(Vectors(file, index_file, encoder))
    except sqlite3.DatabaseError:
        discard(file)  # The next start makes it again.
        raise


def download(folder: Path) -> Path:
    """Fetch the files that `folder` lacks. With all of them there, it needs no network."""
    for name in FILES:
        if not (folder / name).exists():
            _fetch(name, folder)
    return folder


def _fetch(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options |= {"disable": False, "mininterval": _PROGRESS_SECONDS, "leave": False}
            super().__init__(*args, **options)  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > 2**20:
                size = f"{self.n // 2**20} of {int(self.total) // 2**20} MB"
                _say(progress=f"Downloading {name} for search by meaning: {size}.")

    hf_hub_download(MODEL, name, local_dir=folder, tqdm_class=Progress)


def _serve(vectors: Vectors) -> None:
    requests = queue.SimpleQueue[list[str]]()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    work: Iterator[None] | None = _embed(vectors)
    while True:
        if work and next(work, True):
            work = None
        try:
            phrasings = requests.get(block=not work, timeout=_IDLE_SECONDS)
        except queue.Empty:
            if work:
                continue
            return
        if not vectors.is_current:
            work = _embed(vectors)
            next(work, None)
        _say(nearest=[vectors.nearest(phrasing) for phrasing in phrasings])


def _embed(vectors: Vectors) -> Iterator[None]:
    """Embed one passage at each step, so that a query waits for no more than that."""
    tell_at = time.monotonic() + _PROGRESS_SECONDS
    for step, (done, total) in enumerate(vectors.update()):
        if not step:
            _say(ready=True)
        if time.monotonic() >= tell_at:
            _say(progress=f"Preparing search by meaning: {done} of {total} passages.")
            tell_at += _PROGRESS_SECONDS
        yield
    _say(progress=None)


def _listen(requests: queue.SimpleQueue[list[str]]) -> None:
    # Not sys.stdin, whose lock this thread would hold while the interpreter exits.
    for line in os.fdopen(0, "rb", buffering=0):
        requests.put(json.loads(line))


def _say(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
