"""Holds a classes file that the first release drafted to today's draft, until the owner decides.

That release gave class 0 to GETs that act, and class 2 to wipes. A line that still has the class
it was given is a guess and not the owner's choice, so today's guess applies where it is higher.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import tomlkit
from attrs import evolve, frozen
from tomlkit.items import InlineTable, Integer, Item

from cognix.plugin import ConfigError, Json, Risk, decode_text

from ..classes import rules as classes
from ..classes.rules import Classes, Rule, fold, identity_of
from ..spec.operations import Operation, Spec
from . import draft

_OLD_TITLE = re.compile(r"^#.*These classes are guesses from names: review each line\.", re.M)
_WAS_CLOSED = re.compile(
    r"(?:^#|:) *may (?:involve secrets \(|be drastic \(|delete in bulk|delete all that is under)"
)
_WAS_ASKING = "a GET that may change something"
_ACCEPTED = "accepted by the owner"


@frozen
class Raise:
    """A line whose drafted class is below today's draft."""

    key: str
    operation: Operation
    old: Rule
    new: Rule
    reason: str

    @property
    def change(self) -> str:
        """What the line becomes, in words."""
        added = self.new.fields[len(self.old.fields) :]
        fields = [f"class {it.risk} with `{it.name}`" for it in added]
        return ", and ".join([f"class {self.new.risk}", *fields])


def classify(spec: Spec, data: bytes, path: Path | None, host_option: str = "") -> Classes:
    """As `classes.classify`, with the raises in force and among the warnings.

    `host_option` is what a command needs to be about this file's host.
    """
    known = classes.classify(spec, data, path)
    if not (raises := _raises(spec, known, data)):
        return known
    new = {it.operation.identity: it.new for it in raises}
    warnings = [
        f'{path}: "{it.key}" was drafted as class {it.old.risk}, and is treated as {it.change}'
        + (f": {it.reason}." if it.reason else ".")
        for it in raises
    ]
    warnings.append(
        f"An older Cognix drafted those lines. `cognix classes accept{host_option}` writes the "
        'raised classes; with --keep "METHOD /path", that line keeps its own.'
    )
    rules = {it: new.get(it.identity, rule) for it, rule in known.rules.items()}
    return Classes(rules, [*known.warnings, *warnings])


def raised(spec: Spec, data: bytes, path: Path) -> list[Raise]:
    """The raises that wait for the owner."""
    return _raises(spec, classes.classify(spec, data, path), data)


def named(raises: Sequence[Raise], names: Sequence[str]) -> list[Raise]:
    """The raises of these operations. A name that has none is an error."""
    waiting = {it.operation.identity for it in raises}
    for name in names:
        if identity_of(name) not in waiting:
            raise ConfigError(
                f'"{name}" is not a raised line, so nothing was accepted. Quote a method and a '
                'path, like "GET /jobs/{id}/run". `cognix classes check` lists the raised lines.'
            )
    wanted = set(map(identity_of, names))
    return [it for it in raises if it.operation.identity in wanted]


def accept(data: bytes, raises: Sequence[Raise], *, keep: bool, last: bool) -> str:
    """The file's text with these lines settled. After the `last`, it is no longer an old draft."""
    document = tomlkit.parse(decode_text(data))
    lines: Json = document["classes"]
    for it in raises:
        if not keep:
            _write(lines, it)
        line = _line(lines, it.key)
        remark = line.trivia.comment.removeprefix("#").strip()
        line.comment(f"{remark} ({_ACCEPTED})" if remark else _ACCEPTED)
        line.trivia.comment_ws = "  "
    text = tomlkit.dumps(document)
    return _OLD_TITLE.sub(draft.TITLE, text) if last else text


def _write(lines: Json, it: Raise) -> None:
    line = lines[it.key]
    table = {} if isinstance(line, Integer) else line.unwrap()
    table["class"] = int(it.new.risk)
    if table.pop("fields", None) or it.new.fields:
        table["fields"] = {
            field.name: draft.field_value(evolve(field, risk=max(field.risk, it.new.risk)))
            for field in it.new.fields
        }
    if isinstance(line, Integer | InlineTable):
        lines[it.key] = tomlkit.value(draft.to_toml(table))
    else:  # the owner has made it a table of its own, whose comments stay
        line.update(
            {
                key: tomlkit.value(draft.to_toml(table[key]))
                for key in {"class", "fields"} & {*table}
            }
        )


def _raises(spec: Spec, known: Classes, data: bytes) -> list[Raise]:
    text = decode_text(data)
    if not _OLD_TITLE.search(text):
        return []
    lines: Json = tomlkit.parse(text).get("classes", {})
    comments = {key: _line(lines, key).trivia.comment for key in lines}
    keys = {identity_of(key): key for key in comments}
    stripped = all(_ACCEPTED in it or not it for it in comments.values())
    found = []
    for guess in draft.guess(spec.operations):
        operation = guess.operation
        if (key := keys.get(operation.identity)) is None or _ACCEPTED in comments[key]:
            continue
        old = known.rules[operation]
        new = _at_least(old, guess.rule)
        if new != old and old.risk in _drafted(operation, comments[key], stripped):
            reason = guess.reason if new.risk > old.risk else ""
            found.append(Raise(key, operation, old, new, reason))
    return found


def _drafted(operation: Operation, comment: str, stripped: bool) -> set[Risk]:
    """The classes that a line may have been drafted with, going by its comment."""
    if _WAS_CLOSED.search(comment):
        return {Risk.NEVER}
    if operation.method != "GET" or _WAS_ASKING in comment:
        return {Risk.CONSEQUENTIAL}
    lost = stripped and operation.summary  # its line had a comment, which may have had a reason
    return {Risk.READ, Risk.CONSEQUENTIAL} if lost else {Risk.READ}


def _at_least(old: Rule, drafted: Rule) -> Rule:
    """The higher class, and a rule for each field that the line has none for."""
    risk, ruled = max(old.risk, drafted.risk), {fold(it.name) for it in old.fields}
    added = [it for it in drafted.fields if it.risk > risk and fold(it.name) not in ruled]
    return evolve(old, risk=risk, fields=[*old.fields, *added])


def _line(lines: Json, key: str) -> Item:
    """What bears an entry's comment. In a table of several lines, that is its `class`."""
    entry = lines[key]
    line: Item = entry if isinstance(entry, Integer | InlineTable) else entry["class"]
    return line
