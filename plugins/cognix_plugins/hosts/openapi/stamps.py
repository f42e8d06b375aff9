"""Tells whether a file has been edited, without reading it."""

from pathlib import Path


def stamp(path: Path) -> object:
    """A value that changes when the file is edited."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None  # a missing file is reported when it is read
    return status.st_mtime_ns, status.st_size
