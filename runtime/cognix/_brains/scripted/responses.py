"""OpenAI's Responses API."""

import itertools
import time
from collections.abc import Iterator, Sequence

from . import chat
from .dialect import (
    LIMIT_MESSAGE,
    Json,
    ModelRequest,
    RequestContent,
    Response,
    arguments,
    event,
    last_prompt,
    new_id,
    output_tokens,
    text_of,
    texts_by,
    tokens,
)
from .parts import Break, CallTool, Content, Say, Think, UsageLimit

NAME = "responses"
_DEFAULT_NAMESPACE = "functions"
_FREEFORM_CALL = "custom_tool_call"

refuse = chat.refuse


def read(body: Json) -> RequestContent:
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    system = [body.get("instructions"), *texts_by(items, "system", "developer")]
    return RequestContent(
        tools=list(_tools(body)),
        system="\n".join(filter(None, system)),
        prompt=last_prompt(items),
        results=[
            text_of(item["output"])
            for item in items
            if item.get("type", "").endswith("_call_output")
        ],
    )


def stream(request: ModelRequest, parts: Sequence[Content | Break]) -> Iterator[str | Break]:
    numbers = itertools.count()

    def numbered(kind: str, **fields: object) -> str:
        return event(f"response.{kind}", sequence_number=next(numbers), **fields)

    response = whole(request, [part for part in parts if isinstance(part, Content)])
    items = enumerate(response["output"])
    yield numbered(
        "created", response=response | {"status": "in_progress", "output": [], "usage": None}
    )
    for part in parts:
        if isinstance(part, Break):
            yield part
            continue
        index, item = next(items)
        empty, steps = _steps(part, item)
        yield numbered("output_item.added", output_index=index, item=item | empty)
        for kind, fields in steps:
            yield numbered(kind, output_index=index, item_id=item["id"], **fields)
        yield numbered("output_item.done", output_index=index, item=item)
    yield numbered("completed", response=response)


def whole(request: ModelRequest, parts: Sequence[Content]) -> Json:
    taken, given = tokens(request.size), output_tokens(parts)
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": request.body.get("model"),
        "status": "completed",
        "output": [_item(request, part) for part in parts],
        "usage": {
            "input_tokens": taken,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": given,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": taken + given,
        },
    }


def usage_limit(limit: UsageLimit) -> Response:
    error: Json = {"type": "usage_limit_reached", "message": LIMIT_MESSAGE}
    if limit.resets_at:
        error["resets_at"] = int(limit.resets_at.timestamp())
    return Response(429, {"error": error})


def _tools(body: Json) -> dict[str, Json]:
    """Map the full name of each tool on offer to the fields that name it in a call."""
    items = body["input"] if isinstance(body["input"], list) else []
    tools: dict[str, Json] = {}
    # Newer models are offered their tools in items of the input.
    for tool in (tool for holder in (body, *items) for tool in holder.get("tools") or []):
        if tool["type"] == "namespace":
            space = tool["name"]
            prefix = "" if space == _DEFAULT_NAMESPACE else f"{space.removesuffix('__')}__"
            for member in tool["tools"]:
                tools[prefix + member["name"]] = {"namespace": space, **_naming(member)}
        else:
            tools[_naming(tool)["name"]] = _naming(tool)
    return tools


def _naming(tool: Json) -> Json:
    kind = _FREEFORM_CALL if tool.get("type") == "custom" else "function_call"
    return {"type": kind, "name": tool.get("name") or tool["type"]}


def _item(request: ModelRequest, part: Content) -> Json:
    match part:
        case Say():
            return {
                "id": new_id("msg"),
                "type": "message",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": part.text, "annotations": []}],
            }
        case Think():
            summary = [{"type": "summary_text", "text": part.text}]
            return {"id": new_id("rs"), "type": "reasoning", "summary": summary}
        case CallTool():
            call = _tools(request.body).get(part.name) or _naming({"name": part.name})
            call |= {"id": new_id("fc"), "status": "completed", "call_id": new_id("call")}
            if call["type"] == _FREEFORM_CALL:
                return call | {"input": part.arguments.get("input", "")}
            return call | {"arguments": arguments(part)}


def _steps(part: Content, item: Json) -> tuple[Json, list[tuple[str, Json]]]:
    """Return the fields of an item that start empty, and the events that fill them."""
    match part:
        case Say():
            at, [piece] = {"content_index": 0}, item["content"]
            return {"content": []}, [
                ("content_part.added", {**at, "part": piece | {"text": ""}}),
                *(("output_text.delta", {**at, "delta": text}) for text in part.chunks),
                ("output_text.done", {**at, "text": part.text}),
                ("content_part.done", {**at, "part": piece}),
            ]
        case Think():
            at, [piece] = {"summary_index": 0}, item["summary"]
            return {"summary": []}, [
                ("reasoning_summary_part.added", {**at, "part": piece | {"text": ""}}),
                *(("reasoning_summary_text.delta", {**at, "delta": text}) for text in part.chunks),
                ("reasoning_summary_text.done", {**at, "text": part.text}),
                ("reasoning_summary_part.done", {**at, "part": piece}),
            ]
        case CallTool() if item["type"] == _FREEFORM_CALL:
            return {"input": "", "status": "in_progress"}, [
                ("custom_tool_call_input.delta", {"delta": item["input"]}),
                ("custom_tool_call_input.done", {"input": item["input"]}),
            ]
        case CallTool():
            return {"arguments": "", "status": "in_progress"}, [
                ("function_call_arguments.delta", {"delta": item["arguments"]}),
                ("function_call_arguments.done", {"arguments": item["arguments"]}),
            ]
