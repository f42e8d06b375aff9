"""Hides the doubtful secrets that a JSON value's structure gives away."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Protocol

from ..json_values import Json
from .names import Kind, is_cursor, is_describing, is_holding, is_store, kind_of
from .pairs import NAME_FIELD, VALUE_FIELD
from .patterns import pattern
from .spans import REDACTED
from .text import doubtful_spans
from .values import Look, Tie, is_secret, look_of

_NAME_FIELD = pattern(rf"\w{{0,30}}{NAME_FIELD}|k|type|system", re.IGNORECASE)
_VALUE_FIELD = pattern(rf"\w{{0,30}}{VALUE_FIELD}|v", re.IGNORECASE)
_PRIVATE_JWK_FIELDS = ("k", "d", "p", "q", "dp", "dq", "qi")
_KUBERNETES_TYPE = pattern(r"Opaque|(?:bootstrap\.)?kubernetes\.io/[\w-]+|helm\.sh/release.*")
_SECRET_FLAGS = ("secret", "is_secret", "issecret", "sensitive", "masked", "secured", "secure")
_HEADING = pattern(r"[^\W\d]{1,20}(?:[ -][^\W\d]{1,20}){0,3}")
_LONE_NAME = pattern(r"[\w.-]+(?: [\w.-]+){0,2}:?")
_ASSIGNMENT = pattern(r"[A-Z]+(?:_[A-Z0-9]+)*=[^=]")
_OPAQUE = pattern(r"[\w+/-]++=*")
_ROWS = ("rows", "values", "data", "linhas")
_COLUMNS = ("columns", "headers", "header", "fields", "cols", "colunas")
_DEEPEST = 200
"""A map or a list inside this many others is hidden whole, since Python's stack is limited."""


class Place(NamedTuple):
    """What the fields around a value say about it."""

    kind: Kind
    tie: Tie = Tie.FIELD
    is_store: bool = False
    """A map here holds secrets under any name."""
    is_certain: bool = False
    """Every value here is a secret, whatever it looks like."""
    columns: tuple[Kind | None, ...] = ()
    """A list here is a table, or a row of one, with these columns."""


_CERTAIN = Place(Kind.PASSWORD, is_store=True, is_certain=True)
_CURSOR = Place(Kind.KEY)
"""A cursor is often JSON in base64, and a name inside it is no reason to break it."""


class Cleaner(Protocol):
    def __call__(self, text: str, *, doubtful: bool = ...) -> str: ...


def hide_fields(
    value: Json,
    clean: Cleaner,
    place: Place | None = None,
    depth: int = 0,
    *,
    doubtful: bool = True,
) -> Json:
    """A copy of a value without those secrets, in which `clean` has been over every other text.

    With `doubtful=False` the structure gives nothing away, and only `clean` hides.
    """
    match value:
        case str() if place is _CURSOR:
            return clean(value, doubtful=False)
        case str():
            return REDACTED if place and _is_secret_text(value, place) else clean(value)
        case dict() | list() | tuple() if depth >= _DEEPEST:
            return REDACTED
        case dict():
            places = _field_places(value, place) if doubtful else {}
            return {
                new: hide_fields(item, clean, places.get(old), depth + 1, doubtful=doubtful)
                for new, (old, item) in zip(_clean_names(value, clean), value.items(), strict=True)
            }
        case list() | tuple():
            owns = _item_places(value, place) if doubtful else [None] * len(value)
            return [
                hide_fields(item, clean, own, depth + 1, doubtful=doubtful)
                for item, own in zip(value, owns, strict=True)
            ]
        case int() if place and place.kind in (Kind.PASSWORD, Kind.PIN) and place.tie is Tie.FIELD:
            return REDACTED if value > 999 and not place.is_store else value
        case _:
            return value


def _clean_names(fields: Json, clean: Callable[[str], str]) -> list[Json]:
    """The names of a map's fields, cleaned. Names that become alike are numbered, to keep all."""
    names = [clean(name) if isinstance(name, str) else name for name in fields]
    if len(set(names)) == len(names):
        return names
    pairs = enumerate(zip(fields, names, strict=True), start=1)
    return [new if new == old else f"{new} ({number})" for number, (old, new) in pairs]


def _is_secret_text(value: str, place: Place) -> bool:
    return bool(value) if place.is_certain else is_secret(value, place.kind, place.tie)


def _named(name: Json) -> Place | None:
    kind = kind_of(name) if isinstance(name, str) else None
    return kind and Place(kind)


def _under(name: str, kind: Kind, value: Json) -> Place:
    if isinstance(value, dict | list) and is_store(name):
        return Place(kind, is_store=True)
    if isinstance(value, dict) and kind in (Kind.TOKEN, Kind.POSSIBLE):
        return Place(kind, Tie.LOOSE, is_store=True)  # `auth` also holds settings
    return Place(kind)


def _field_places(fields: Json, around: Place | None) -> dict[Json, Place]:
    if around and around.is_certain:
        return dict.fromkeys(fields, around)
    places, paired = {}, None
    if values := [name for name in fields if _is_value_field(name)]:
        paired = _paired(fields, around)
    for name, item in fields.items():
        if not isinstance(name, str):
            continue
        if kind := kind_of(name):
            places[name] = _under(name, kind, item)
        elif is_cursor(name) and isinstance(item, str) and _OPAQUE.fullmatch(item):
            places[name] = _CURSOR
        elif around and around.is_store and not is_describing(name):
            tie = Tie.ASSIGNED if around.tie is Tie.FIELD else Tie.LOOSE
            places[name] = Place(Kind.CREDENTIAL, tie, is_store=isinstance(item, dict))
    places = _beside_a_telling_name(fields) | places
    if paired:
        places |= {it: paired._replace(is_store=isinstance(fields[it], dict)) for it in values}
    if ("data" in fields or "stringData" in fields) and _is_kubernetes_secret(fields):
        places |= dict.fromkeys(("data", "stringData"), _CERTAIN)
    for header in fields.keys() & _COLUMNS:
        if columns := _columns(fields[header]):
            places |= dict.fromkeys(_ROWS, Place(Kind.KEY, columns=columns))
    if "kty" in fields:
        places |= dict.fromkeys(_PRIVATE_JWK_FIELDS, _CERTAIN)
    return places


@lru_cache(maxsize=1024)
def _is_value_field(name: Json) -> bool:
    return isinstance(name, str) and bool(_VALUE_FIELD.fullmatch(name))


def _columns(header: Json) -> tuple[Kind | None, ...]:
    """What each heading of a table promises, or nothing if none is telling."""
    if not isinstance(header, list | tuple):
        return ()
    names = [it.get("name") if isinstance(it, dict) else it for it in header]
    kinds = tuple(kind_of(name) if isinstance(name, str) else None for name in names)
    return kinds if any(kinds) else ()


def _beside_a_telling_name(fields: Json) -> dict[Json, Place]:
    """If one field names a secret, as `"field": "password"` does, the others may hold it."""
    texts = {field: item for field, item in fields.items() if isinstance(field, str)}
    naming = [field for field in texts if _is_name_field(field)]
    if not (named := next(filter(None, (_named(texts[field]) for field in naming)), None)):
        return {}
    return {
        field: named if is_holding(field) else Place(named.kind, Tie.NEAR)
        for field in texts.keys() - naming
        if not is_describing(field)
    }


@lru_cache(maxsize=1024)
def _is_name_field(name: str) -> bool:
    return bool(_NAME_FIELD.fullmatch(name))


def _paired(fields: Json, around: Place | None) -> Place | None:
    """What the other fields of a name and value pair say about its value."""
    for field, name in fields.items():
        if not isinstance(field, str):
            continue
        if name == "SecureString" or (name is True and field.lower() in _SECRET_FLAGS):
            return Place(Kind.PASSWORD)
        if isinstance(name, str) and _is_name_field(field) and (named := _named(name)):
            return named
    if around and around.is_store:
        return Place(Kind.CREDENTIAL)
    return around and Place(around.kind)


def _is_kubernetes_secret(fields: Json) -> bool:
    """The items of a list of secrets have a `type`, but no `kind`."""
    if kind := fields.get("kind"):
        return bool(kind == "Secret")
    return isinstance(fields.get("type"), str) and bool(_KUBERNETES_TYPE.fullmatch(fields["type"]))


def _item_places(items: Json, around: Place | None) -> list[Place | None]:
    if around and around.is_certain:
        return [around] * len(items)
    places: list[Place | None] = [around] * len(items)
    if around and len(around.columns) == len(items) > 0 and not isinstance(items[0], list | tuple):
        return [kind and Place(kind, Tie.ASSIGNED) for kind in around.columns]
    if len(items) > 1 and (columns := _columns(items[0])) and _is_header(items[0]):
        return [None, *[Place(Kind.KEY, columns=columns)] * (len(items) - 1)]
    if around and around.is_store:  # records or names, more often than secrets
        record = around._replace(tie=Tie.LOOSE)
        places = [record if isinstance(item, dict) else Place(around.kind) for item in items]
    if len(items) == 2 and (second := _second_of_pair(items[0], items[1], around)):
        places[1] = second
    if all(isinstance(item, str) for item in items) and any(it[:1] == "-" for it in items):
        for index in _secret_arguments(items):
            places[index] = _CERTAIN
    return places


def _second_of_pair(name: Json, value: Json, around: Place | None) -> Place | None:
    """What a list's first item says about its second, if the two are a name and its value."""
    if not (isinstance(name, str) and isinstance(value, str) and _LONE_NAME.fullmatch(name)):
        return None
    if not (named := _named(name)) or _ASSIGNMENT.match(value):
        return None
    if around and is_secret(value, around.kind, around.tie):
        return None  # two secrets, of which the first happens to hold a telling word
    if (is_describing(value) or kind_of(value)) and look_of(value) < Look.MIXED:
        return None  # two names, such as the required fields of a form
    is_firm = named.kind in (Kind.PASSWORD, Kind.CREDENTIAL) or name.isupper()
    return Place(named.kind, Tie.ASSIGNED if is_firm else Tie.LOOSE)


def _is_header(row: Json) -> bool:
    """Whether a table's first row names its columns, rather than being a name and value pair."""
    if not all(isinstance(cell, str) and _HEADING.fullmatch(cell) for cell in row):
        return False
    return len(row) > 2 or not kind_of(row[0])


def _secret_arguments(arguments: list[str]) -> list[int]:
    """Which of a command's arguments are secrets because of the arguments before them."""
    starts = {start for start, _ in doubtful_spans(" ".join(arguments))}
    found, position = [], 0
    for index, argument in enumerate(arguments):
        end = position + len(argument)
        if not starts.isdisjoint(range(position, end)) and not doubtful_spans(argument):
            found.append(index)
        position = end + 1
    return found
