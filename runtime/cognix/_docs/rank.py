"""Score passages by a question's words: BM25F for the passage plus BM25F for its whole page.

The work is bounded whatever the size of the docs. Each term names the pages where it weighs most,
the likeliest of those are scored as pages, and only the best have their passages scored.
The numbers come from the development sets of the docs search benchmark.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import islice, pairwise

import attrs

from .index_file import IndexFile, PageRow, Totals
from .postings import wordiness
from .query import Concept

_SYNONYM = 0.4
_LONGER_WORD = 0.3
_WEAK_WORD = 0.4

# The count at which a concept earns half of what it is worth.
_PASSAGE_SATURATION = 1.5
_PAGE_SATURATION = 5.0
_PAGE_SHARE = 2.5

_NEARBY_BONUS = 0.5

_PAGES_PER_WORD = 200
_PAGES_PER_OTHER_TERM = 25
_LIKELY_PER_SCORED = 2


@attrs.frozen
class Sought:
    """A concept as these docs have it."""

    concept: Concept
    terms: dict[str, float]
    """Those that occur, each with how like the question's own word it is."""
    worth: float


@attrs.frozen
class Scored:
    """A passage's points plus its page's run from 0 to about 1, for one all about every word."""

    passages: dict[int, float]
    pages: dict[int, float]


def seek(store: IndexFile, concepts: Sequence[Concept]) -> list[Sought]:
    passages, sought = store.totals().passages, []
    for concept in concepts:
        longer = store.terms_starting(concept.prefix) if concept.prefix else ()
        likeness = dict.fromkeys(longer, _LONGER_WORD)
        likeness |= dict.fromkeys(concept.synonyms, _SYNONYM) | dict.fromkeys(concept.terms, 1.0)
        frequencies = store.frequencies(likeness)
        # As if the terms fell on passages independently.
        matches = passages * (1 - math.prod(1 - it / passages for it in frequencies.values()))
        rarity = math.log(1 + (passages - matches + 0.5) / (matches + 0.5))
        # Damped, because a question's rarest word is often just a turn of phrase.
        worth = rarity**0.6 * (_WEAK_WORD if concept.weak else 1)
        sought.append(Sought(concept, {term: likeness[term] for term in frequencies}, worth))
    return sought


def score(store: IndexFile, sought: Sequence[Sought], pages: int) -> Scored:
    """Score the relevant passages of the best `pages` pages."""
    present = [it for it in sought if it.terms]
    manual = store.manual_pages()
    rows = store.pages(_best(_likely_pages(store, present), manual, pages * _LIKELY_PER_SCORED))
    counts: defaultdict[int, dict[str, tuple[float, int]]] = defaultdict(dict)
    for page, term, *found in store.page_counts(rows, {t for it in present for t in it.terms}):
        counts[page][term] = (found[0], int(found[1]))

    totals = store.totals()
    ideal = (1 + _PAGE_SHARE) * sum(it.worth for it in sought if it.terms or it.concept.word)
    by_page = {
        page: _page_score(present, counts[page], row, totals) * row.weight / ideal
        for page, row in rows.items()
    }
    only_vague = all(it.concept.vague for it in sought)
    passages = {}
    for page in _best(by_page, manual, pages):
        row = rows[page]
        own = _passage_scores(store, present, page, counts[page], only_vague=only_vague)
        for number, points in own.items():
            passages[row.first + number] = points * row.weight / ideal
    return Scored(passages, by_page)


def _best(scores: Mapping[int, float], manual: Set[int], limit: int) -> set[int]:
    """The best pages. The manual's and the hosts' each keep some places, whatever they score."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    ours = islice((page for page in ranked if page in manual), limit // 5)
    theirs = islice((page for page in ranked if page not in manual), limit // 2)
    return {*ranked[:limit], *ours, *theirs}


def _likely_pages(store: IndexFile, sought: Sequence[Sought]) -> dict[int, float]:
    scores: defaultdict[int, float] = defaultdict(float)
    for it in sought:
        counts: defaultdict[int, float] = defaultdict(float)
        for term, likeness in it.terms.items():
            is_main = likeness == 1 and not it.concept.weak
            reach = _PAGES_PER_WORD if is_main else _PAGES_PER_OTHER_TERM
            for page, impact in store.pages_about(term, reach):
                counts[page] += impact * likeness
        for page, count in counts.items():
            scores[page] += it.worth * count / (count + _PAGE_SATURATION)
    return scores


def _page_score(
    sought: Sequence[Sought], counts: Mapping[str, tuple[float, int]], row: PageRow, totals: Totals
) -> float:
    norm, points = wordiness(row.length, totals.length / totals.pages, 0.75), 0.0
    for it in sought:
        count = 0.0
        for term in it.terms.keys() & counts.keys():
            in_names, in_text = counts[term]
            count += it.terms[term] * (in_names + in_text / norm)
        points += it.worth * _PAGE_SHARE * count / (count + _PAGE_SATURATION)
    return round(points, 9)  # Sets have no order, and equal pages must score alike.


def _passage_scores(
    store: IndexFile,
    sought: Sequence[Sought],
    page: int,
    terms: Mapping[str, object],
    *,
    only_vague: bool,
) -> dict[int, float]:
    """By each relevant passage's number in the page."""
    points: defaultdict[int, float] = defaultdict(float)
    relevant: set[int] = set()
    located = []
    for it in sought:
        counts: dict[int, float] = {}
        places: dict[int, int] = {}
        for term, likeness in it.terms.items():
            if term in terms:
                term_counts, term_places = store.passage_counts(page, term)
                for number, count in term_counts.items():
                    counts[number] = counts.get(number, 0) + count * likeness
                for number, bits in term_places.items():
                    places[number] = places.get(number, 0) | bits
        for number, count in counts.items():
            points[number] += it.worth * count / (count + _PASSAGE_SATURATION)
        if only_vague or not it.concept.vague:
            relevant.update(counts)
        located.append((it.worth, places))

    for (worth, places), (next_worth, next_places) in pairwise(located):
        for number in places.keys() & next_places.keys():
            if _within_three_words(places[number]) & next_places[number]:
                points[number] += _NEARBY_BONUS * min(worth, next_worth)
    return {number: points[number] for number in relevant}


def _within_three_words(places: int) -> int:
    return places << 1 | places << 2 | places << 3 | places >> 1 | places >> 2 | places >> 3
