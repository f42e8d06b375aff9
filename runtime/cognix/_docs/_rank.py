"""Rank passages for a question: each scores BM25F for itself plus BM25F for its whole page.

FTS5's own bm25() cannot count a word and its synonyms as one term, nor see a page as a whole.
The numbers come from the development sets of the docs search benchmark.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ._query import Concept
from ._store import Hit, Store, Totals

# What a word counts for in each field, where a word of the body counts for 1.
_IN_PASSAGE = {"title": 0.5, "summary": 2.0, "parents": 0.5, "heading": 2.0, "body": 1.0}
_IN_PAGE = {"title": 4.0, "summary": 3.0, "parents": 0.0, "heading": 1.0, "body": 1.0}

_PAGE_SHARE = 2.0
_SYNONYM = 0.4
_WEAK_WORD = 0.4
_LEADING_PAGES = 3
_SAME_PAGE_AGAIN = 0.8

# Release notes mention everything, and rarely explain it.
_RELEASE_NOTES = re.compile(
    r"(?:^|/)(?:change-?log|changes|history|news|releases?|release[-_]notes|announce|blog)[./]",
    re.I,
)
_RELEASE_NOTES_WEIGHT = 0.6

Counts = defaultdict[int, float]
PageCounts = defaultdict[str, float]


def rank(store: Store, concepts: Sequence[Concept]) -> list[int]:
    """Return the ids of the relevant passages, best first."""
    totals = store.totals()
    only_weak = all(concept.weak for concept in concepts)
    relevant: dict[int, Hit] = {}
    passages: Counts = defaultdict(float)
    pages: PageCounts = defaultdict(float)

    for concept in concepts:
        hits = [(hit, 1.0) for hit in store.hits(concept.terms)]
        hits += [(hit, _SYNONYM) for hit in store.hits(concept.synonyms)]
        if only_weak or not concept.weak:
            relevant.update((hit.passage, hit) for hit, _ in hits)
        in_passages, in_pages = _count(hits, totals)
        worth = _rarity(len(in_passages), totals) * (_WEAK_WORD if concept.weak else 1)
        for passage, count in in_passages.items():
            passages[passage] += worth * count / (count + 1.5)
        for path, count in in_pages.items():
            pages[path] += worth * count / (count + 3)

    scores = {
        passage: (passages[passage] + _PAGE_SHARE * pages[hit.path]) * _standing(hit)
        for passage, hit in relevant.items()
    }
    return _spread(scores, relevant)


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


def _count(hits: list[tuple[Hit, float]], totals: Totals) -> tuple[Counts, PageCounts]:
    """Count a concept in each passage and page. A word in a long text counts for less."""
    in_passages: Counts = defaultdict(float)
    in_pages: PageCounts = defaultdict(float)
    titles: PageCounts = defaultdict(float)
    for hit, likeness in hits:
        in_passage = hit.count * likeness * _IN_PASSAGE[hit.field]
        in_page = hit.count * likeness * _IN_PAGE[hit.field]
        if hit.field == "body":
            in_passage /= 0.6 + 0.4 * hit.passage_length * totals.passages / totals.length
        if hit.field in ("heading", "body") and hit.page_length:
            in_page /= 0.25 + 0.75 * hit.page_length * totals.pages / totals.length
        in_passages[hit.passage] += in_passage
        if hit.field == "title":  # Every passage repeats it, but the page has it once.
            titles[hit.path] = max(titles[hit.path], in_page)
        else:
            in_pages[hit.path] += in_page
    for path, count in titles.items():
        in_pages[path] += count
    return in_passages, in_pages


def _rarity(matches: int, totals: Totals) -> float:
    return math.log(1 + (totals.passages - matches + 0.5) / (matches + 0.5))


def _standing(hit: Hit) -> float:
    return hit.weight * (_RELEASE_NOTES_WEIGHT if _RELEASE_NOTES.search(hit.path) else 1)


def _best_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda passage: (-scores[passage], passage))
