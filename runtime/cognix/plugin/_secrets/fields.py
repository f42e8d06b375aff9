"""Hides the doubtful secrets that a JSON value's structure gives away."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .._json import Json
from .names import Kind, is_describing, is_store, kind_of
from .pairs import NAME_FIELD, VALUE_FIELD
from .patterns import pattern
from .spans import REDACTED
from .text import doubtful_spans
from .values import Tie, is_secret

_NAME_FIELD = pattern(rf"\w{{0,30}}{NAME_FIELD}|k|type|system", re.IGNORECASE)
_VALUE_FIELD = pattern(rf"\w{{0,30}}{VALUE_FIELD}|v", re.IGNORECASE)
_PRIVATE_JWK_FIELDS = ("k", "d", "p", "q", "dp", "dq", "qi")
_KUBERNETES_TYPE = pattern(r"Opaque|(?:bootstrap\.)?kubernetes\.io/[\w-]+|helm\.sh/release.*")
_SECRET_FLAGS = ("secret", "is_secret", "issecret", "sensitive", "masked", "secured", "secure")
_HEADING = pattern(r"[^\W\d]{1,20}(?:[ -][^\W\d]{1,20}){0,3}")
_ROWS = ("rows", "values", "data", "linhas")
_COLUMNS = ("columns", "headers", "header", "fields", "cols", "colunas")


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


def hide_fields(value: Json, clean: Callable[[str], str], place: Place | None = None) -> Json:
    """A copy of a value without those secrets, in which `clean` has been over every other text."""
    match value:
        case str():
            return REDACTED if place and _is_secret_text(value, place) else clean(value)
        case dict():
            places = _field_places(value, place)
            return {
                clean(name) if isinstance(name, str) else name: hide_fields(
                    item, clean, places.get(name)
                )
                for name, item in value.items()
            }
        case list() | tuple():
            items = zip(value, _item_places(value, place), strict=True)
            return [hide_fields(item, clean, own) for item, own in items]
        case int() if place and place.kind in (Kind.PASSWORD, Kind.PIN) and place.tie is Tie.FIELD:
            return REDACTED if value > 999 and not place.is_store else value
        case _:
            return value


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
    if values := [name for name in fields if isinstance(name, str) and _is_value_field(name)]:
        paired = _paired(fields, around)
    for name, item in fields.items():
        if not isinstance(name, str):
            continue
        if kind := kind_of(name):
            places[name] = _under(name, kind, item)
        elif around and around.is_store and not is_describing(name):
            tie = Tie.ASSIGNED if around.tie is Tie.FIELD else Tie.LOOSE
            places[name] = Place(Kind.CREDENTIAL, tie, is_store=isinstance(item, dict))
    if paired:
        places |= dict.fromkeys(values, paired)
    if ("data" in fields or "stringData" in fields) and _is_kubernetes_secret(fields):
        places |= dict.fromkeys(("data", "stringData"), _CERTAIN)
    for header in fields.keys() & _COLUMNS:
        if columns := _columns(fields[header]):
            places |= dict.fromkeys(_ROWS, Place(Kind.KEY, columns=columns))
    if "kty" in fields:
        places |= dict.fromkeys(_PRIVATE_JWK_FIELDS, _CERTAIN)
    return places


@lru_cache(maxsize=1024)
def _is_value_field(name: str) -> bool:
    return bool(_VALUE_FIELD.fullmatch(name))


def _columns(header: Json) -> tuple[Kind | None, ...]:
    """What each heading of a table promises, or nothing if none is telling."""
    if not isinstance(header, list | tuple):
        return ()
    names = [it.get("name") if isinstance(it, dict) else it for it in header]
    kinds = tuple(kind_of(name) if isinstance(name, str) else None for name in names)
    return kinds if any(kinds) else ()


def _paired(fields: Json, around: Place | None) -> Place | None:
    """What the other fields of a name and value pair say about its value."""
    for field, name in fields.items():
        if not isinstance(field, str):
            continue
        if name == "SecureString" or (name is True and field.lower() in _SECRET_FLAGS):
            return Place(Kind.PASSWORD)
        if isinstance(name, str) and _NAME_FIELD.fullmatch(field) and (named := _named(name)):
            return named
    if around and around.is_store:
        return Place(Kind.CREDENTIAL)
    return around and Place(around.kind)


def _is_kubernetes_secret(fields: Json) -> bool:
    """The items of a list of secrets have a `type`, but no `kind`."""
    kind = fields.get("kind")
    return kind == "Secret" or (
        kind is None and bool(_KUBERNETES_TYPE.fullmatch(str(fields.get("type"))))
    )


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
    if len(items) == 2 and (named := _named(items[0])) and isinstance(items[1], str):
        # Two words are as likely two names, such as the required fields of a form.
        is_name = is_describing(items[1]) or (
            kind_of(items[1]) and items[1].replace("_", "").isalpha()
        )
        if not is_name:
            places[1] = named._replace(tie=Tie.ASSIGNED)
    if all(isinstance(item, str) for item in items) and any(it[:1] == "-" for it in items):
        for index in _secret_arguments(items):
            places[index] = _CERTAIN
    return places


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
