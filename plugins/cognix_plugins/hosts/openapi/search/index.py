"""Finds operations by the words of a plain request.

Each word of the request counts once, by how rare it is and where the operation has it. An
operation then loses for words of its own that nobody asked for, for doing another kind of thing
than the request's verb, and for giving one thing where many were asked for.
"""

import bisect
import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cognix.plugin import JsonObject, split_words, stem

from ..spec import grammar, schema
from ..spec.operations import PLACEHOLDER, Operation
from ..spec.words import spaced
from . import english

_SYNONYM, _ABBREVIATION = 0.7, 0.85
_UNASKED = 0.03
_UNSUITED = 0.45
_DEPRECATED = 0.8
_ONE_FOR_MANY = 0.8
_OTHER_THING = 0.8
_MAX_WORDS = 32
_RARE = 4
_VERBS = {"GET": "get", "POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_PLAIN_VERBS = {"get", "list", "return", "creat", "add", "updat", "edit", "delet", "remov"}
_FOR_ONE = re.compile(r"\}/?$|/(?:get|read)[-_A-Z][\w-]*[^s/]$")
"""A path that ends in an id, or a tool like `get_note`."""
_PLAIN_PARTS = _PLAIN_VERBS | {"filter", "json"}
_METHODS = (
    dict.fromkeys(grammar.READS - {"watch"}, "GET")
    | dict.fromkeys(grammar.DELETES, "DELETE")
    | dict.fromkeys(("create", "add"), "POST")
    | dict.fromkeys(("update", "edit", "change", "set"), "PATCH")
)


class Index:
    """The operations of one spec, by the stems of the words that describe them."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._weights: dict[str, dict[Operation, float]] = defaultdict(dict)
        self._methods = {operation: _usual_method(operation) for operation in operations}
        for operation, method in self._methods.items():
            for text, weight in _texts(operation, method):
                for term in _terms(text):
                    weights = self._weights[term]
                    weights[operation] = max(weight, weights.get(operation, 0))
        self._rarity = {
            term: math.log(3 + len(operations) / sum(weights.values()))
            for term, weights in self._weights.items()
        }
        self._subjects = {operation: self._subject(operation) for operation in operations}
        self._initials = self._find_initials(operations)
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for group in english.SYNONYMS:
            for word in group:
                self._synonyms[stem(word)].update(map(stem, group))

    def search(self, query: str, limit: int) -> list[Operation]:
        words = english.plain(spaced(query)).split()[:_MAX_WORDS]
        suits = _suitable_methods(words)
        content = (it for it in words if it not in english.FILLER)
        wants_many = suits.get("GET") == 1 and any(map(grammar.is_plural, content))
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
            fit = suits.get(self._methods[operation], _UNSUITED) / (1 + unasked * _UNASKED)
            if wants_many and _FOR_ONE.search(operation.path):
                fit *= _ONE_FOR_MANY
            if (thing := _thing(operation)) and asked.isdisjoint(thing):
                fit *= _OTHER_THING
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
        if word.startswith("un") or (word.startswith("re") and root not in self._weights):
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


def _usual_method(operation: Operation) -> str:
    """The method that most apps would use for it: GET for `POST /runs/filter`."""
    if operation.method not in ("POST", "PUT"):
        return operation.method
    last = PLACEHOLDER.sub("", operation.path).rstrip("/").rpartition("/")[2]
    for text in _headline(operation), operation.name, last:
        if words := grammar.predicate(split_words(text)):
            for word in grammar.stems(words[0]):
                if word in _METHODS:
                    return _METHODS[word]
            if grammar.may_act(words[0]):
                break
    return operation.method


def _thing(operation: Operation) -> list[str]:
    """The terms of the last part of its path that says more than a plain verb."""
    parts = (_terms(it) for it in reversed(PLACEHOLDER.sub("", operation.path).split("/")))
    return next((it for it in parts if {*it} - _PLAIN_PARTS), [])


def _choices(shape: JsonObject, depth: int) -> Iterator[str]:
    """The names of a schema's fields and the values that they may have, down to a depth."""
    seen, level = {id(shape)}, [shape]
    for _ in range(depth):
        inner = [it for node in level for it in schema.fields(schema.items(node) or node).items()]
        level = [it for _, it in inner if id(it) not in seen]
        seen.update(map(id, level))
        yield from (name for name, _ in inner)
        yield from (value for it in level for value in _values(it))


def _values(shape: JsonObject) -> list[str]:
    parts = schema.parts(schema.items(shape) or shape)
    return [str(it) for part in parts for it in part.get("enum", ())[:20]]


def _texts(operation: Operation, method: str) -> Iterator[tuple[str, float]]:
    """All that is written about an operation, and how much each part says of what it does."""
    literals = PLACEHOLDER.sub("", operation.path).replace("/", " ").split()
    yield " ".join([_headline(operation), *literals[-1:]]), 1
    yield f"{operation.name} {_VERBS[method]}", 0.9
    yield " ".join(literals), 0.8
    yield " ".join([operation.path, operation.summary, *operation.tags]), 0.5
    yield operation.description[:400], 0.4
    body = operation.body.schema if operation.body else {}
    for field in schema.fields(body).values():
        yield field.get("description", "")[:200], 0.3
    if method == "GET":  # its body is a filter
        yield " ".join(_choices(body, 4)), 0.4
    else:
        yield " ".join(_choices(body, 1)), 0.6
        yield " ".join(_choices(body, 2)), 0.3
    for name, parameter in operation.query.items():
        yield " ".join([name, *_values(parameter.schema)]), 0.5
    yield " ".join(_choices(operation.reply, 1)), 0.2
