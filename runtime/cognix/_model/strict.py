"""Reads what others send or write. It converts nothing silently, and names each wrong key."""

import difflib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import mapping_structure_factory
from cattrs.errors import (
    AttributeValidationNote,
    BaseValidationError,
    ForbiddenExtraKeysError,
    IterableValidationNote,
)
from cattrs.gen import make_dict_structure_fn

from .json_values import Json, storable

T = TypeVar("T")

UNLISTED = "unlisted"
"""Marks a field that input cannot set."""
_PROBLEM_CHARACTERS = 300


class Invalid(ValueError):
    """Input that does not fit its record. The message names each key and what it needs."""


def parse(data: Json, record: type[T], *, under: str = "") -> T:
    """Build a record from untrusted data, converting nothing silently."""
    try:
        return _converter.structure(data, record)
    except (BaseValidationError, ValueError) as error:
        raise Invalid(" ".join(_explain(error, under))) from None


def schema_problem(value: Json, schema: Json) -> str | None:
    """Where and how a value breaks a JSON Schema, as in "at $.id: 4 is not of type 'string'"."""
    import jsonschema  # 10 MB that an idle service does not need

    errors = jsonschema.Draft202012Validator(schema).iter_errors(value)
    if not (error := jsonschema.exceptions.best_match(errors)):
        return None
    problem = error.message
    if error.validator == "pattern" and error.validator_value == r"\S":
        problem = "it is empty"
    elif len(problem) > _PROBLEM_CHARACTERS:
        problem = f"the value breaks the rule {error.validator}: {error.validator_value}"
    return f"at {error.json_path}: {problem}"


def did_you_mean(word: str, choices: list[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"The choices are {', '.join(f'`{choice}`' for choice in choices)}."


def _explain(error: BaseException, key: str) -> Iterator[str]:
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, AttributeValidationNote):
            key = f"{key}.{note.name}".lstrip(".")
        elif isinstance(note, IterableValidationNote):
            key = f"{key}.{note.index}"
    match error:
        case BaseValidationError():
            for inner in error.exceptions:
                yield from _explain(inner, key)
        case ForbiddenExtraKeysError():
            for extra in sorted(error.extra_fields):
                hint = did_you_mean(
                    extra, [it.name for it in attrs.fields(error.cl) if UNLISTED not in it.metadata]
                )
                yield f"`{f'{key}.{extra}'.lstrip('.')}` is not a known key. {hint}"
        case KeyError():
            yield f"`{key}` is missing."
        case _:
            yield f"`{key}` {error}" if key else str(error)


def _require(value: Any, kinds: tuple[type, ...], wanted: str) -> Any:
    if type(value) not in kinds or (type(value) is float and not math.isfinite(value)):
        # The value itself stays out of the message: it may be a secret in the wrong place.
        raise ValueError(f"must be {wanted}, not {_KINDS.get(type(value), 'that')}.")
    return value


def _record_hook(record: type) -> Any:
    unlisted: dict[str, Any] = {
        it.name: cattrs.override(omit=True)
        for it in attrs.fields(record)
        if UNLISTED in it.metadata
    }
    hook: Any = make_dict_structure_fn(
        record, _converter, _cattrs_forbid_extra_keys=True, **unlisted
    )
    return lambda value, kind: hook(_require(value, (dict,), "a table of keys"), kind)


def _tuple_hook(value: Any, kind: Any) -> tuple[Any, ...]:
    _require(value, (list,), 'a list, as in ["one", "two"]')
    as_list: Any = GenericAlias(list, get_args(kind)[:1])
    return tuple(_converter.structure(value, as_list))


def _dict_hook(kind: Any) -> Any:
    hook: Any = mapping_structure_factory(kind, _converter)
    return lambda value, kind: hook(_require(value, (dict,), "a table of keys"), kind)


def _generic(origin: object) -> Callable[[Any], bool]:
    return lambda kind: origin is get_origin(kind)


_KINDS = {
    str: "text",
    int: "a number",
    float: "that number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
    type(None): "null",
}
_converter = cattrs.Converter()
_converter.register_structure_hook(
    str, lambda v, _: storable(_require(v, (str,), "text in quotes"))
)
_converter.register_structure_hook(Path, lambda v, _: Path(_require(v, (str,), "a path in quotes")))
_converter.register_structure_hook(bool, lambda v, _: _require(v, (bool,), "true or false"))
_converter.register_structure_hook(int, lambda v, _: _require(v, (int,), "a whole number"))
_converter.register_structure_hook(float, lambda v, _: _require(v, (int, float), "a number"))
_converter.register_structure_hook_func(_generic(tuple), _tuple_hook)
_converter.register_structure_hook_factory(_generic(dict), _dict_hook)
_converter.register_structure_hook_factory(attrs.has, _record_hook)
