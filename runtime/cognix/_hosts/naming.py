"""What the owner reads for one of several hosts. No I/O.

`titles` has each host's title, by its name. A title may have come from the app itself, so it stands
in only for `main`, the one name that the owner did not choose.
"""

import re
import unicodedata
from collections.abc import Mapping

from cognix._home.host_config import MAIN

_ALIKE = str.maketrans("i10", "llo")


def titled(titles: Mapping[str, str], name: str, words: str) -> str:
    """Words that end with their host, and could not be read as naming another, stay as they are."""
    own = _called(titles, name)
    ending = re.search(rf" (?:in|from) {re.escape(own)}\Z", words, re.IGNORECASE)
    if ending and words.isascii():
        rest = _look(words[: ending.start()])
        if not any(it in rest for it in _others(titles, name)):
            return words
    return f"{own}: {words}"


def label(titles: Mapping[str, str], name: str) -> str:
    """Its title, with its name if the title alone could be another's."""
    title = titles.get(name)
    if not title:
        return name
    return title if title.lower() == _called(titles, name).lower() else f"{title} ({name})"


def _called(titles: Mapping[str, str], name: str) -> str:
    title = titles.get(name, "")
    look = _look(title)
    is_its_own = look and look.isascii() and not any(it in look for it in _others(titles, name))
    return title if name == MAIN and is_its_own else name


def _others(titles: Mapping[str, str], name: str) -> list[str]:
    """How the other hosts' titles look, and the names that the owner gave them."""
    words = (it for pair in titles.items() if pair[0] != name for it in pair if it != MAIN)
    return list(filter(None, map(_look, words)))


def _look(words: str) -> str:
    """The same for words that differ only by case, accents, spaces or letters that look alike."""
    letters = filter(str.isalnum, unicodedata.normalize("NFKD", words).lower())
    return "".join(letters).translate(_ALIKE).replace("rn", "m")
