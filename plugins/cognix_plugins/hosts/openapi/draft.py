"""A first classes file, guessed from names. When in doubt it closes, and it never picks class 1."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from attrs import frozen

from cognix.plugin import JsonObject, Risk, visible

from . import schema
from .spec import PLACEHOLDER, Operation
from .words import split

_HEADER = """\
# What Cognix may do in this app. These classes are guesses from names: review each line.
#
#   0  reads: runs at once           2  consequential: you confirm a card first
#   1  reversible: runs, with Undo   3  never: refused, as is anything with no class
#
# Edits apply at once. `cognix classes check` finds operations with no class.

[classes]
"""


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})s?\b")


_SECRET = (
    r"\w*token|\w*secret|\w*password|passwd|passphrase|credential|cookie|jwt|t?otp|dsn"
    r"|(?:api|access|private|signing|license|encryption|master) ?key|recovery code"
    r"|connection string|authorization"
)
_SECRET_WORD = _any_of(_SECRET)
_SECRET_PLACE = _any_of(
    r"key|o?auth\d?|login|session|sso|mfa|2fa|cert|certificate|env|variable|config|vault"
    r"|hook|webhook|export|backup|dump|debug|kubeconfig"
)
_DRASTIC = _any_of(
    r"admin|deploy|deployment|restart|reboot|shutdown|upgrade|exec|shell|tunnel|expose|licen[cs]e"
    r"|purge|wipe|impersonate|sudo|permission|role"
)
_ACTION = re.compile(
    r"(?:create|add|set|update|delete|remove|reset|clear|send|start|stop|cancel|trigger|toggle"
    r"|enable|disable|logout|restart|reboot|shutdown|purge|exec|unsubscribe)\b"
)
_BULK = re.compile(r"\b(?:all|bulk|batch)\b|[^su]s$")
_TRANSFER = _any_of("transfer")
_MANY_OPERATIONS = 10
"""With this many under its path, a thing holds others, and deleting it is a bulk delete."""
_PAGING = _any_of("page|next|prev|cursor|continuation")


@frozen
class Guess:
    operation: Operation
    risk: Risk
    reason: str = ""
    closed_fields: Sequence[str] = ()

    def __str__(self) -> str:
        """Its line in a classes file."""
        value = str(int(self.risk))
        if self.closed_fields:
            fields = ", ".join(f"{json.dumps(name)} = 3" for name in self.closed_fields)
            value = f"{{ class = {value}, fields = {{ {fields} }} }}"
        remark = ": ".join(filter(None, [self.operation.summary[:80].rstrip("."), self.reason]))
        line = f"{json.dumps(str(self.operation), ensure_ascii=False)} = {value}"
        return f"{line}  # {visible(remark)}" if remark else line


def guess(operations: Sequence[Operation]) -> list[Guess]:
    """A guess for each operation. Those that differ only in a placeholder's name share one."""
    found: dict[str, Guess] = {}
    below = Counter(parent for it in operations for parent in _shape(it).parents)
    for operation in operations:
        new = _guess(operation, below[_shape(operation)])
        key = operation.identity
        found[key] = max(found.get(key, new), new, key=lambda it: it.risk)
    return list(found.values())


def render(guesses: Sequence[Guess]) -> str:
    return _HEADER + "".join(f"{it}\n" for it in guesses)


def _shape(operation: Operation) -> PurePosixPath:
    return PurePosixPath(PLACEHOLDER.sub("{}", operation.path))


def _guess(operation: Operation, operations_below: int) -> Guess:
    place = _words(PLACEHOLDER.sub("", operation.path))
    about = _words(f"{operation.path} {operation.name} {operation.summary}")
    if match := _SECRET_WORD.search(about) or _SECRET_PLACE.search(place):
        return Guess(operation, Risk.NEVER, f'may involve secrets ("{match[0]}")')
    if name := next(_secret_fields(operation.reply, depth=2), None):
        return Guess(operation, Risk.NEVER, f'may involve secrets (returns "{name}")')

    last = _words(PLACEHOLDER.sub("", operation.path.rstrip("/").rpartition("/")[2]))
    if operation.method == "GET" and not _ACTION.match(last):
        return Guess(operation, Risk.READ, closed_fields=_secret_inputs(operation))
    if match := _DRASTIC.search(place) or _TRANSFER.search(about):
        return Guess(operation, Risk.NEVER, f'may be drastic ("{match[0]}")')
    if operation.method == "DELETE" and _BULK.search(last):
        return Guess(operation, Risk.NEVER, "may delete in bulk")
    if operation.method == "DELETE" and operations_below >= _MANY_OPERATIONS:
        return Guess(operation, Risk.NEVER, "may delete all that is under its path")
    reason = "a GET that may change something" if operation.method == "GET" else ""
    return Guess(operation, Risk.CONSEQUENTIAL, reason, _secret_inputs(operation))


def _secret_inputs(operation: Operation) -> list[str]:
    names = [name for name in operation.query if _is_secret(name)]
    names += _secret_fields(operation.body.schema, depth=3) if operation.body else []
    return list(dict.fromkeys(re.sub(r"[^\w-]", "_", it, flags=re.ASCII) for it in names))


def _secret_fields(shape: JsonObject, depth: int) -> Iterator[str]:
    for part in schema.parts(schema.items(shape) or shape) if depth else ():
        for name, field in part.get("properties", {}).items():
            if _is_secret(name) and not {"boolean", "integer"} & {*schema.types(field)}:
                yield name
            yield from _secret_fields(field, depth - 1)


def _is_secret(name: str) -> bool:
    return bool(_SECRET_WORD.search(_words(name)) and not _PAGING.search(_words(name)))


def _words(text: str) -> str:
    return " ".join(split(text))
