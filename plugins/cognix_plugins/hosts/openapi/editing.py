"""A classes file as the owner sees and changes it. Every edit keeps its comments and other keys."""

import contextlib
import functools
import re
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urlencode

import tomlkit
from attrs import asdict, field, frozen
from tomlkit.items import InlineTable, Integer, Item

from cognix.plugin import (
    ClassLine,
    ConfigError,
    Json,
    JsonObject,
    Risk,
    Screen,
    decode_text,
    visible,
)

from .calls.request import Catalog, why_not_callable
from .classes.rules import Classes, Rule, identity_of, read_file
from .drafting.draft import PROBABLY_A_READ, field_value, guess, to_toml
from .spec.operations import Operation

_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_REMARKED = re.compile(rf"""^[ \t]*({_STRING})[ \t]*=(?:{_STRING}|[^#"'\n])*#(.*)""", re.MULTILINE)
_UNDECIDED = re.compile(rf"(?:^|:? +){PROBABLY_A_READ}(?:,[^:]*)?$")
_OWNERS = "accepted by the owner"


@frozen(slots=False)
class Remarked(Classes):
    """Classes that know the comment on each line of their file."""

    data: bytes = field(default=b"", repr=False, kw_only=True)

    @functools.cached_property
    def remarks(self) -> dict[str | None, str]:
        """By the identity of the line's operation."""
        found = {}
        for key, remark in _REMARKED.findall(decode_text(self.data)):
            with contextlib.suppress(ValueError):  # it is inside a string of several lines
                found[identity_of(tomllib.loads(f"key = {key}")["key"])] = remark.strip()
        return found


def remarked(classes: Classes, data: bytes) -> Remarked:
    """What a `Catalog` needs as its classes, for `class_lines` and `probably_reads`."""
    return Remarked(**asdict(classes, recurse=False), data=data)


def probably_reads(catalog: Catalog, operation: Operation) -> bool:
    """Whether it asks only because the owner has yet to say that it is a read."""
    rule = catalog.classes.rules.get(operation)
    asks = rule is not None and rule.risk is Risk.CONSEQUENTIAL
    return asks and bool(_UNDECIDED.search(_reason(catalog, operation)))


def apps_screen(host: str, operation: Operation) -> Screen:
    """Where the owner changes this operation's class."""
    query = urlencode({"host": host, "operation": str(operation)}, quote_via=quote)
    return Screen("apps", "Apps", f"cognix:apps?{query}")


def why_uncallable(catalog: Catalog) -> dict[Operation, str]:
    return {it: why for it in catalog.spec.operations if (why := why_not_callable(it))}


def class_lines(catalog: Catalog, notes: Mapping[Operation, str] | None = None) -> list[ClassLine]:
    """A line for each operation. One of `notes` stands in place of the file's own remark."""
    rules = catalog.classes.rules
    return [
        ClassLine(
            operation=str(it),
            summary=it.summary or it.description[:200],
            risk=rules[it].risk if it in rules else None,
            note=(notes or {}).get(it) or _reason(catalog, it),
            probably_reads=probably_reads(catalog, it),
        )
        for it in catalog.spec.operations
    ]


def change_classes(catalog: Catalog, path: Path, classes: Mapping[str, Risk]) -> None:
    """As `set_classes`, for operations of this catalog. What guards their fields stays in force,
    though it came from the spec's mark, or the operation had no class and it is only drafted."""
    operations = {str(it): it for it in catalog.spec.operations}
    if unknown := classes.keys() - operations.keys():
        raise ConfigError(f'"{min(unknown)}" is not an operation of this app.')
    rules = {it.identity: rule for it, rule in catalog.classes.rules.items()}
    if any(operations[name].identity not in rules for name in classes):
        rules = {it.operation.identity: it.rule for it in guess(catalog.spec.operations)} | rules
    keys = {name: _guards(rules[operations[name].identity]) for name in classes}
    set_classes(path, classes, keys)


def set_classes(
    path: Path, classes: Mapping[str, Risk], keys: Mapping[str, JsonObject] | None = None
) -> None:
    """Write the owner's decision on these operations, in one step. Raises `ConfigError`.

    `keys` has more to set on an operation's line. An operation with no line gets one.
    """
    data = read_file(path)
    try:
        document = tomlkit.parse(decode_text(data, path))
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}.") from None
    lines: Json = document.setdefault("classes", tomlkit.table())
    spellings: dict[str | None, list[str]] = {}
    for key in lines:
        spellings.setdefault(identity_of(key), []).append(key)
    for operation, risk in classes.items():
        if not (identity := identity_of(operation)):
            raise ConfigError(f'"{operation}" is not a method and a path, like "GET /notes".')
        for key in spellings.setdefault(identity, [operation]):
            _set(lines, key, {"class": int(risk), **(keys or {}).get(operation, {})})
    text = tomlkit.dumps(document)
    replace_file(path, text.replace("\n", "\r\n") if b"\r" in data else text)


def replace_file(file: Path, text: str) -> None:
    """Write a file in one step, and keep its mode and any link to it. A new one is private."""
    path = file.resolve()
    new = path.with_name(f".{path.name}.new")
    new.touch(mode=0o600)
    new.write_bytes(text.encode())
    if path.exists():
        shutil.copymode(path, new)
    new.replace(path)


def _reason(catalog: Catalog, operation: Operation) -> str:
    """Its line's remark without the summary, which is the app's own words and decides nothing."""
    remarks = catalog.classes.remarks if isinstance(catalog.classes, Remarked) else {}
    summary = visible(operation.summary[:80].rstrip(".")).strip()
    remark = remarks.get(operation.identity, "").removeprefix(summary).lstrip(": ")
    return _OWNERS if remark == f"({_OWNERS})" else remark


def _guards(rule: Rule) -> JsonObject:
    keys = {"fields": {it.name: field_value(it) for it in rule.fields}, "hide": list(rule.hide)}
    return {name: value for name, value in keys.items() if value}


def _set(lines: Json, key: str, new: JsonObject) -> None:
    line = lines.get(key)
    old = {} if line is None or isinstance(line, Integer) else line.unwrap()
    if fields := (old | new).get("fields"):  # a field can only raise the class
        raised = {name: _at_least(it, new["class"]) for name, it in fields.items()}
        new = new | {"fields": raised}
    if line is None or isinstance(line, Integer | InlineTable):
        lines[key] = tomlkit.value(to_toml(old | new))
        _mark_decided(lines[key])
    else:  # the owner has made it a table of its own, whose comments stay
        line.update({name: tomlkit.value(to_toml(it)) for name, it in new.items()})
        _mark_decided(line["class"])


def _at_least(rule: Json, floor: int) -> Json:
    if isinstance(rule, dict):
        return rule | {"class": max(rule["class"], floor)}
    return max(rule, floor)


def _mark_decided(line: Item) -> None:
    remark = _UNDECIDED.sub("", line.trivia.comment.removeprefix("#").strip())
    if not remark.endswith(f"({_OWNERS})"):
        line.comment(f"{remark} ({_OWNERS})".lstrip())
        line.trivia.comment_ws = "  "
