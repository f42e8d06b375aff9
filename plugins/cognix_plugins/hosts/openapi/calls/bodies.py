"""Picks the media type that a body goes as, checks the body against it, and writes its bytes."""

import base64
import contextlib
import fnmatch
import json
import mimetypes
import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

import httpx2
from attrs import evolve

from cognix.plugin import REDACTED, Json, JsonObject, ToolError, holds_placeholder

from ..spec import schema
from ..spec.inputs import BYTES, FORM, JSON, MULTIPART, Body, Parameter
from ..spec.operations import Operation
from . import styles

File = tuple[str, str, bytes]
"""A name, a media type and the content."""
Files = Mapping[str, File]

FILE_HINT = '{"filename", "text" or "base64", "media_type"?}'
RAW_HINT = 'a string, or {"base64": "…"}'

_UNDESCRIBED = Body(JSON, {}, required=False)
_UNDESCRIBED_FORM = Body(MULTIPART, {}, required=False)
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_PART_NAME = re.compile(r"[\w.\[\]$@: -]+")
_NOT_IN_A_FILENAME = re.compile(r'[/\\";\x00-\x1f\x7f]|^\.+$')


def can_send(body: Body) -> bool:
    name = body.media_type
    return bool(_MEDIA_TYPE.fullmatch(name)) and (name == MULTIPART or "multipart/" not in name)


def choose(operation: Operation, value: Json, files: Files, named: Json = None) -> Body:
    """The media type that was `named`, or else the first that suits the value's shape."""
    is_upload = files and operation.method in ("POST", "PUT", "PATCH")
    fallback = operation.body or (_UNDESCRIBED_FORM if is_upload else _UNDESCRIBED)
    offered = [it for it in operation.bodies or [fallback] if can_send(it)]
    if named is not None:
        name = str(named).partition(";")[0].strip().lower()
        for it in offered:
            if name == it.media_type:
                return it
            ranged = evolve(it, media_type=name)
            if fnmatch.fnmatchcase(name, it.range) and ranged.kind == "raw" and can_send(ranged):
                return ranged
        takes = ", ".join(it.range or it.media_type for it in offered)
        raise ToolError(f"{operation} was not called. Its Content-Type is one of {takes}.")
    if files:
        types = [media_type for _, media_type, _ in files.values()]
        offered.sort(key=lambda it: (it.kind != "multipart", it.media_type not in types))
    found = next((it for it in offered if _suits(it, value, files, offered)), fallback)
    for _, name, _ in files.values() if found.range else ():
        with contextlib.suppress(ToolError):
            return choose(operation, value, files, name)
    return found


def _suits(body: Body, value: Json, files: Files, offered: list[Body]) -> bool:
    if files:
        return body.kind in ("multipart", "raw")
    if body.kind == "raw":
        return isinstance(value, str) or _is_encoded(value) or "yaml" in body.media_type
    value = unquoted(value, body)
    if isinstance(value, dict):
        known = schema.fields(body.schema)
        has_file = any(
            _is_file_for(schema.fields(it.schema).get(name, {}), item)
            for it in offered
            if it.kind == "multipart" and body.kind != "multipart"
            for name, item in value.items()
        )
        is_bytes = _is_encoded(value) and "base64" not in known
        is_for_another = has_file or (is_bytes and any(it.kind == "raw" for it in offered))
        return not is_for_another and "json-patch" not in body.media_type
    if isinstance(value, str):
        return body.kind == "json" and "string" in schema.types(body.schema)
    is_patch = isinstance(value, list) and all(isinstance(it, dict) and "op" in it for it in value)
    takes_patch = is_patch and any("json-patch" in it.media_type for it in offered)
    return body.kind == "json" and takes_patch == ("json-patch" in body.media_type)


def _is_file_for(expected: JsonObject, value: Json) -> bool:
    """Some specs describe a file as the address that it reads back as."""
    if holds_files(expected):
        return value is not None
    return _is_inline_file(value) and "string" in schema.types(expected)


def unquoted(value: Json, expected: Body) -> Json:
    """Models often pass an object as JSON text. It is classified and sent as the object."""
    if expected.kind != "raw" and "string" not in schema.types(expected.schema):
        value = from_json_text(value)
    if expected.kind in ("form", "multipart") and isinstance(value, dict):
        known = schema.fields(expected.schema)
        structured = {
            name
            for name, it in known.items()
            if (_is_structure(it) or expected.encoding.get(name, styles.PLAIN).style == "json")
            and not holds_files(it)
        }
        return {
            name: from_json_text(it) if name in structured else it for name, it in value.items()
        }
    return value


def from_json_text(value: Json) -> Json:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def is_opaque(expected: Body, value: Json, files: Files) -> bool:
    """Whether it is bytes or text, in which any field could be."""
    if expected.kind == "raw":
        return bool(files) or isinstance(value, str) or _is_encoded(value)
    return isinstance(value, str)


def mismatches(expected: Body, value: Json, files: Files) -> list[str]:
    """How a body that can be sent differs from its schema."""
    if value is None and not files:
        sketch = json.dumps(outline(expected), ensure_ascii=False) if expected.required else None
        return [f"body: it is required, as {sketch}"] if sketch else []
    if expected.kind == "raw" and is_opaque(expected, value, files):
        is_described = isinstance(value, str) and schema.types(expected.schema) == ["string"]
        return schema.mistakes(value, expected.schema, "body") if is_described else []
    if expected.kind in ("form", "multipart"):
        known = schema.fields(expected.schema)
        value = {
            name: _as_read(item, known.get(name, {}), _encoding(expected, name, item))
            for name, item in {**(value or {}), **dict.fromkeys(files, "file")}.items()
        }
    return schema.mistakes(value, expected.schema, "body")


def outline(expected: Body, room: int = schema.ROOM) -> Json:
    if expected.kind == "raw" and not schema.fields(expected.schema):
        return f"{expected.range or expected.media_type}: {RAW_HINT}"
    return schema.sketch(expected.schema, room)


def names(expected: Body, value: Json, files: Files) -> list[str]:
    """The names that the app will find at the top of the body."""
    given = list(value) if isinstance(value, dict) else []
    if given and expected.kind in ("form", "multipart"):
        given += [name for name, _ in _fields(expected, value)]
    return [*given, *files]


def payload(expected: Body, value: Json, files: Files) -> tuple[str, bytes] | None:
    """The body's media type and bytes. Raises `ToolError` if it cannot be written."""
    if value is None and not files:
        return None
    if not can_send(expected):
        raise ToolError(f"Cognix cannot send {expected.media_type}, so the owner must do this.")
    if expected.kind == "raw":
        return expected.media_type, _raw(expected, value, files)
    if files and expected.kind != "multipart":
        raise ToolError("It takes no file.")
    if expected.kind == "json":
        return expected.media_type, json.dumps(value).encode()
    if not isinstance(value, dict | None):
        raise ToolError("body: give an object.")
    parts = list(_fields(expected, value or {}))
    if expected.kind == "form":
        return FORM, urlencode([(name, data) for name, (_, _, data) in parts]).encode()
    if both := files.keys() & (value or {}).keys():
        raise ToolError(f"body: {min(both)!r} is also given as a file.")
    return _multipart([*parts, *files.items()])


def _raw(expected: Body, value: Json, files: Files) -> bytes:
    if files:
        if len(files) > 1 or value is not None:
            raise ToolError("Its whole body is one file, so give one file and no body.")
        return next(iter(files.values()))[2]
    if isinstance(value, str):
        return value.encode()
    if _is_encoded(value):
        return _decoded(value["base64"], "body")
    if "yaml" in expected.media_type:
        return json.dumps(value, ensure_ascii=False).encode()  # JSON is YAML
    raise ToolError(f"body: give the {expected.media_type} as {RAW_HINT}.")


def _fields(expected: Body, value: JsonObject) -> Iterator[tuple[str, File]]:
    """The parts of a form. One that is no file has no name."""
    known = schema.fields(expected.schema)
    for name, item in value.items():
        it, is_part = _encoding(expected, name, item), expected.kind == "multipart"
        if is_part and (holds_files(known.get(name, {})) or _is_inline_file(item)):
            for one in item if isinstance(item, list) else [item]:
                yield name, _file(name, one, it.media_type)
        elif item is None and it.style != "json":
            yield name, ("", "", b"")
        elif styles.fits(item, evolve(it, schema={"type": ["object"]})):
            media_type = it.media_type or (JSON if it.style == "json" else "")
            for key, text in styles.pairs({name: item}, {name: it}):
                yield key, ("", media_type, text.encode())
        else:
            raise ToolError(f"body.{name}: give a plain value, or a list or object of them.")


def _encoding(expected: Body, name: str, value: Json) -> Parameter:
    """Where the spec gives no style, an object in a multipart body is JSON."""
    it = expected.encoding.get(name, styles.PLAIN)
    is_nested = any(
        isinstance(one, dict) for one in (value if isinstance(value, list) else [value])
    )
    is_json_part = expected.kind == "multipart" and is_nested and not it.style
    return evolve(it, style="json") if is_json_part else it


def _as_read(value: Json, expected: JsonObject, encoding: Parameter) -> Json:
    if holds_files(expected) or _is_inline_file(value):
        value = ["file"] * len(value) if isinstance(value, list) else "file"
    elif encoding.style == "json":
        return value
    return styles.typed(value, expected)


def _is_structure(expected: JsonObject) -> bool:
    types = {*schema.types(expected)}
    return "string" not in types and bool(types & {"object", "array"} or schema.fields(expected))


def holds_files(expected: JsonObject) -> bool:
    return schema.is_file(expected) or schema.is_file(schema.items(expected))


def _is_encoded(value: Json) -> bool:
    return isinstance(value, dict) and value.keys() == {"base64"}


def _is_inline_file(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    content = value.keys() - {"filename", "media_type"}
    return content == {"base64"} or (content == {"text"} and "filename" in value)


def _file(field: str, value: Json, declared: str) -> File:
    given = {"text": value} if isinstance(value, str) else value
    if not (
        isinstance(given, dict)
        and _is_inline_file({"filename": field} | given)
        and all(isinstance(it, str) for it in given.values())
    ):
        raise ToolError(f"body.{field}: give a file as {FILE_HINT}.")
    name = given.get("filename") or field
    data = given["text"].encode() if "text" in given else _decoded(given["base64"], f"body.{field}")
    media_type = given.get("media_type") or mimetypes.guess_type(name)[0] or declared
    return name, media_type or BYTES, data


def _decoded(text: Json, where: str) -> bytes:
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except (ValueError, AttributeError):
        raise ToolError(f"{where}: its base64 is not valid.") from None
    if holds_placeholder(data.decode(errors="replace")):
        raise ToolError(f"{REDACTED} stands for a hidden value. Sending it would overwrite that.")
    return data


def _multipart(parts: list[tuple[str, File]]) -> tuple[str, bytes] | None:
    written = []
    for field, (name, media_type, data) in parts:
        if not _PART_NAME.fullmatch(field):
            raise ToolError(f"body: {field!a} cannot be the name of a part.")
        if media_type and not _MEDIA_TYPE.fullmatch(media_type.partition(";")[0].strip()):
            raise ToolError(f"body.{field}: {media_type!a} is not a media type.")
        filename = _NOT_IN_A_FILENAME.sub("_", name) or None
        written.append((field, (filename, data, media_type.partition(";")[0].strip() or None)))
    if not written:
        return None
    request = httpx2.Request("POST", "/", files=written)
    return request.headers["content-type"], request.read()
