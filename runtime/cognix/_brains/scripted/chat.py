"""OpenAI's chat completions API."""

import json
import time
from collections.abc import Iterator, Sequence

from .dialect import (
    LIMIT_MESSAGE,
    Json,
    ModelRequest,
    RequestContent,
    Response,
    arguments,
    calls_a_tool,
    last_prompt,
    new_id,
    output_tokens,
    text_of,
    texts_by,
    tokens,
)
from .parts import Break, CallTool, Content, Refuse, Say, Think, UsageLimit

NAME = "chat"
MODELS = {
    "object": "list",
    "data": [{"id": "scripted", "object": "model", "created": 0, "owned_by": "cognix"}],
}

_ERROR_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


def read(body: Json) -> RequestContent:
    messages = body["messages"]
    return RequestContent(
        tools=[
            tool.get(tool["type"], {}).get("name", tool["type"]) for tool in body.get("tools") or []
        ],
        system="\n".join(texts_by(messages, "system", "developer")),
        prompt=last_prompt(messages),
        results=[text_of(each["content"]) for each in messages if each["role"] == "tool"],
    )


def stream(request: ModelRequest, parts: Sequence[Content | Break]) -> Iterator[str | Break]:
    head = _head(request, "chat.completion.chunk")

    def chunk(delta: Json, finish_reason: str | None = None, **fields: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {json.dumps({**head, 'choices': [choice], **fields})}\n\n"

    yield chunk({"role": "assistant"})
    calls = 0
    for part in parts:
        match part:
            case Say():
                yield from (chunk({"content": text}) for text in part.chunks)
            case Think():
                yield from (chunk({"reasoning_content": text}) for text in part.chunks)
            case CallTool():
                yield chunk({"tool_calls": [{"index": calls, **_call(part)}]})
                calls += 1
            case _:
                yield part
    yield chunk({}, _finish_reason(parts), usage=_usage(request, parts))
    yield "data: [DONE]\n\n"


def whole(request: ModelRequest, parts: Sequence[Content]) -> Json:
    message: Json = {
        "role": "assistant",
        "content": "".join(part.text for part in parts if isinstance(part, Say)),
    }
    if thought := "".join(part.text for part in parts if isinstance(part, Think)):
        message["reasoning_content"] = thought
    if calls := [_call(part) for part in parts if isinstance(part, CallTool)]:
        message["tool_calls"] = calls
    return _head(request, "chat.completion") | {
        "choices": [{"index": 0, "message": message, "finish_reason": _finish_reason(parts)}],
        "usage": _usage(request, parts),
    }


def refuse(refusal: Refuse) -> Response:
    error = {
        "type": "server_error" if refusal.status >= 500 else "invalid_request_error",
        "code": _ERROR_CODES.get(refusal.status),
        "message": refusal.message,
    }
    return Response(refusal.status, {"error": error}, refusal.headers)


def usage_limit(limit: UsageLimit) -> Response:
    """OpenCode retries any 429, and any body with digits like one: so 402, and no epoch time."""
    message = LIMIT_MESSAGE
    if limit.resets_at:
        message += f". It resets at {limit.resets_at.isoformat(timespec='seconds')}"
    error = {"type": "usage_limit_reached", "code": "insufficient_quota", "message": message}
    return Response(402, {"error": error})


def _head(request: ModelRequest, kind: str) -> Json:
    model = request.body.get("model")
    return {"id": new_id("chatcmpl"), "object": kind, "created": int(time.time()), "model": model}


def _call(part: CallTool) -> Json:
    function = {"name": part.name, "arguments": arguments(part)}
    return {"id": new_id("call"), "type": "function", "function": function}


def _finish_reason(parts: Sequence[Content | Break]) -> str:
    return "tool_calls" if calls_a_tool(parts) else "stop"


def _usage(request: ModelRequest, parts: Sequence[Content | Break]) -> Json:
    taken, given = tokens(request.size), output_tokens(parts)
    return {"prompt_tokens": taken, "completion_tokens": given, "total_tokens": taken + given}
