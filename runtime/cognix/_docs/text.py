"""Read a file as text, however it was saved."""

import codecs
import re
from pathlib import Path

MAX_FILE_BYTES = 10 * 2**20
MAX_FILE_LINES = 250_000

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_STRAYS_AS_CP1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_NON_LATIN_WORD = re.compile(rb"[\x80-\xff]{4}")


class Unusable(Exception):
    """A file cannot be indexed. The message says why in a few words."""


def read_text(file: Path) -> str:
    """Return the file's text, with plain newlines and no control characters."""
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Unusable(unreadable(error)) from error
    if len(data) > MAX_FILE_BYTES:
        raise Unusable(f"larger than {MAX_FILE_BYTES // 2**20} MiB")
    text, controls = _CONTROL.subn("", re.sub(r"\r\n?", "\n", _decode(data)))
    if controls > max(2, len(text) // 20):
        raise Unusable("binary")
    if text.count("\n") > MAX_FILE_LINES:
        raise Unusable(f"longer than {MAX_FILE_LINES:,} lines")
    return text


def unreadable(error: OSError) -> str:
    return f"unreadable ({error.strerror})"


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if b"\0" in data:
        even, odd = data[::2].count(0), data[1::2].count(0)
        if max(even, odd) > max(len(data) // 4, 10 * min(even, odd)):
            return data.decode("utf-16-be" if even > odd else "utf-16-le", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _decode_legacy(data)


def _decode_legacy(data: bytes) -> str:
    if b"\0" in data:
        raise Unusable("binary")
    # Detectors guess badly among Western encodings, so only other scripts are left to one.
    if _NON_LATIN_WORD.search(data):
        valid = len(data.decode(errors="ignore").encode()) - len(data.decode("ascii", "ignore"))
        strays = data.decode(errors="replace").count("\ufffd")
        if valid < 4 * strays:
            import charset_normalizer

            if guess := charset_normalizer.from_bytes(data).best():
                return str(guess)
    return data.decode(errors="surrogateescape").translate(_STRAYS_AS_CP1252)
