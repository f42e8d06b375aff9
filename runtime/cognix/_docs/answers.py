"""Choose the passages for a question, from what its words and its meaning each point to."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import attrs

from cognix.plugin import Passage

from .index_file import MANUAL, IndexFile, PageRow
from .meaning import Nearest
from .postings import HISTORY
from .query import concepts
from .rank import score, seek

_PAGES_SCORED = 10
_LEADING_PAGES = 3
_SAME_PAGE_AGAIN = 0.8

# What a lead in cosine adds to a score by words: the passage's own, and the best in its page.
_OWN_MEANING = 3.0
_PAGE_MEANING = 4.0
_UNRELATED = 0.55
"""The model gives about this cosine to texts that have nothing to do with each other."""
_RELATED = 0.66
"""When no word matches, a passage needs this cosine."""

_WEAK_BY_WORDS = 0.35
_WEAK_WITH_MEANING = 0.8
_OUTLINE_CHARS = 1200
_SENT_BYTES = 3000


@attrs.frozen
class Answer:
    passages: Sequence[Passage]
    strength: float
    """The best passage's score."""
    is_weak: bool


def find(
    store: IndexFile, phrasings: Sequence[str], limit: int, nearest: Sequence[Nearest] = ()
) -> Answer:
    """The best passages for one question. `nearest` is for each phrasing, if it is known."""
    by_passage: defaultdict[int, float] = defaultdict(float)
    by_page: defaultdict[int, float] = defaultdict(float)
    relevant: set[int] = set()
    for phrasing in phrasings:
        scored = score(store, seek(store, concepts(phrasing)), max(_PAGES_SCORED, limit))
        relevant.update(scored.passages)
        for scores, sums in ((scored.passages, by_passage), (scored.pages, by_page)):
            for key, points in scores.items():
                sums[key] += points
    page_of = store.pages_of({*relevant, *(passage for it in nearest for passage, _ in it)})
    rows = store.pages(set(page_of.values()))
    least = 0 if relevant else _RELATED
    for neighbours in nearest:
        floor, seen = max(_UNRELATED, neighbours[-1][1] if neighbours else 0), set()
        for passage, cosine in neighbours:
            page = page_of.get(passage)  # It may have gone since.
            if page and cosine > max(floor, least):
                relevant.add(passage)
                lead = (cosine - floor) * rows[page].weight
                by_passage[passage] += _OWN_MEANING * lead
                by_page[page] += 0 if page in seen else _PAGE_MEANING * lead
                seen.add(page)

    scores = {it: (by_passage[it] + by_page[page_of[it]]) / len(phrasings) for it in relevant}
    pages = {passage: rows[page_of[passage]] for passage in scores}
    if any("cognix" in phrasing.lower() for phrasing in phrasings):
        ranked = _spread(_manual_first(scores, pages), pages)
    else:
        ranked = _ration_manual(_spread(scores, pages), pages)
    passages = [store.passage(passage) for passage in ranked[: max(limit, 0)]]
    strength = max(scores.values(), default=0)
    enough = _WEAK_WITH_MEANING if any(nearest) else _WEAK_BY_WORDS
    return Answer(passages, strength, strength < enough)


def confident(store: IndexFile, message: str, strength: float) -> list[Passage]:
    """The best passages that fit in 3 KB of JSON, if the first has at least that strength."""
    answer = find(store, [message], 5)
    if answer.strength < strength or not store.totals().edition:
        return []
    sent: list[Passage] = []
    for passage in answer.passages:
        if len(json.dumps([attrs.asdict(it) for it in (*sent, passage)])) <= _SENT_BYTES:
            sent.append(passage)
        elif not sent:
            break
    return sent


def foreign_words(store: IndexFile, query: str) -> list[str]:
    """The telling words that the docs never use, if those are at least half of the question's."""
    telling = seek(store, [it for it in concepts(query) if it.word and not it.weak])
    foreign = [it.concept.word for it in telling if not it.terms]
    return foreign if 2 * len(foreign) >= len(telling) else []


def outline(store: IndexFile, phrasings: Sequence[str], nearest: Sequence[Nearest] = ()) -> str:
    """The docs' pages by folder. If not all fit: the likeliest, then those nearest the top."""
    paths = [path for path in store.paths() if not HISTORY.search(path)]
    paths = [path for path in paths if not path.startswith(MANUAL)] or paths
    likely = [it.path for it in find(store, phrasings, 20, nearest).passages]
    order = {path: place for place, path in enumerate(dict.fromkeys(likely))}
    paths.sort(key=lambda path: (order.get(path, len(order)), path.count("/")))
    folders: defaultdict[str, list[str]] = defaultdict(list)
    room, left = _OUTLINE_CHARS, len(paths)
    for path in paths:
        name = PurePosixPath(path).name
        folder = path.removesuffix(name)
        room -= len(name) + 1 + (0 if folder in folders else len(folder) + 3)
        if room < 0:
            break
        folders[folder].append(name)
        left -= 1
    groups = [_group(folder, sorted(names)) for folder, names in sorted(folders.items())]
    return " ".join([*groups, f"and {left} more"] if left else groups)


def _group(folder: str, names: Sequence[str]) -> str:
    if folder and len(names) > 1:
        return f"{folder}{{{','.join(names)}}}"
    return folder + " ".join(names)


def _spread(scores: Mapping[int, float], pages: Mapping[int, PageRow]) -> list[int]:
    """Lead with one passage from each of the best pages. After that, repeats count for less."""
    leaders: list[int] = []
    others: dict[int, float] = {}
    seen: Counter[str] = Counter()
    for passage in _best_first(scores):
        path = pages[passage].path
        if not seen[path] and len(leaders) < _LEADING_PAGES:
            leaders.append(passage)
        else:
            others[passage] = scores[passage] * _SAME_PAGE_AGAIN ** seen[path]
        seen[path] += 1
    return leaders + _best_first(others)


def _manual_first(scores: Mapping[int, float], pages: Mapping[int, PageRow]) -> dict[int, float]:
    """For a question that names Cognix, its manual does not count for less."""
    return {
        passage: points / pages[passage].weight if pages[passage].is_manual else points
        for passage, points in scores.items()
    }


def _ration_manual(ranked: Sequence[int], pages: Mapping[int, PageRow]) -> list[int]:
    """The manual keeps its place if it has the best passage, and otherwise gives way."""
    manual = [passage for passage in ranked if pages[passage].is_manual]
    others = [passage for passage in ranked if not pages[passage].is_manual]
    if manual and manual[0] == ranked[0]:
        return [manual[0], *others[:1], *manual[1:2], *others[1:3], *manual[2:], *others[3:]]
    return [*others[:4], *manual[:1], *others[4:], *manual[1:]]


def _best_first(scores: Mapping[int, float]) -> list[int]:
    return sorted(scores, key=lambda passage: (-scores[passage], passage))
