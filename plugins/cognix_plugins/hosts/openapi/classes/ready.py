"""The ready-made watches under `[watches]` in a classes file. They are listed with no spec."""

import functools
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from cognix.plugin import ConfigError, Json, JsonObject, ReadyWatch, decode_text, parameters

from ..stamps import stamp
from . import templates
from .shipping import shipped

_ANSWER = {"type": ["string", "integer"], "minLength": 1, "maxLength": 200}


def offered(classes: Path | None) -> Sequence[ReadyWatch]:
    """The file's own and its profile's. A broken file has none, and each call says why."""
    return _offered(classes, stamp(classes)) if classes else ()


@functools.lru_cache(maxsize=64)
def _offered(classes: Path, version: object) -> Sequence[ReadyWatch]:
    try:
        own = _document(classes)
        profile = shipped().get(str(own.get("profile")))
        known = read(_document(profile).get("watches", {})) if profile else {}
        return tuple((known | read(own.get("watches", {}))).values())
    except (OSError, ValueError, RecursionError, ConfigError):
        return ()


def _document(path: Path) -> JsonObject:
    text = decode_text(path.read_bytes(), str(path))
    return tomllib.loads(text) if "watches" in text or "profile" in text else {}


def read(table: Json) -> dict[str, ReadyWatch]:
    """Raises `ValueError` with what to correct."""
    if not isinstance(table, dict):
        raise ValueError("`watches` must hold a table for each, like [watches.new_note]")
    return {name: _watch(name, it) for name, it in table.items()}


def _watch(name: str, table: Json) -> ReadyWatch:
    fields = dict(table) if isinstance(table, dict) else {}
    title = fields.pop("title", None)
    is_whole = isinstance(title, str) and isinstance(fields.get("path"), str)
    if not (is_whole and re.fullmatch(r"\w+", name, re.ASCII)):
        raise ValueError(f"[watches.{name}] needs a plain name, a `title` and a `path`")
    templates.check(fields, ["ask"])
    asked = templates.references(fields, "ask")
    if any(len(steps) != 1 for steps in asked):
        raise ValueError(f"in [watches.{name}], each slot must be like {{ask.folder}}")

    def fill(answers: JsonObject) -> JsonObject:
        values = {"ask": {key: str(it) for key, it in answers.items()}}
        filled: JsonObject = templates.fill(fields, values)
        return filled | {"path": templates.fill_path(fields["path"], values)}

    schema = parameters(optional=(), **{steps[0]: _ANSWER for steps in asked})
    return ReadyWatch(name=name, title=title, parameters=schema, fields=fill)
