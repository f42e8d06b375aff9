"""Finds operations by the words of a plain request.

Each word of the request counts once, by how rare it is and where the operation has it. An
operation then loses for words of its own that nobody asked for, and for an unsuitable method.
"""

import bisect
import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cognix.plugin import split_words, stem

from ..spec import schema
from ..spec.operations import PLACEHOLDER, Operation
from ..spec.words import spaced
from . import english

_SYNONYM, _ABBREVIATION = 0.7, 0.85
_UNASKED = 0.03
_UNSUITED = 0.45
_DEPRECATED = 0.8
_MAX_WORDS = 32
_RARE = 4
_VERBS = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_PLAIN_VERBS = {"get", "list", "return", "creat", "add", "updat", "edit", "delet", "remov"}
_PHRASE = re.compile(rf"\b(?:{'|'.join(english.PHRASES)})\b")


class Index:
    """The operations of one spec, by the stems of the words that describe them."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._weights: dict[str, dict[Operation, float]] = defaultdict(dict)
        for operation in operations:
            for text, weight in _texts(operation):
                for term in _terms(text):
                    weights = self._weights[term]
                    weights[operation] = max(weight, weights.get(operation, 0))
        self._rarity = {
            term: math.log(1 + len(operations) / sum(weights.values()))
            for term, weights in self._weights.items()
        }
        self._subjects = {operation: self._subject(operation) for operation in operations}
        self._initials = self._find_initials(operations)
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for group in english.SYNONYMS:
            for word in group:
                self._synonyms[stem(word)].update(map(stem, group))

    def search(self, query: str, limit: int) -> list[Operation]:
        text = _PHRASE.sub(lambda match: english.PHRASES[match[0]], spaced(query))
        words = text.split()[:_MAX_WORDS]
        suits = _suitable_methods(words)
        scores: dict[Operation, float] = defaultdict(float)
        asked: set[str] = set()
        for word in dict.fromkeys(word for word in words if word not in english.FILLER):
            readings = self._readings(word)
            asked.update(readings)
            plain = _PLAIN_VERBS.intersection(readings)  # "see" is rare in a spec, yet says little
            ceiling = min((self._rarity[term] for term in plain), default=math.inf)
            for operation, score in self._matches(readings).items():
                scores[operation] += min(score, ceiling)

        @functools.cache
        def rank(operation: Operation) -> float:
            unasked = sum(it for term, it in self._subjects[operation].items() if term not in asked)
            fit = suits.get(operation.method, _UNSUITED) / (1 + unasked * _UNASKED)
            return scores[operation] * fit * (_DEPRECATED if operation.deprecated else 1)

        best: list[Operation] = []
        for operation in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(best) >= limit and scores[operation] <= rank(best[limit - 1]):
                break  # a rank is never above its score
            bisect.insort(best, operation, key=lambda it: -rank(it))
        return best[:limit]

    def _readings(self, word: str) -> dict[str, float]:
        """The terms that a word may stand for, and how surely."""
        root = stem(word)
        readings = dict.fromkeys(self._synonyms.get(root, ()), _SYNONYM)
        if word.startswith("un"):
            readings[stem(word[2:])] = _SYNONYM
        if len(root) >= 3 and word not in english.INTENTS:
            # "env" stands for "environment", and the other way round
            for term in self._weights:
                if len(term) >= 3 and (term.startswith(root) or root.startswith(term)):
                    readings[term] = _ABBREVIATION if min(len(term), len(root)) > 3 else _SYNONYM
        if root not in self._rarity or self._rarity[root] > _RARE:
            readings |= dict.fromkeys(self._initials.get(word.removesuffix("s"), ()), _ABBREVIATION)
        readings[root] = 1
        return {term: sure for term, sure in readings.items() if term in self._weights}

    def _matches(self, readings: dict[str, float]) -> dict[Operation, float]:
        """Each operation's best reading of one word. No reading outweighs the surest one."""
        best: dict[Operation, float] = {}
        surest = max(readings, key=lambda it: (readings[it], self._rarity[it]), default="")
        for term, sure in readings.items():
            worth = sure * min(self._rarity[term], self._rarity[surest])
            for operation, weight in self._weights[term].items():
                if worth * weight > best.get(operation, 0):
                    best[operation] = worth * weight
        return best

    def _find_initials(self, operations: Sequence[Operation]) -> dict[str, tuple[str, str]]:
        """For two letters such as "pr", the commonest pair of words that they could stand for."""
        pairs = Counter(
            (stem(first), stem(second))
            for operation in operations
            for first, second in pairwise(split_words(_headline(operation)))
            if not any(it in english.FILLER or it in english.INTENTS for it in (first, second))
        )
        common = (pair for pair, count in reversed(pairs.most_common()) if count >= 5)
        return {first[0] + second[0]: (first, second) for first, second in common}

    def _subject(self, operation: Operation) -> dict[str, float]:
        """The terms that an operation is about, with their rarity."""
        terms = _terms(f"{PLACEHOLDER.sub('', operation.path)} {_headline(operation)}")
        return {it: self._rarity[it] for it in terms if it not in _PLAIN_VERBS}


def _terms(text: str) -> list[str]:
    return [stem(word) for word in split_words(text) if word not in english.FILLER]


def _suitable_methods(words: Sequence[str]) -> dict[str, float]:
    for word in words:
        if word in english.INTENTS:
            return english.INTENTS[word]
        if word.startswith("un") and not word.endswith(("ed", "read")):
            return english.UN_VERB
        if word not in english.FILLER:
            break
    return english.OTHER_VERB


def _headline(operation: Operation) -> str:
    return (operation.summary or operation.description)[:200].partition(". ")[0]


def _texts(operation: Operation) -> Iterator[tuple[str, float]]:
    """All that is written about an operation, and how much each part says of what it does."""
    literals = PLACEHOLDER.sub("", operation.path).replace("/", " ").split()
    yield " ".join([_headline(operation), *literals[-1:]]), 1
    yield f"{operation.name} {_VERBS[operation.method]}", 0.9
    yield " ".join(literals), 0.8
    yield " ".join([operation.path, operation.summary, *operation.tags]), 0.5
    yield operation.description[:400], 0.35
    fields = schema.fields(operation.body.schema) if operation.body else {}
    for name, field in fields.items():
        yield " ".join([name, *map(str, field.get("enum", ())[:20])]), 0.6
        yield field.get("description", "")[:200], 0.3
    for name, parameter in operation.query.items():
        yield " ".join([name, *map(str, parameter.schema.get("enum", ())[:20])]), 0.4
    yield " ".join(schema.fields(operation.reply)), 0.2
