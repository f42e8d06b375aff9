"""What an operation does, as a verb and then its object. No I/O."""

import re
from textwrap import shorten

from cognix.plugin import split_words

from ..spec import grammar
from ..spec.operations import PLACEHOLDER, Operation
from ..spec.words import singular

_SENTENCE_END = re.compile(r"(?<=[^.\s]{2})[.!?]\s|\.$")
_HAS_ADDRESS = re.compile(r"(?:^|[\s:])/")
_IDENTIFIER = re.compile(r"[\w.-]*(?:[a-z][A-Z]|\w_\w)[\w.-]*")
_VERBS = {"GET": "read", "POST": "send to", "PUT": "set", "PATCH": "edit", "DELETE": "delete from"}
_PLAINER = {"patch": "edit", "destroy": "delete"}
_OF_THE_CODE = re.compile(r"(?:api |v\d+ )+|.+ (?:controller|service) (?=\S+ \S)")


def does(operation: Operation, said: str = "") -> str:
    """In the words that a profile has `said`, or else its summary's, its id's or its path's."""
    text = said or _SENTENCE_END.split(operation.summary[:400])[0]
    if not said and _IDENTIFIER.fullmatch(text):
        text = _from_name(operation, text)
    elif not text or _HAS_ADDRESS.search(text):
        text = _from_name(operation, operation.name[:400]) or _from_path(operation)
    text = shorten(text, 100, placeholder="…")
    return text[:1].upper() + text[1:]


def _from_name(operation: Operation, name: str) -> str:
    """Generators put the verb first, as in `editTodo`, or last, as in `orders_ship_create`."""
    text = " ".join(split_words(name))
    text = text[prefix.end() :] if (prefix := _OF_THE_CODE.match(text)) else text
    words = re.sub(r" controller\b| partial(?= update$)| using [a-z]+(?: \d+)?$", "", text).split()
    if len(words) > 1 and not _is_verb(words[0]):
        if words[-1] == "create" and words[-2] == _act_in_path(operation):
            words.pop()
        is_last = _is_verb(words[-1]) or words[-1] == _act_in_path(operation)
        if is_last and not (grammar.may_act(words[0]) and not _is_verb(words[-1])):
            *things, verb = words
            if "bulk" in things:
                words = ["bulk", verb, *(it for it in things if it != "bulk")]
            else:
                is_one = verb == "create" or _is_on_one(operation)
                words = [verb, *(singular(it) if is_one else it for it in things)]
    return " ".join([*(_PLAINER.get(it, it) for it in words[:1]), *words[1:]])


def _from_path(operation: Operation) -> str:
    parts = [it for it in PLACEHOLDER.sub("", operation.path).split("/") if it][-2:]
    words = split_words(" ".join(parts))
    if operation.method == "POST" and (act := _act_in_path(operation)):
        return f"{act} {singular(' '.join(words[:-1]))}"
    return " ".join([_VERBS[operation.method], *words])


def _is_verb(word: str) -> bool:
    return word in _PLAINER or word in grammar.ACTS or word == "retrieve"


def _act_in_path(operation: Operation) -> str | None:
    """The `ship` of `/orders/{id}/ship`."""
    above, _, last = operation.path.rstrip("/").rpartition("/")
    return last if above.endswith("}") and grammar.may_act(last) else None


def _is_on_one(operation: Operation) -> bool:
    return operation.path.rstrip("/").endswith("}") or bool(_act_in_path(operation))
