"""Validators for the records that a plugin declares, so that a slip fails where it is made."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Validator: TypeAlias = Callable[[Any, Any, Any], None]


def must_be(expected: str, test: Callable[[Any], object]) -> Validator:
    """A validator whose `TypeError` names the record, the field and what is `expected`."""

    def validate(record: object, attribute: Any, value: object) -> None:
        if not test(value):
            raise TypeError(f"`{type(record).__name__}.{attribute.name}` must be {expected}")

    return validate


def is_list_of(kind: type, value: object) -> bool:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return False
    return all(isinstance(item, kind) for item in value)


def list_of(kind: type) -> Validator:
    return must_be(f"a list of {kind.__name__}", lambda value: is_list_of(kind, value))


def matching(expected: str, pattern: str) -> Validator:
    return must_be(expected, lambda value: isinstance(value, str) and re.fullmatch(pattern, value))


def _is_list_of_commands(value: object) -> bool:
    import click

    return is_list_of(click.Command, value)


COMMANDS = must_be("a list of Command", _is_list_of_commands)
FUNCTION = must_be("a function", callable)
FUNCTION_OR_NONE = must_be("a function or None", lambda value: value is None or callable(value))
NAME = matching("letters, digits, `-` and `_`", r"[A-Za-z0-9_-]+")
TEXT = must_be("a str", lambda value: isinstance(value, str))
