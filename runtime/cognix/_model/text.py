"""Text as people save it, and as a card must show it."""

import json
import unicodedata
from pathlib import Path

from .errors import ConfigError

_HIDING_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"}
_BLANK_LETTERS = {
    *(0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0),
    *range(0x180B, 0x1810),
    *range(0xFE00, 0xFE10),
    *range(0xE0100, 0xE01F0),
}


class NotTextError(ConfigError, ValueError):
    """Bytes could be read as text only by a guess. The message says where, and what to do."""


def decode_text(data: bytes, origin: Path | str = "it") -> str:
    """Return the text of a file that someone saved, with plain newlines.

    The file is UTF-8, unless its byte-order mark says UTF-16 or UTF-32. Anything else raises
    `NotTextError`, whose message begins with `origin`.
    """
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        if b"\0" in data:
            raise _binary(data, origin) from None
        line = len(error.object[: error.start + 1].splitlines())
        raise NotTextError(
            f"{origin} is not UTF-8 text: line {line} has the byte "
            f"0x{error.object[error.start]:02X}. Correct that, or convert it all to UTF-8."
        ) from None
    if "\0" in text or b"\0" in data[:2]:  # with a NUL up front, UTF-16 was only a guess
        raise _binary(data, origin)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _binary(data: bytes, origin: Path | str) -> NotTextError:
    return NotTextError(
        f"{origin} is binary, not text: it has a NUL byte at offset {data.index(0)}. "
        "If it is meant as text, convert it to UTF-8."
    )


def visible(text: str) -> str:
    """The text with each invisible, control or direction-changing character spelled out."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    hidden = {ord(char): f"<U+{ord(char):04X}>" for char in set(text) if _hides(char)}
    return text.translate(hidden) if hidden else text


def legible(text: str) -> str:
    """As `visible`, for a text that nobody confirms: emoji and joined scripts stay whole."""
    if text.isascii() and text.isprintable():
        return text
    return text.translate({ord(it): visible(it) for it in set(text) - set("\u200c\u200d\ufe0f")})


def _hides(char: str) -> bool:
    if char in " \n":
        return False
    return unicodedata.category(char) in _HIDING_CATEGORIES or ord(char) in _BLANK_LETTERS


def not_utf8(part: str, error: UnicodeDecodeError) -> str:
    byte = error.object[error.start]
    return f"{part} must be UTF-8, and has the byte 0x{byte:02X} at offset {error.start}."
