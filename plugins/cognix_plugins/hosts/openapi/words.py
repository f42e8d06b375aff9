"""Names and sentences as lists of words."""

import re
import unicodedata

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")


def split(text: str) -> list[str]:
    """The words of prose, a path or a name such as `listGPGKeys`, in lower case."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return _WORD.findall(_HUMP.sub(" ", plain).casefold())
