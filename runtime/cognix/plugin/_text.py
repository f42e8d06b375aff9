"""Text as people save it, and as a card must show it."""

import codecs
import unicodedata

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_HIDING_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"}
_BLANK_LETTERS = {
    *(0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0),
    *range(0x180B, 0x1810),
    *range(0xFE00, 0xFE10),
    *range(0xE0100, 0xE01F0),
}


def decode_text(data: bytes) -> str:
    """The text of a file that someone typed, whatever its byte-order mark and line endings."""
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def visible(text: str) -> str:
    """The text with each invisible, control or direction-changing character spelled out."""
    return "".join(f"<U+{ord(char):04X}>" if _hides(char) else char for char in text)


def legible(text: str) -> str:
    """As `visible`, for a text that nobody confirms: emoji and joined scripts stay whole."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(char if char in "\u200c\u200d\ufe0f" else visible(char) for char in text)


def _hides(char: str) -> bool:
    if char in " \n":
        return False
    return unicodedata.category(char) in _HIDING_CATEGORIES or ord(char) in _BLANK_LETTERS
