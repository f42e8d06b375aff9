"""Checks what a plugin declares, so that a slip fails that plugin and not whoever reads it."""

import re
from collections.abc import Callable, Sequence, Set
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, get_args

import click

from cognix.plugin import (
    Attachment,
    Brain,
    BrainProtocol,
    Host,
    HostKind,
    Probe,
    Risk,
    Screen,
    Surface,
    Tool,
    ToolFamily,
    WatchKind,
)
from cognix.plugin._brains import Ability, Lock

T = TypeVar("T")
Rule: TypeAlias = tuple[str, Callable[[Any], object]]
"""What a field must be, in words and as a test."""


def _list_of(kind: type) -> Rule:
    return (
        f"a list of {kind.__name__}",
        lambda value: (
            isinstance(value, Sequence)
            and not isinstance(value, str)
            and all(isinstance(item, kind) for item in value)
        ),
    )


_FUNCTION: Rule = "a function", callable
_FUNCTION_OR_NONE: Rule = "a function or None", lambda it: it is None or callable(it)
_TEXT: Rule = "a str", lambda value: isinstance(value, str)
_NAME: Rule = (
    "letters, digits, `-` and `_`",
    lambda value: isinstance(value, str) and re.fullmatch(r"[\w-]+", value, re.ASCII),
)
_CAN: Rule = (
    "a set of `resume`, `usage` and `compact`",
    lambda value: isinstance(value, Set) and value <= {*get_args(Ability)},
)
_RULES: dict[type, dict[str, Rule]] = {
    Brain: {
        "name": _NAME,
        "title": _TEXT,
        "command": ("a list of one or more str", lambda it: it and _list_of(str)[1](it)),
        "lock": (f"one of {get_args(Lock)}", lambda it: it in get_args(Lock)),
        "launch": _FUNCTION,
        "can": _CAN,
        "install": _TEXT,
        "login": _TEXT,
        "login_files": _FUNCTION,
        "patience": ("a number above 0", lambda it: isinstance(it, int | float) and it > 0),
        "account": _FUNCTION,
        "probe": ("a Probe or None", lambda it: isinstance(it, Probe | None)),
        "agent": _FUNCTION_OR_NONE,
    },
    BrainProtocol: {"name": _NAME, "launch": _FUNCTION, "can": _CAN},
    HostKind: {"name": _NAME, "open": _FUNCTION, "commands": _list_of(click.Command)},
    Host: {
        "title": _TEXT,
        "families": _list_of(ToolFamily),
        "docs": _list_of(Path),
        "screens": _list_of(Screen),
        "problems": _FUNCTION,
        "adapt": _FUNCTION,
        "watch_kinds": _list_of(WatchKind),
        "feed": _FUNCTION_OR_NONE,
        "attach": _FUNCTION,
        "secrets": _list_of(Path),
    },
    Surface: {
        "name": _NAME,
        "confirms": ("a Risk", lambda it: isinstance(it, Risk)),
        "commands": _list_of(click.Command),
        "attach": _FUNCTION,
    },
    Attachment: {"run": _FUNCTION_OR_NONE, "routes": _list_of(object), "pages": _list_of(object)},
    WatchKind: {
        "name": ("letters, digits, `_` and `.`", lambda it: re.fullmatch(r"[\w.]+", it, re.ASCII)),
        "description": _TEXT,
        "title": _FUNCTION,
        "parameters": ("a JSON Schema with `properties`", lambda it: "properties" in it),
        "check": _FUNCTION,
        "poll": _FUNCTION_OR_NONE,
        "every_minutes": ("a whole number above 0", lambda it: isinstance(it, int) and it > 0),
    },
    ToolFamily: {"name": _NAME, "tools": _list_of(Tool)},  # the toolbox judges each tool
}


def checked(value: T, *kinds: type) -> T:
    """The value, if it is a sound record of one of these kinds. Raises `TypeError` if not."""
    kind = next((kind for kind in kinds if isinstance(value, kind)), None)
    if kind is None:
        raise TypeError(f"it gave {type(value).__name__} in place of {kinds[0].__name__}")
    for field, (expected, test) in _RULES[kind].items():
        if not test(getattr(value, field)):
            raise TypeError(f"`{kind.__name__}.{field}` must be {expected}")
    if isinstance(value, Host):
        for family in value.families:
            checked(family, ToolFamily)
        for watch_kind in value.watch_kinds:
            checked(watch_kind, WatchKind)
    return value
