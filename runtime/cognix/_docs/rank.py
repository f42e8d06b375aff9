"""Rank passages for a question: each scores BM25F for itself plus BM25F for its whole page.

FTS5's own bm25() cannot count a word and its synonyms as one term, nor see a page as a whole.
The numbers come from the development sets of the docs search benchmark.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import attrs

from .index_file import Hit, IndexFile, Totals
from .query import Concept

# What a word counts for in each field: towards its passage, and towards its page.
_FIELDS = {
    "title": (0.5, 6.0),
    "summary": (2.0, 3.0),
    "opening": (0.0, 1.0),
    "parents": (0.5, 0.0),
    "heading": (2.0, 1.0),
    "body": (1.0, 1.0),
}
_SYNONYM = 0.4
_LONGER_WORD = 0.3
_WEAK_WORD = 0.4

# A passage says in its first words what it is about, so they count twice.
_LEAD_WORDS = 25

# The count at which a concept earns half of what it is worth.
_PASSAGE_SATURATION = 1.5
_PAGE_SATURATION = 5.0
_PAGE_SHARE = 2.5

_NEARBY_WORDS = 3
_NEARBY_BONUS = 0.5

_LEADING_PAGES = 3
_SAME_PAGE_AGAIN = 0.8

# Pages that mention much and explain little, or that are not written for users.
_LESSER_PAGES = {
    r"(change[-_]?log|changes|history|news|release(s|[-_]notes)|announce|blog)[./]": 0.6,
    r"contribut(e|ing|ors?)[./]": 0.7,
    r"index\.": 0.85,
}


@attrs.define
class _Evidence:
    """Where one concept occurs."""

    worth: float = 0.0
    in_passages: defaultdict[int, float] = attrs.Factory(lambda: defaultdict(float))
    in_pages: defaultdict[str, float] = attrs.Factory(lambda: defaultdict(float))
    places: set[tuple[int, str, int]] = attrs.Factory(set)
    """Passage, field and offset."""


def rank(store: IndexFile, concepts: Sequence[Concept]) -> list[int]:
    """Return the ids of the relevant passages, best first."""
    totals = store.totals()
    only_vague = all(concept.vague for concept in concepts)
    relevant: dict[int, Hit] = {}
    evidence = []
    for concept in concepts:
        hits = _find(store, concept)
        if only_vague or not concept.vague:
            relevant.update((hit.passage, hit) for hit, _ in hits)
        if hits:
            evidence.append(_weigh(concept, hits, totals))

    scores = {passage: _bm25(hit, evidence) for passage, hit in relevant.items()}
    for first, second in pairwise(evidence):
        for passage in _nearby(first, second) & scores.keys():
            scores[passage] += _NEARBY_BONUS * min(first.worth, second.worth)
    for passage, hit in relevant.items():
        scores[passage] *= _standing(hit)
    return _spread(scores, relevant)


def foreign_words(store: IndexFile, concepts: Sequence[Concept]) -> list[str]:
    """The telling words that the docs never use, if those are at least half of the question's."""
    telling = [concept for concept in concepts if concept.word and not concept.weak]
    foreign = [concept.word for concept in telling if not _find(store, concept)]
    return foreign if 2 * len(foreign) >= len(telling) else []


def _find(store: IndexFile, concept: Concept) -> list[tuple[Hit, float]]:
    """Every hit, with how like the question's own word it is."""
    longer = store.terms_starting(concept.prefix) if concept.prefix else set()
    kinds = [
        (concept.terms, 1.0),
        (concept.synonyms, _SYNONYM),
        (longer - concept.terms - concept.synonyms, _LONGER_WORD),
    ]
    return [(hit, likeness) for terms, likeness in kinds for hit in store.hits(terms)]


def _weigh(concept: Concept, hits: list[tuple[Hit, float]], totals: Totals) -> _Evidence:
    found = _Evidence()
    titles: defaultdict[str, float] = defaultdict(float)
    for hit, likeness in hits:
        in_passage, in_page = (len(hit.offsets) * likeness * x for x in _FIELDS[hit.field])
        if hit.field in ("heading", "body"):
            found.places.update((hit.passage, hit.field, offset) for offset in hit.offsets)
            in_page /= _wordiness(hit.page_length, totals.length / totals.pages, 0.75)
        if hit.field == "body":
            in_passage /= _wordiness(hit.passage_length, totals.length / totals.passages, 0.4)
            in_passage += likeness * sum(offset < _LEAD_WORDS for offset in hit.offsets)
        found.in_passages[hit.passage] += in_passage
        if hit.field == "title":  # Every passage repeats it, but the page has it once.
            titles[hit.path] = max(titles[hit.path], in_page)
        else:
            found.in_pages[hit.path] += in_page
    for path, count in titles.items():
        found.in_pages[path] += count

    matches = len(found.in_passages)
    rarity = math.log(1 + (totals.passages - matches + 0.5) / (matches + 0.5))
    # Damped, because a question's rarest word is often just a turn of phrase.
    found.worth = rarity**0.6 * (_WEAK_WORD if concept.weak else 1)
    return found


def _wordiness(length: int, average: float, share: float) -> float:
    """BM25's length norm: a word in a long text counts for less."""
    return 1 - share + share * length / max(average, 1)


def _bm25(hit: Hit, evidence: list[_Evidence]) -> float:
    score = 0.0
    for found in evidence:
        in_passage = found.in_passages.get(hit.passage, 0)
        in_page = found.in_pages.get(hit.path, 0)
        score += found.worth * in_passage / (in_passage + _PASSAGE_SATURATION)
        score += found.worth * _PAGE_SHARE * in_page / (in_page + _PAGE_SATURATION)
    return score


def _nearby(first: _Evidence, second: _Evidence) -> set[int]:
    """The passages where two concepts stand close together."""
    fewer, more = sorted([first.places, second.places], key=len)
    return {
        passage
        for passage, field, offset in fewer
        for step in range(-_NEARBY_WORDS, _NEARBY_WORDS + 1)
        if step and (passage, field, offset + step) in more
    }


def _spread(scores: dict[int, float], hits: dict[int, Hit]) -> list[int]:
    """Lead with one passage from each of the best pages. After that, repeats count for less."""
    leaders: list[int] = []
    others: dict[int, float] = {}
    seen: Counter[str] = Counter()
    for passage in _best_first(scores):
        path = hits[passage].path
        if not seen[path] and len(leaders) < _LEADING_PAGES:
            leaders.append(passage)
        else:
            others[passage] = scores[passage] * _SAME_PAGE_AGAIN ** seen[path]
        seen[path] += 1
    return leaders + _best_first(others)


def _standing(hit: Hit) -> float:
    path = f"/{hit.path.lower()}"
    weights = (weight for name, weight in _LESSER_PAGES.items() if re.search(f"/{name}", path))
    return hit.weight * min(weights, default=1)


def _best_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda passage: (-scores[passage], passage))
