"""Count a page's terms once, when it is indexed, in the form that ranking reads."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

import attrs

from cognix._model.words import Language

from .pages import Page
from .terms import index_terms, language_of

# What a word counts for in each field: towards its passage, and towards its page.
_TITLE = (0.5, 6.0)
_SUMMARY = (2.0, 3.0)
_OPENING = (0.0, 1.0)
_PARENTS = (0.5, 0.0)
_HEADING = 2.0

_OPENING_CHARS = 300
_LEAD_WORDS = 25
"""A passage says in its first words what it is about, so they count twice."""
_GAP = 8
"""Between the places of a heading and those of its text, so that they are not neighbours."""
_USUAL_PASSAGE = 80
"""In terms."""

# Pages that mention much and explain little, or that are not written for users.
HISTORY = re.compile(
    r"(^|/)(change[-_]?log|changes|history|news|release(s|[-_]notes)|announce|blog)[./]", re.I
)
_LESSER_PAGES = {
    HISTORY: 0.6,
    re.compile(r"(^|/)contribut(e|ing|ors?)[./]", re.I): 0.7,
    re.compile(r"(^|/)index\.", re.I): 0.85,
}


@attrs.define
class Posting:
    """One term in one page."""

    in_names: float = 0.0
    """Its weighted count in the title, the summary and the opening."""
    in_text: int = 0
    counts: defaultdict[int, float] = attrs.Factory(lambda: defaultdict(float))
    """Its weighted count in each passage, by the passage's number in the page."""
    places: defaultdict[int, int] = attrs.Factory(lambda: defaultdict(int))
    """For each passage, a bit for each place where it stands."""


@attrs.frozen
class Counted:
    postings: dict[str, Posting]
    length: int
    language: Language


def count_terms(path: str, page: Page) -> Counted:
    language = language_of(" ".join([page.title, *(piece.text for piece in page.pieces)]))
    postings: defaultdict[str, Posting] = defaultdict(Posting)

    def add_names(text: str, worth: tuple[float, float], passages: range) -> None:
        for term in index_terms(text, language):
            postings[term].in_names += worth[1]
            for number in passages:
                postings[term].counts[number] += worth[0]

    title = f"{page.title} {PurePosixPath(path).with_suffix('')}"
    add_names(title, _TITLE, range(len(page.pieces)))
    add_names(page.summary, _SUMMARY, range(1))
    add_names(page.pieces[0].text[:_OPENING_CHARS], _OPENING, range(1))
    length = 0
    for number, piece in enumerate(page.pieces):
        add_names(" ".join(piece.parents), _PARENTS, range(number, number + 1))
        heading, body = index_terms(piece.heading, language), index_terms(piece.text, language)
        once = 1 / wordiness(len(body), _USUAL_PASSAGE, 0.4)
        words = [(term, at, _HEADING) for at, term in enumerate(heading)]
        start = len(heading) + _GAP
        words += [(term, start + at, once + (at < _LEAD_WORDS)) for at, term in enumerate(body)]
        for term, place, worth in words:
            posting = postings[term]
            posting.in_text += 1
            posting.counts[number] += worth
            posting.places[number] |= 1 << place
        length += len(body)
    return Counted(postings, length, language)


def wordiness(length: int, average: float, share: float) -> float:
    """BM25's length norm: a word in a long text counts for less."""
    return 1 - share + share * length / max(average, 1)


def standing(path: str) -> float:
    """What a page's scores are multiplied by, for the kind of page that its path shows."""
    return min((weight for name, weight in _LESSER_PAGES.items() if name.search(path)), default=1)
