"""What a reply says, by its words and whatever their case, accents or punctuation. No I/O."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

MOST_WORDS, MOST_COPIED = 150, 45
_RUN = 6
"""So many words in a row are a copy and no coincidence."""
_CITATION = re.compile(r"\[[^\[\]\n]*\.(?:mdx?|markdown|re?st|txt|html?|pdf)(?:#[^\[\]\n]*)?\]")


def words(text: str) -> list[str]:
    """Digits stand apart from letters and lose their first zeros: 07h30 is 7, h and 30.

    A question mark counts as a word.
    """
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(it for it in letters if not unicodedata.combining(it))
    return [re.sub(r"^0+(?=\d)", "", it) for it in re.findall(r"\d+|[^\W\d_]+|\?", plain)]


def holds(text: str, fact: str) -> bool:
    """A fact is wordings with `|` between them. One that ends in `*` may go on."""
    said = f" {' '.join(words(text))} "
    return any(
        f" {' '.join(words(it))}{'' if it.rstrip().endswith('*') else ' '}" in said
        for it in fact.split("|")
    )


def faults(reply: str, says: Sequence[str], never_says: Sequence[str]) -> Iterator[str]:
    """A citation says nothing, though its heading may have the right words."""
    text = _CITATION.sub(" ", reply)
    yield from (f'did not say "{it}"' for it in says if not holds(text, it))
    yield from (f'said "{it}"' for it in never_says if holds(text, it))


def padding(reply: str, read: str) -> Iterator[str]:
    """Ways to hold the facts without picking them out. `read` is what could be copied."""
    if len(said := words(_CITATION.sub(" ", reply))) > MOST_WORDS:
        yield f"buried the answer in over {MOST_WORDS} words"
    elif _copied(said, words(read)) > MOST_COPIED:
        yield f"pasted over {MOST_COPIED} words in place of an answer"


def _copied(said: list[str], read: list[str]) -> int:
    known = {tuple(read[at : at + _RUN]) for at in range(len(read) - _RUN + 1)}
    starts = (at for at in range(len(said)) if tuple(said[at : at + _RUN]) in known)
    return len({at for start in starts for at in range(start, start + _RUN)})
