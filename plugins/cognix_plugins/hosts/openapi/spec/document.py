"""An OpenAPI file as data: JSON or YAML."""

import gc
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from cognix.plugin import ConfigError, Json, JsonObject, decode_text, visible

from .cache import parsed_once

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 200

_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PASTED_SPACE = re.compile(r"(\S{1,40}:)\xa0")


class _Loader(_Base):  # type: ignore[misc]
    """OpenAPI asks for YAML 1.2, in which `no`, `12:30` and `2024-01-01` are text."""

    yaml_implicit_resolvers: Any = {}  # noqa: RUF012
    _depth = 0

    def descend_resolver(self, parent: object, index: object) -> None:
        """Called for each node. With no limit, libyaml's loader would overflow the C stack."""
        if self._depth > MAX_DEPTH:
            raise RecursionError
        self._depth += 1

    def ascend_resolver(self) -> None:
        self._depth -= 1


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse(data: bytes, source: str, cache: Path | None = None) -> JsonObject:
    """The contents of an OpenAPI file. `source` names it in errors."""
    document = mapping(parse_any(data, source, cache))
    if not str(document.get("openapi") or document.get("swagger")).startswith(("2", "3")):
        raise ConfigError(f'{source} is not a spec: it needs `openapi: 3.x` or `swagger: "2.0"`.')
    return document


def parse_any(data: bytes, source: str, cache: Path | None = None) -> Json:
    """The contents of a file that may hold only a part of a spec."""
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{source} is over {MAX_BYTES >> 20} MiB, the limit for a spec.")
    text = decode_text(data, source)
    try:
        if text.lstrip().startswith(("{", "//", "/*")):
            return json.loads(text, object_hook=lambda it: it)  # the hook lets other threads run
        parse_yaml = partial(_parse_yaml, text)
        return parsed_once(cache, source, data, parse_yaml) if cache else parse_yaml()
    except RecursionError:
        raise ConfigError(f"{source} is nested too deeply for a spec.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"{source} is not valid JSON or YAML: {_cause(error, text)}") from None


def _cause(error: Exception, text: str) -> str:
    """With the text at that place spelled out, since it is often a tab or a no-break space."""
    if isinstance(error, json.JSONDecodeError):
        problem, line, column = error.msg, error.lineno, error.colno
    elif isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        problem, line, column = str(error.problem), mark.line + 1, mark.column + 1
    else:
        return " ".join(str(error).split())
    if pasted := _PASTED_SPACE.search("\n".join(text.split("\n")[max(line - 2, 0) : line])):
        return f"a no-break space follows `{pasted[1]}` near line {line}. Type a plain space."
    near = "".join(text.split("\n")[line - 1 : line])[max(column - 30, 0) : column + 30]
    return f"{problem} at line {line}, column {column}: {visible(near)}"


def _parse_yaml(text: str) -> Json:
    if (at := text.find("\n\xa0")) >= 0:  # YAML would take it for the start of a key
        line = text.count("\n", 0, at) + 2
        raise ValueError(f"line {line} is indented with no-break spaces. Type plain ones.")
    was_collecting = gc.isenabled()
    gc.disable()  # it would search the growing tree again and again, and find no garbage
    try:
        return yaml.load(text, _Loader)
    except (LookupError, AttributeError):  # as PyYAML refuses `!!bool maybe`
        raise ValueError("a value does not fit its `!!` tag") from None
    finally:
        if was_collecting:
            gc.enable()


def mapping(node: Json) -> dict[Any, Any]:
    """The node if it is an object. Real specs have `null` and worse in every place."""
    return node if isinstance(node, dict) else {}


def sequence(node: Json) -> list[Json]:
    return node if isinstance(node, list) else []


def prose(node: Json) -> str:
    """The node as one line, if it is text."""
    return " ".join(node.split()) if isinstance(node, str) else ""
