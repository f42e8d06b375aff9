"""Score passages for a question: BM25F of the passage, plus BM25F of its whole page."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from ._store import Store
from ._terms import Concept

_FIELDS = {"title": 2.0, "summary": 2.0, "parents": 0.5, "heading": 3.0}
_REPEAT = 0.6


def rank(store: Store, concepts: Sequence[Concept]) -> list[int]:
    totals = store.totals()
    scores: defaultdict[int, float] = defaultdict(float)
    pages = {}
    for concept in concepts:
        counts: defaultdict[int, float] = defaultdict(float)
        for hit in store.hits(concept.terms):
            norm = 0.25 + 0.75 * hit.passage_length * totals.passages / max(totals.length, 1)
            counts[hit.passage] += hit.count * _FIELDS.get(hit.field, 1 / norm)
            pages[hit.passage] = hit
        rarity = math.log(1 + (totals.passages - len(counts) + 0.5) / (len(counts) + 0.5))
        for passage, count in counts.items():
            scores[passage] += rarity * pages[passage].weight * count / (count + 1.2)
    seen: Counter[str] = Counter()
    for passage in sorted(scores, key=scores.__getitem__, reverse=True):
        scores[passage] *= _REPEAT ** seen[pages[passage].path]
        seen[pages[passage].path] += 1
    return sorted(scores, key=scores.__getitem__, reverse=True)
