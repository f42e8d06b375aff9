"""What the words of a spec say of each operation: whether it reads or acts."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

from cognix.plugin import split_words

from ..spec import grammar, schema
from ..spec.grammar import is_act, is_fact, is_plural, is_read, may_act, phrase, stems
from ..spec.operations import PLACEHOLDER, Operation
from ..spec.words import any_of, first_match, spaced
from .fields import always_acting, inputs

_FREE_FORM_PLACE = any_of(r"graphql|gql|sql|sparql|cypher|\w*rpc|eval|proxy|fetch$|query$")
_MAY_START = {"download", "export", "give", "monitor", "ping", "provide", "serve", "wait", "watch"}
"""Verbs that read in a GET, but may start something in a POST."""
_LEAVES_A_MARK = re.compile(
    r"\bto poll\b|\bfor (?:a|the) (?:worker|runner)\b|\bfrom (?:a|the) (?:\w+ )?queue\b"
    r"|^(?:show|display)s? (?:\w+ ){0,2}(?:alert|dialog|notification|toast|window)\b"
)
"""A worker's poll is recorded, and may take the work. What is shown on a screen is seen."""
_NAMES_ONE = re.compile(r"\b(?:id|name|path)$")
_DIRECTION = re.compile(r"(?<= )(?:up|down|next|prev|previous|back|left|right|plus|minus|hit)$")
_VALUE = re.compile(
    r"^new \w+|\b(?:value|level|amount|percent\w*|brightness|speed|position|temp\w*ure|colou?r)$"
)
_COMMAND = re.compile(r"^command$")
_TEXT = re.compile(r"^(?:text|message|msg|body|content)$")
_RECIPIENT = re.compile(r"^(?:to|recipients?|phone(?: number)?|number|chat id|channel)$")
_ACTING_STATUSES = {"201", "202"}
_DOMAIN = re.compile(r"(?:[a-z0-9-]+\.)+(?:io|com|org|net|dev)")


class Layout:
    """How a spec's paths relate to each other, which tells its things from its verbs."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self.below = Counter(parent for it in operations for parent in _shape(it).parents)
        self.at: dict[PurePosixPath, dict[str, Operation]] = defaultdict(dict)
        self.nouns: set[str] = set()
        for operation in operations:
            self.at[_shape(operation)][operation.method] = operation
            words = split_words(PLACEHOLDER.sub("", operation.path))
            for word in *words[:-1], *filter(is_plural, words[-1:]):
                self.nouns |= stems(word)


class Signs:
    """The words of one operation. A method that finds a sign returns the word that gave it.

    `place` is the path's fixed words, and `last` those of its last fixed segment. `openings` are
    the first sentences of the summary and the description, from their verbs on. `titles` adds the
    id to those, and `deeds` cuts each title down to a verb and its object.
    """

    def __init__(self, operation: Operation, layout: Layout) -> None:
        self.operation, self.layout, self.shape = operation, layout, _shape(operation)
        parts = [it for it in self.shape.parts[1:] if not _DOMAIN.fullmatch(it)]
        names = (grammar.name_words(name) for part in parts for name in re.split("[:.]", part))
        segments = [words for words in names if words]
        self.last = segments[-1] if segments else [""]
        self.on_item = self.shape.name == "{}"
        given = [spaced(name) for name, it in inputs(operation).items() if it.required]
        self.on_app = "{}" not in self.shape.parts and not first_match(_NAMES_ONE, *given)
        self.place = " ".join(word for words in segments for word in words)
        is_tool = operation.method == "POST" and len(parts) == 1  # its path is its name
        self.id = grammar.name_words(operation.name or (operation.path if is_tool else ""))
        summary, description = map(grammar.sentences, (operation.summary, operation.description))
        self.sentences = [*summary, *description]
        self.openings = list(filter(None, map(grammar.predicate, summary[:1] + description[:1])))
        self.titles = [it for it in (*self.openings, grammar.predicate(self.id)) if it]
        self.deeds = [" ".join(phrase(it)) for it in self.titles]

    @cached_property
    def says_read(self) -> bool:
        """Whether its summary, description or id has a verb that reads."""
        return any(is_read(it[0]) for it in self.titles) or any(map(is_read, self.id[-1:]))

    @property
    def answers_a_list(self) -> bool:
        return "array" in schema.types(self.operation.reply)

    @cached_property
    def named_as_a_read(self) -> bool:
        """Whether its id or the end of its path asks, as `list_roles` and `/roles/filter` do."""
        return any(map(_asks, (*self.id[:2], *self.id[-1:], self.last[0], self.last[-1])))

    @cached_property
    def posts_a_read(self) -> bool:
        """Whether it seems to be a POST only because its question needs a body."""
        verbs = [it[0] for it in self.titles if _asks(it[0])]
        if not grammar.is_attribute(self.last[-1]):  # a change returns something too
            verbs = [it for it in verbs if "return" not in stems(it)]
        marks = self.last in (["read"], ["view"]) and len(self.shape.parts) > 2
        says_no_more = all(phrase(it)[-len(self.last) :] == self.last for it in self.openings[:1])
        return (
            self.operation.method == "POST"
            and (bool(verbs) or (self.named_as_a_read and (self.says_read or says_no_more)))
            and not (marks or first_match(_LEAVES_A_MARK, *map(" ".join, self.sentences)))
            and not (self.says_act() or self._act_in_path() or always_acting(self.operation))
        )

    def says_act(self) -> str | None:
        """A verb in its summary, description or id that does not read."""
        found = [
            *map(grammar.leading_act, self.openings[:1]),
            *map(grammar.second_act, self.titles),
            *map(grammar.side_effect, self.sentences),
        ]
        verbs = list(filter(is_act, takewhile(lambda it: not is_read(it), self.id)))
        if any(is_read(it[0]) for it in self.openings):
            found += [it[0] for it in self.openings if any(map(is_act, stems(it[0])))]
            if not any(map(is_read, self.id[1:-1])):  # `notifyGetList` starts with a namespace
                found += [it for it in verbs if it not in self.place.split()]
        else:
            found += [*map(grammar.leading_act, (*self.openings, self.id)), *verbs]
            found += [it[0] for it in self.openings if self._conjugates_path(it[0])]
        return next(filter(None, found), None)

    def hints_act(self) -> str | None:
        """A weaker sign that a GET acts: its path, its answers, or a word that may be a verb."""
        if found := self._act_in_path():
            return found
        if statuses := _ACTING_STATUSES.intersection(it.status for it in self.operation.successes):
            return f"status {min(statuses)}"
        if self.says_read:
            return None
        titles = [it for it in self.titles[:1] if phrase(it)[-1:] != self.last]  # "Blog posts"
        unknown = (grammar.leading_unknown(it, self.layout.nouns) for it in titles)
        return next(filter(None, unknown), None) or self._unknown_on_item() or self._as_a_control()

    def is_free_form(self) -> bool:
        """Whether its path takes any query, command or address."""
        return bool(_FREE_FORM_PLACE.search(self.place)) or self.operation.path == "/{path}"

    def _act_in_path(self) -> str | None:
        words = self.place.split()
        if self.says_read and self.shape.parent.name == "{}" and is_fact(self.last[-1]):
            words = self.last  # `/exec/{id}/logs` is about an exec, and starts none
        if verb := next(filter(is_act, words), None):
            return verb
        marks = self.last[0] in ("on", "off") or (
            self.last[0] in ("read", "watch", "seen", "return") and self.shape.parent.name == "{}"
        )
        if len(self.last) == 1 and (marks or may_act(self.last[0])) and not self.on_item:
            is_resource = self.says_read and len(self.layout.at[self.shape]) > 1
            return None if is_resource else self.last[0]
        if grammar.is_attribute(self.last[-1]):
            return None
        told = [word for it in self.titles for word in it[1:]] if self.says_read else []
        if self.on_item and is_plural(self.last[-1]):  # `/pull-requests/{id}`
            told += self.last
        nouns = {stem for word in told for stem in stems(word)}
        return next((word for word in words if may_act(word) and word not in nouns), None)

    def _conjugates_path(self, word: str) -> bool:
        """Whether "Reports playback" shows the `report` of `/reportPlayback` to be a verb."""
        return len(self.last) > 1 and word != self.last[0] and self.last[0] in stems(word)

    def _as_a_control(self) -> str | None:
        """The word that makes a GET with no described answer look like a remote control's button:
        a direction, a value to set, a command, or a text with someone to send it to."""
        operation = self.operation
        if schema.fields(operation.reply) or self.answers_a_list:
            return None
        query = [spaced(name) for name in operation.query]
        value = PLACEHOLDER.findall(operation.path)[-1:] if self.on_item else []
        return (
            (None if self.on_item else first_match(_DIRECTION, self.place))
            or first_match(_VALUE, *map(spaced, value))
            or first_match(_COMMAND, *self.deeds[:1])
            or (first_match(_TEXT, *query) and first_match(_RECIPIENT, *query))
        )

    def _unknown_on_item(self) -> str | None:
        """The last word of `/plants/{id}/water`, if nothing shows it to be a thing."""
        word = self.last[-1]
        is_thing = is_plural(word) or is_fact(word) or is_read(word) or word in self.layout.nouns
        is_resource = {"PUT", "PATCH", "DELETE"} & {*self.layout.at[self.shape]}
        on_item = self.shape.parent.name == "{}" and not self.on_item
        return word if on_item and not (is_thing or is_resource) else None


def _asks(word: str) -> bool:
    return is_read(word) and not stems(word) & _MAY_START


def _shape(operation: Operation) -> PurePosixPath:
    return PurePosixPath(PLACEHOLDER.sub("{}", operation.path))
