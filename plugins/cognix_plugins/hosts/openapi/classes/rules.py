"""The class of each operation: from the owner's classes file, else the spec's `x-copilot`."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve, field, frozen

from cognix.plugin import ConfigError, Json, JsonObject, Risk, decode_toml

from ..spec.operations import Operation, Spec, identify
from .facts import ABOUT, FACTS, PAGE, About, Facts, read_about, read_facts, renamed
from .shipping import shipped

_KEY = re.compile(r"\s*(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|TRACE)\s+(/.*?)\s*", re.IGNORECASE)
_OWNERS_ALONE = ("class", "fields", "hide")
"""What a profile never adds to a line, so that a new release allows nothing new."""


@frozen
class FieldRule:
    """A call that sets this field has at least this class, unless the value is a listed one."""

    name: str
    risk: Risk
    unless: Sequence[Json] = ()

    def covers(self, name: str, value: Json) -> bool:
        spellings = {fold(part) for part in (name, *re.split(r"[\[\]./]", name))}
        harmless = any(type(value) is type(it) and value == it for it in self.unless)
        return fold(self.name) in spellings and not harmless


@frozen
class Rule:
    risk: Risk
    fields: Sequence[FieldRule] = ()
    screen: str | None = None
    """The path of the app's page where the owner can do this by hand."""
    volatile: Sequence[str] = ()
    """Fields of a GET's reply that a comparison ignores, by exact name, at any depth."""
    hide: Sequence[str] = ()
    """Fields of the reply that the brain gets redacted, by exact name, at any depth."""
    linkable: bool = True
    """Whether anything can refer to the thing that this DELETE removes."""
    facts: Facts = field(factory=Facts)

    def weigh(self, query: JsonObject, body: Json) -> tuple[Risk, str | None]:
        """The class of one call, and the field that raised it, if one did."""
        given = list(_named_values([query, body]))
        opaque = isinstance(body, str)  # any field could be in there
        raised = [
            rule
            for rule in self.fields
            if rule.risk > self.risk and (opaque or any(rule.covers(*it) for it in given))
        ]
        worst = max(raised, key=lambda rule: rule.risk, default=None)
        return (worst.risk, worst.name) if worst else (self.risk, None)


@frozen
class Classes:
    rules: Mapping[Operation, Rule]
    warnings: Sequence[str]
    about: About = field(factory=About)


@frozen
class ClassesFile:
    lines: Mapping[str, tuple[str, Rule]]
    """Each line's key and rule, by its operation's identity."""
    volatile: Sequence[str]
    about: About


def identity_of(key: str) -> str | None:
    """The identity of the operation that a line's key names, if it is a method and a path."""
    return identify(match[1], match[2]) if (match := _KEY.fullmatch(key)) else None


def fold(name: str) -> str:
    """A field's name as a forgiving app would read it: `isAdmin` is `IS_ADMIN`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).upper().casefold()))


def _named_values(value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        if isinstance(pointer := value.get("path"), str) and "op" in value:  # a JSON Patch
            yield pointer, None
        yield from value.items()
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _named_values(item)


def read_file(path: Path | None, name_option: str = "") -> bytes:
    try:
        return path.read_bytes() if path else b""
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be read: {error.strerror}. Correct the path, or draft the file "
            f"with `cognix connect URL{name_option}`."
        ) from None


def classify(spec: Spec, data: bytes, path: Path | None) -> Classes:
    """Give operations their rules, given the bytes of the classes file at `path`."""
    file = _parse(data, path)
    entries, volatile = file.lines, file.volatile
    rules, warnings = {}, list(spec.skipped)
    for operation in spec.operations:
        if entry := entries.get(operation.identity):
            rules[operation] = entry[1]
        elif operation.mark is not None:
            try:
                rules[operation] = _rule(str(operation), operation.mark)
            except ValueError as error:
                warnings.append(f"The x-copilot of {operation} is ignored: {error}.")
    known = {operation.identity for operation in spec.operations}
    warnings += [
        f'{path}: "{key}" is not an operation that Cognix can call. Correct it or remove it.'
        for identity, (key, _) in entries.items()
        if identity not in known
    ]
    if volatile:
        rules = {
            it: evolve(rule, volatile=(*rule.volatile, *volatile)) for it, rule in rules.items()
        }
    return Classes(rules, warnings, file.about)


def read_profile(name: str) -> ClassesFile:
    path = shipped()[name]
    return _parse(path.read_bytes(), path)


def _parse(data: bytes, path: Path | None) -> ClassesFile:
    document = _document(data, path)
    table, name = document.pop("classes", {}), document.pop("profile", None)
    profile = _profile(name, path)
    known = {identity_of(key): (key, it) for key, it in profile.pop("classes", {}).items()}
    document = profile | document
    try:
        volatile = _names("volatile", document.pop("volatile", []))
        about = read_about({key: document.pop(key) for key in ABOUT if key in document})
    except ValueError as error:
        raise ConfigError(f"{path}: {error}.") from None
    if document or not isinstance(table, dict):
        stray = next(iter(document), "classes")
        raise ConfigError(f'{path}: "{stray}" is out of place. Put every line under [classes].')
    lines: dict[str, tuple[str, Rule]] = {}
    for key, value in table.items():
        try:
            if key == "volatile":
                raise ValueError("put it above [classes], or on the line of a GET")
            if not (identity := identity_of(key)):
                raise ValueError('write a method and a path, like "GET /notes/{id}"')
            rule = _rule(key, value, known.get(identity))
            if lines.setdefault(identity, (key, rule))[1] != rule:
                raise ValueError(f'"{lines[identity][0]}" is the same operation; keep one')
        except ValueError as error:
            raise ConfigError(f'{path}: "{key}": {error}.') from None
    return ClassesFile(lines, volatile, about)


def _document(data: bytes, path: Path | None) -> JsonObject:
    return decode_toml(data, str(path), example='"GET /notes" = 0')


def _profile(name: Json, path: Path | None) -> JsonObject:
    """The document of the profile that the file at `path` names, if it names one."""
    if name is None:
        return {}
    if not (file := shipped().get(str(name))):
        raise ConfigError(
            f"{path}: there is no profile {name!r}. There are: {', '.join(shipped())}."
        )
    return _document(file.read_bytes(), file)


def _rule(line: str, value: Json, known: tuple[str, Json] | None = None) -> Rule:
    """`known` is the profile's key and value for the same operation."""
    method = line.split()[0].upper()
    table = _table(value, "fields", "screen", "volatile", "hide", "linkable", *FACTS)
    if known and isinstance(known[1], dict):
        added = {key: it for key, it in known[1].items() if key not in _OWNERS_ALONE}
        table = renamed(added, known[0], line) | table
    risk, fields, screen = _risk(table), table.get("fields", {}), table.get("screen")
    if not isinstance(fields, dict):
        raise ValueError("`fields` must be a table, like { public = 2 }")
    if not (screen is None or (isinstance(screen, str) and PAGE.match(screen))):
        raise ValueError('`screen` must be the path of a page, like "/settings"')
    for key, owner in ("volatile", "GET"), ("linkable", "DELETE"):
        if key in table and method != owner:
            raise ValueError(f"`{key}` belongs on the line of the thing's {owner}")
    if not isinstance(linkable := table.get("linkable", True), bool):
        raise ValueError("`linkable` must be true or false, without quotes")
    return Rule(
        risk,
        [_field_rule(str(name), it, risk) for name, it in fields.items()],
        screen,
        volatile=_names("volatile", table.get("volatile", [])),
        hide=_names("hide", table.get("hide", [])),
        linkable=linkable,
        facts=read_facts(table, line),
    )


def _names(key: str, value: Json) -> Sequence[str]:
    if not (isinstance(value, list) and all(isinstance(name, str) and name for name in value)):
        raise ValueError(f'`{key}` must be a list of field names, like ["name"]')
    return tuple(value)


def _field_rule(name: str, value: Json, floor: Risk) -> FieldRule:
    if re.search(r"[\[\]./]", name) or not fold(name):
        raise ValueError(f"name the field `{name}` by itself; it is found at any depth")
    table = _table(value, "unless")
    if not isinstance(unless := table.get("unless", []), list):
        raise ValueError(f"`unless` of `{name}` must be a list of values, like [false]")
    if (risk := _risk(table)) < floor:
        raise ValueError(f"a field can only raise the class, so `{name}` must be {floor} or more")
    return FieldRule(name, risk, unless)


def _table(value: Json, *keys: str) -> JsonObject:
    table = value if isinstance(value, dict) else {"class": value}
    for key in table:
        if key not in ("class", *keys):
            raise ValueError(f"`{key}` is unknown; the keys are class, {', '.join(keys)}")
    return table


def _risk(table: JsonObject) -> Risk:
    if "class" not in table:
        raise ValueError("`class` is missing; give it 0, 1, 2 or 3")
    if type(value := table["class"]) is not int or not 0 <= value <= 3:
        raise ValueError("the class must be 0, 1, 2 or 3, without quotes")
    return Risk(value)
