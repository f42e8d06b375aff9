"""What a classes file can say besides classes: of the app, and of each operation.

Each reader raises `ValueError` with what to correct. `docs/profiles.md` explains the keys.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import field, fields_dict, frozen

from cognix.plugin import Json, JsonObject

from ..spec.operations import METHODS, PLACEHOLDER
from . import ready, templates

PAGE = re.compile(r"/(?![/\\])")
_PATH_SLOT = re.compile(r"(?<=[{|]path\.)[\w$@-]+")
_SLOTS = ("when", "unless", "same", "compare")
_CALL = ("path", "query", "body")


@frozen(kw_only=True)
class CallTemplate:
    method: str
    path: str
    query: JsonObject = field(factory=dict)
    body: Json = None
    when: Sequence[str] = ()
    """Slots that must each hold something other than false, zero or nothing."""
    unless: Sequence[str] = ()
    same: Sequence[str] = ()
    """Slots that must all hold the same."""
    compare: Sequence[str] = ()
    """More parts of the thing that an Undo compares."""

    @property
    def parts(self) -> list[Json]:
        return [
            self.path,
            self.query,
            self.body,
            *self.when,
            *self.unless,
            *self.same,
            *self.compare,
        ]


@frozen(kw_only=True)
class Facts:
    """What is known of one operation."""

    does: str = ""
    title: str = ""
    link: str = ""
    read: CallTemplate | None = None
    makes: CallTemplate | None = None
    undo: Sequence[CallTemplate] | Literal["edit"] | None = None
    """The first of these calls that can be filled in. None leaves it to Cognix; empty is never."""
    old: Mapping[str, str | Literal[False]] = field(factory=dict)
    names: Mapping[str, Sequence[CallTemplate]] = field(factory=dict)
    linked_by: Sequence[CallTemplate] = ()
    deletes: bool | None = None
    note: str = ""


@frozen(kw_only=True)
class About:
    """What is known of the app as a whole."""

    title: str = ""
    docs: str = ""
    screens: Mapping[str, str] = field(factory=dict)
    questions: Sequence[str] = ()
    check: str = ""
    """The path of a harmless GET that needs the sign-in."""
    auth: str | None = None
    recognise: Sequence[str] = ()
    """Operations that, all together, only this app has."""
    omits_empty: bool = False
    """Whether a read leaves out the fields that are empty."""
    watches: Mapping[str, JsonObject] = field(factory=dict)
    """Ready-made `items` watches."""


FACTS, ABOUT = tuple(fields_dict(Facts)), tuple(fields_dict(About))


def read_about(table: JsonObject) -> About:
    for key, value in table.items():
        if key == "screens":
            if not (isinstance(value, dict) and all(map(_is_page, value.values()))):
                raise ValueError('`screens` must be a table of paths, like { home = "/" }')
        elif key == "watches":
            ready.read(value)
        elif key in ("questions", "recognise"):
            if not (isinstance(value, list) and all(isinstance(it, str) for it in value)):
                raise ValueError(f"`{key}` must be a list of texts")
        else:
            _check_type(key, value, bool if key == "omits_empty" else str)
    if "check" in table and not _is_page(table["check"]):
        raise ValueError('`check` must be the path of a GET, like "/user"')
    return About(**table)


def read_facts(table: JsonObject, path: str) -> Facts:
    """`path` is the operation's own, whose placeholders a template may name."""
    found: JsonObject = {}
    for key in (key for key in FACTS if key in table):
        try:
            found[key] = _fact(key, table[key])
            for name, *_ in filter(None, templates.references(table[key], "path")):
                if name not in PLACEHOLDER.findall(path):
                    raise ValueError(f"the line's path has no {{{name}}}")
        except ValueError as error:
            raise ValueError(f"in `{key}`, {error}") from None
    return Facts(**found)


def renamed(table: JsonObject, old_path: str, new_path: str) -> JsonObject:
    """A line's keys for the same operation, spelled with other names for its placeholders."""
    names = dict(zip(PLACEHOLDER.findall(old_path), PLACEHOLDER.findall(new_path), strict=True))
    text = _PATH_SLOT.sub(lambda it: names.get(it[0], it[0]), json.dumps(table))
    return dict(json.loads(text))


def _fact(key: str, value: Json) -> object:
    match key:
        case "does" | "note" | "deletes":
            _check_type(key, value, bool if key == "deletes" else str)
        case "title" | "link":
            _check_type(key, value, str)
            templates.check(value, ("thing", "path"))
        case "read":
            return _call(value, _CALL)
        case "makes":
            return _call(value, ("reply", *_CALL))
        case "undo" if value is False:
            return ()
        case "undo" if value != "edit":
            return _calls(value, ("before", "after", "reply", *_CALL), needs_method=True)
        case "linked_by":
            return _calls(value, ("thing", "path"))
        case "names":
            return {name: _calls(it, ("value", *_CALL)) for name, it in _fields(value).items()}
        case "old":
            for name, template in _fields(value).items():
                if template is not False:
                    _check_slot(name, template)
                    templates.check(template, ("before",))
        case _:
            pass
    return value


def _calls(value: Json, roots: Sequence[str], *, needs_method: bool = False) -> list[CallTemplate]:
    given = value if isinstance(value, list) else [value]
    return [_call(it, roots, needs_method=needs_method) for it in given]


def _call(value: Json, roots: Sequence[str], *, needs_method: bool = False) -> CallTemplate:
    table = dict(value) if isinstance(value, dict) else {"call": value}
    method, _, path = str(table.pop("call", "")).partition(" ")
    if method.startswith("/") and not needs_method and not path:
        method, path = "GET", method
    if method not in METHODS or not _is_page(path) or "?" in path:
        example = "DELETE /notes/{path.id}" if needs_method else "/notes/{path.id}"
        raise ValueError(f'write a call like "{example}", or a table with that as `call`')
    if stray := table.keys() - {"query", "body", *_SLOTS}:
        raise ValueError(
            f"`{min(stray)}` is unknown; the keys are call, query, body, {', '.join(_SLOTS)}"
        )
    _fields(table.get("query", {}))
    for key in table.keys() & _SLOTS:
        table[key] = table[key] if isinstance(table[key], list) else [table[key]]
        for slot in table[key]:
            _check_slot(key, slot)
    call = CallTemplate(method=method, path=path, **table)
    templates.check(call.parts, roots)
    return call


def _fields(value: Json) -> JsonObject:
    if not isinstance(value, dict):
        raise ValueError(f"{value!r} must be a table of fields")
    return value


def _check_slot(key: str, value: Json) -> None:
    if not (isinstance(value, str) and PLACEHOLDER.fullmatch(value)):
        raise ValueError(f'`{key}` must be one slot, like "{{before.owner.id}}"')


def _check_type(key: str, value: Json, kind: type) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"`{key}` must be {'true or false' if kind is bool else 'text in quotes'}")


def _is_page(value: Json) -> bool:
    return isinstance(value, str) and bool(PAGE.match(value))
