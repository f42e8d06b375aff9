"""Read a doc file as text, or say why it cannot be indexed."""

import os
import re
from pathlib import Path

from cognix.plugin import NotTextError, decode_text

MAX_FILE_BYTES = 10 * 2**20
MAX_PDF_BYTES = 50 * 2**20
MAX_FILE_LINES = 250_000

FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=[\w#\"'\[-]|\1)(.*?)^\1 *$", re.S | re.M)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_MARKDOWN_SIGN = re.compile(r"^(?:#{1,6} +\S|```)", re.M)


class Unusable(Exception):
    """A file cannot be indexed. The message says why in a few words."""


def read_text(file: Path) -> str:
    """Return the file's text, with plain newlines and no control characters."""
    return as_text(read_bytes(file, MAX_FILE_BYTES))


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        with file.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            data = stream.read(min(size, limit) + 1)
    except OSError as error:
        raise Unusable(unreadable(error)) from error
    if len(data) > limit:
        raise too_large(limit)
    return data


def as_text(data: bytes) -> str:
    try:
        text, controls = _CONTROL.subn("", decode_text(data))
    except NotTextError as error:
        raise Unusable(str(error)) from error
    if controls > max(2, len(text) // 20):
        raise Unusable("binary")
    if text.count("\n") > MAX_FILE_LINES:
        raise Unusable(f"longer than {MAX_FILE_LINES:,} lines")
    return text


def real_path(path: Path | str) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop.


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def unreadable(error: OSError) -> str:
    return f"unreadable ({error.strerror})"


def too_large(limit: int) -> Unusable:
    return Unusable(f"larger than {limit // 2**20} MiB")


def without_controls(text: str) -> str:
    return _CONTROL.sub("", text)


def fenced(code: str, language: str = "") -> str:
    """A Markdown code block, whatever fences the code holds itself."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return "\n".join([fence + language, code.strip("\n").rstrip(), fence])


def printable(name: str) -> str:
    """Escape the bytes and control characters that a file name may hold and text may not."""
    if name.isprintable():
        return name
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


def is_rest(suffix: str, text: str) -> bool:
    """Plain text is read as reStructuredText, unless it looks like Markdown."""
    return suffix in (".rst", ".rest") or (suffix == ".txt" and not _MARKDOWN_SIGN.search(text))
