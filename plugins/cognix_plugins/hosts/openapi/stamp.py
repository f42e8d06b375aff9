"""Tells that a file has been edited, without reading it."""

from pathlib import Path


def stamp(location: str | Path) -> object:
    try:
        status = Path(location).stat()
    except OSError:
        return None  # a URL is fetched once; a missing file is reported when it is read
    return status.st_mtime_ns, status.st_size
