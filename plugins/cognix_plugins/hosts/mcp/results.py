"""A tool's result as the reply that any other host would give. No I/O."""

import base64
import contextlib
import itertools
import json
import mimetypes
from collections.abc import Iterator
from urllib.parse import unquote

from cognix.plugin import FileData, Json, JsonObject

from ..openapi.calls.transport import MAX_DOWNLOAD, MAX_REPLY, Reply
from ..openapi.spec.operations import JSON

_MAX_DEPTH = 100
_MAX_FILES = 20


def reply_of(result: JsonObject) -> Reply:
    """Its structured content if it has any, else its text. Images and blobs are only described."""
    blocks = result.get("content", [])
    if (structured := result.get("structuredContent")) is not None and not result.get("isError"):
        blobs = {blob: _describe(it) for it in blocks if (blob := _blob(it))}
        return _reply(_without(structured, blobs, _MAX_DEPTH) if blobs else structured)
    parts = [_part(block) for block in blocks]
    if all(isinstance(part, str) for part in parts):
        return _reply("\n".join(parts))
    return _reply(parts[0] if len(parts) == 1 else parts)


def files_of(result: JsonObject, tool: str) -> list[FileData]:
    """Its images, sounds and blobs, as far as one call may give files."""
    return list(itertools.islice(_files(result.get("content", []), tool), _MAX_FILES))


def _files(blocks: list[JsonObject], tool: str) -> Iterator[FileData]:
    for block in blocks:
        try:
            data = base64.b64decode(_blob(block) or "")
        except ValueError:
            continue
        if 0 < len(data) <= MAX_DOWNLOAD:
            source = block.get("resource", block)
            media_type = source.get("mimeType") or ""
            name = unquote(source.get("uri", "")).rpartition("/")[2]
            yield FileData(
                name or tool + (mimetypes.guess_extension(media_type) or ""), media_type, data
            )


def _reply(value: Json) -> Reply:
    is_text = isinstance(value, str)
    data = (value if is_text else json.dumps(value, ensure_ascii=False)).encode(errors="replace")
    headers = {"content-type": "text/plain" if is_text else JSON}
    reply = Reply(200, headers, data[:MAX_REPLY], len(data) <= MAX_REPLY)
    reply.value()  # which it keeps, so that the loop need not parse it
    return reply


def _part(block: JsonObject) -> Json:
    if block["type"] == "text":
        if block["text"].lstrip().startswith(("{", "[")):
            with contextlib.suppress(ValueError, RecursionError):
                return json.loads(block["text"], parse_constant=str)
        return block["text"]
    if _blob(block) is not None:
        return _describe(block)
    source = block.get("resource", block)
    return {
        key: str(source[key]) for key in ("uri", "name", "description", "text") if key in source
    }


def _blob(block: JsonObject) -> str | None:
    blob: str | None = block.get("data", block.get("resource", {}).get("blob"))
    return blob


def _describe(block: JsonObject) -> str:
    media_type = block.get("resource", block).get("mimeType", "binary")[:80]
    size = len((_blob(block) or "").rstrip("=")) * 3 // 4
    return f"({block['type']}: {media_type}, {size:,} bytes)"


def _without(value: Json, blobs: dict[str, str], depth: int) -> Json:
    if isinstance(value, dict) and depth:
        return {name: _without(it, blobs, depth - 1) for name, it in value.items()}
    if isinstance(value, list) and depth:
        return [_without(it, blobs, depth - 1) for it in value]
    return blobs.get(value, value) if isinstance(value, str) else value
