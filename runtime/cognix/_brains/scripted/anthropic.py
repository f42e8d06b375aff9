"""Anthropic's Messages API."""

from collections.abc import Iterator, Sequence

from .dialect import (
    LIMIT_MESSAGE,
    Json,
    ModelRequest,
    RequestContent,
    Response,
    arguments,
    calls_a_tool,
    event,
    last_prompt,
    new_id,
    output_tokens,
    text_of,
    texts_by,
    tokens,
)
from .parts import Break, CallTool, Content, Refuse, Say, Think, UsageLimit

NAME = "anthropic"

_SIGNATURE = "c2NyaXB0ZWQ="
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def read(body: Json) -> RequestContent:
    messages = body["messages"]
    return RequestContent(
        tools=[tool.get("name") or tool["type"] for tool in body.get("tools") or []],
        system="\n".join([text_of(body.get("system")), *texts_by(messages, "system")]),
        prompt=last_prompt(messages),
        results=[
            text_of(block.get("content"))
            for message in messages
            if isinstance(message["content"], list)
            for block in message["content"]
            if block["type"] == "tool_result"
        ],
    )


def stream(request: ModelRequest, parts: Sequence[Content | Break]) -> Iterator[str | Break]:
    yield event("message_start", message=whole(request, []) | {"stop_reason": None})
    index = 0
    for part in parts:
        if isinstance(part, Break):
            yield part
            continue
        empty, deltas = _deltas(part)
        yield event("content_block_start", index=index, content_block=_block(part) | empty)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
        index += 1
    yield event("message_delta", delta=_stop(parts), usage={"output_tokens": output_tokens(parts)})
    yield event("message_stop")


def whole(request: ModelRequest, parts: Sequence[Content]) -> Json:
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "content": [_block(part) for part in parts],
        "usage": {"input_tokens": tokens(request.size), "output_tokens": output_tokens(parts)},
        **_stop(parts),
    }


def refuse(refusal: Refuse) -> Response:
    error = {"type": _ERROR_TYPES.get(refusal.status, "api_error"), "message": refusal.message}
    return Response(refusal.status, {"type": "error", "error": error}, refusal.headers)


def usage_limit(limit: UsageLimit) -> Response:
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "x-should-retry": "false",
    }
    if limit.resets_at:
        headers["anthropic-ratelimit-unified-reset"] = str(int(limit.resets_at.timestamp()))
    return refuse(Refuse(429, LIMIT_MESSAGE, headers))


def _stop(parts: Sequence[Content | Break]) -> Json:
    return {"stop_reason": "tool_use" if calls_a_tool(parts) else "end_turn", "stop_sequence": None}


def _block(part: Content) -> Json:
    match part:
        case Say():
            return {"type": "text", "text": part.text}
        case Think():
            return {"type": "thinking", "thinking": part.text, "signature": _SIGNATURE}
        case CallTool():
            call = {"id": new_id("toolu"), "name": part.name, "input": dict(part.arguments)}
            return {"type": "tool_use", **call}


def _deltas(part: Content) -> tuple[Json, list[Json]]:
    """Return the fields of a block that start empty, and the deltas that fill them."""
    match part:
        case Say():
            return {"text": ""}, [{"type": "text_delta", "text": text} for text in part.chunks]
        case Think():
            return {"thinking": "", "signature": ""}, [
                *({"type": "thinking_delta", "thinking": text} for text in part.chunks),
                {"type": "signature_delta", "signature": _SIGNATURE},
            ]
        case CallTool():
            return {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments(part)}]
