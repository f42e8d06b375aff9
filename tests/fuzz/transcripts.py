"""For each wire, a conversation that uses all its frames. In each, the answer is "Hello".

An object is a frame. A text is a line of the CLI's log, but for three that the runtime does.
"""

import json
from functools import partial
from pathlib import Path

from cognix.plugin.acp import AcpWire
from cognix_plugins.brains.acp import AgentWire
from cognix_plugins.brains.antigravity import AntigravityWire
from cognix_plugins.brains.claude.agent import ClaudeAgentWire
from cognix_plugins.brains.claude.wire import ClaudeWire
from cognix_plugins.brains.codex.agent import CodexStep
from cognix_plugins.brains.codex.rules import Rules
from cognix_plugins.brains.codex.wire import CodexWire
from cognix_plugins.brains.grok.wire import GrokWire
from cognix_plugins.brains.hermes.wire import HermesWire
from cognix_plugins.brains.omp.wire import OmpWire
from cognix_plugins.brains.opencode.agent import OpenCodeAgentWire
from cognix_plugins.brains.opencode.wire import OpenCodeWire
from cognix_plugins.brains.pi.wire import PiWire
from tests.support.acp import CAPABLE, model_choice, session

PROMPT, PERMIT, STOP = "(prompt)", "(permit)", "(stop)"
NO_RULES = Rules({"HOME": "/nowhere"}, Path("/nowhere/project"))
SESSION = session(cwd=Path("/work"))
LIMIT = "Usage limit reached, resets_at: 2000000000. Try again at Jan 2nd, 2033 3:04 PM."


def notice(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def update(what, **fields):
    return notice("session/update", sessionId="s1", update={"sessionUpdate": what, **fields})


def chunk(text, what="agent_message_chunk"):
    return update(what, content={"type": "text", "text": text}, messageId="m1")


def call(**fields):
    """A tool call of ACP, from its start to its end."""
    fields = {"toolCallId": "c1", **fields}
    options = [{"optionId": it, "kind": it} for it in ("allow_once", "reject_once")]
    result = {"type": "content", "content": {"type": "text", "text": "Done"}}
    return [
        update("tool_call", status="pending", **fields),
        {"id": 0, **notice("session/request_permission", toolCall=fields, options=options)},
        PERMIT,
        update("tool_call_update", toolCallId="c1", status="completed", content=[result]),
    ]


OUR_CALL = call(title="cognix_docs_search", kind="other", rawInput={"query": "a"})
DIFF = {"type": "diff", "path": "a", "oldText": "b", "newText": "c", "_meta": {"kind": "update"}}
EDIT = call(title="Edit", kind="edit", content=[DIFF], locations=[{"path": "a"}])


def acp(*during, greeting=None, opened=None):
    hello = {"protocolVersion": 1, "agentCapabilities": CAPABLE, **(greeting or {})}
    error = {"code": -32603, "message": "Internal error", "data": {"message": LIMIT}}
    return [
        {"id": 1, "result": hello},
        {"id": 2, "result": {"sessionId": "s1", **model_choice("a/b", "a/b"), **(opened or {})}},
        PROMPT,
        chunk("Hm", "agent_thought_chunk"),
        *during,
        {"id": "r", **notice("fs/read_text_file", path="/a")},
        chunk("Hel"),
        chunk("lo"),
        update("usage_update", used=10, size=100, cost={"amount": 0.5, "currency": "USD"}),
        {"id": 3, "result": {"stopReason": "end_turn"}},
        PROMPT,
        {"id": 4, "error": error},
        PROMPT,
        STOP,
        {"id": 5, "result": {"stopReason": "cancelled"}},
    ]


def control(step, **response):
    reply = {"subtype": "success", "request_id": step, "response": response}
    return {"type": "control_response", "response": reply}


def claude(opening, init, *during):
    usage = {"input_tokens": 5, "output_tokens": 2}
    init = {"type": "system", "subtype": "init", "session_id": "s1", "model": "sonnet", **init}
    limit = {"status": "allowed", "rateLimitType": "five_hour", "utilization": 0.5, "resetsAt": 2e9}
    retry = {"attempt": 1, "max_retries": 10, "error_status": 529, "error": "overloaded"}
    done = {"type": "result", "subtype": "success", "is_error": False, "total_cost_usd": 0.5}
    return [
        control("initialize", models=[{"value": "sonnet"}]),
        *opening,
        PROMPT,
        init,
        {"type": "system", "subtype": "api_retry", **retry},
        *during,
        {"type": "stream_event", "event": {"type": "message_start"}},
        {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": "Hello"}}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Hello"}]}},
        {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}},
        {"type": "system", "subtype": "compact_boundary", "compact_metadata": {"post_tokens": 3}},
        {"type": "rate_limit_event", "rate_limit_info": limit | {"unifiedWindows": {"a": limit}}},
        done | {"model_usage_since_last_result": {"sonnet": {"costUSD": 0.5}}},
        PROMPT,
        done | {"is_error": True, "result": LIMIT, "api_error_status": 429, "total_cost_usd": 1},
        PROMPT,
        STOP,
        {"type": "result", "terminal_reason": "aborted_streaming", "errors": ["Stopped"]},
    ]


def pi():
    def answer(request, **data):
        return {"type": "response", "id": request, "success": True, "data": data}

    def end(stop, error=""):
        last = {"role": "assistant", "stopReason": stop, "errorMessage": error}
        return {"type": "agent_end", "messages": [last]}

    model = {"provider": "a", "id": "b", "contextWindow": 100}
    usage = {"totalTokens": 10, "cost": {"total": 0.5}}
    delta = {"type": "text_delta", "delta": "Hello"}
    return [
        answer("get_available_models", models=[model]),
        answer("get_state", sessionId="s1", model=model),
        PROMPT,
        {"type": "auto_retry_start", "attempt": 1, "maxAttempts": 3, "errorMessage": "Busy"},
        {"type": "agent_start"},
        {"type": "extension_ui_request", "id": "d", "method": "confirm"},
        {"type": "tool_execution_end", "toolName": "docs_search", "isError": False},
        {"type": "message_update", "assistantMessageEvent": delta},
        {"type": "message_end", "message": {"role": "assistant", "usage": usage}},
        end("stop"),
        answer("check-1", isStreaming=False),
        PROMPT,
        end("error", LIMIT),
        answer("check-2", isCompacting=False),
        PROMPT,
        STOP,
        end("aborted"),
        answer("check-3"),
    ]


SERVER = {"name": "cognix", "status": "connected", "tools": [{"name": "docs_search"}]}
BASH = {"command": "make", "description": "Build"}
ASKS = {"subtype": "can_use_tool", "tool_name": "Bash", "tool_use_id": "t", "input": BASH}
USE = {"type": "tool_use", "id": "t", "name": "Bash", "input": BASH}
RESULT = {"type": "tool_result", "tool_use_id": "t", "content": [{"text": "Done"}]}
MODELS = {
    "currentModelId": "a",
    "availableModels": [{"modelId": "a", "name": "A", "_meta": {"totalContextTokens": 100}}],
}
RETRY = {"retryable": True, "error_message": "Busy", "retry_count": 0, "max_retries": 3}
RECONNECTING = {"willRetry": True, "message": "Reconnecting... 1/5", "additionalDetails": "Busy"}

TRANSCRIPTS = {
    "acp": (lambda: AcpWire(SESSION), acp(*OUR_CALL)),
    "acp agent": (lambda: AgentWire(AcpWire(SESSION)), acp(*EDIT)),
    "antigravity": (lambda: AntigravityWire(SESSION), acp(*OUR_CALL)),
    "claude": (
        lambda: ClaudeWire(["docs_search"]),
        claude(
            [
                control("mcp_reconnect"),
                control(
                    "get_context_usage", maxTokens=9, categories=[{"id": "skills", "tokens": 1}]
                ),
                control("mcp_status", mcpServers=[SERVER]),
            ],
            {"tools": ["mcp__cognix__docs_search"], "mcp_servers": [SERVER]},
        ),
    ),
    "claude agent": (
        ClaudeAgentWire,
        claude(
            [],
            {"tools": ["Bash"], "permissionMode": "default"},
            {"type": "assistant", "message": {"content": [USE]}},
            {"type": "control_request", "request_id": "r", "request": ASKS},
            PERMIT,
            {"type": "user", "message": {"content": [RESULT]}},
        ),
    ),
    "codex": (
        lambda: CodexWire(SESSION),
        acp(
            *call(kind="other", rawInput={"server": "cognix"}, _meta={"is_mcp_tool_call": True}),
            update("session_info_update", _meta={"codex": {"error": RECONNECTING}}),
            'Handled error during turn: Reconnecting... 1/5 Some("Busy")',
            greeting={"agentInfo": {"name": "@agentclientprotocol/codex-acp"}},
        ),
    ),
    "codex agent": (
        lambda: AgentWire(CodexWire(SESSION), partial(CodexStep, rules=NO_RULES)),
        acp(*EDIT, *call(kind="execute", rawInput={"command": ["/bin/sh", "-c", "a"], "cwd": "/"})),
    ),
    "grok": (
        lambda: GrokWire(SESSION),
        acp(
            update("available_commands_update", _meta={"tools": ["use_tool", "cognix__a"]}),
            update("retry_state", type="retrying", reason="Busy", attempt=1, max_retries=3),
            update("response_completed", usage={"input_tokens": 5}),
            opened={"models": MODELS},
        ),
    ),
    "hermes": (
        lambda: HermesWire(SESSION),
        acp(
            f"cognix: {json.dumps(RETRY)}",
            *OUR_CALL,
            greeting={"_meta": {"cognix": "locked"}},
            opened={"models": MODELS},
        ),
    ),
    "omp": (
        lambda: OmpWire(SESSION),
        acp(
            notice("_cognix/answered", error="Busy", status=429),
            notice("_cognix/retry", error="Busy", attempt=1, attempts=3),
            notice("_cognix/answered", error=""),
        ),
    ),
    "opencode": (
        lambda: OpenCodeWire(SESSION),
        acp(
            "timestamp=0 level=INFO message=process messageID=m1",
            "timestamp=0 level=INFO message=stream agent=cognix",
            'timestamp=0 level=ERROR message="stream error" error.error="APIError: Overloaded"',
            "timestamp=0 level=INFO message=stream agent=cognix",
        ),
    ),
    "opencode agent": (
        lambda: OpenCodeAgentWire(OpenCodeWire(SESSION)),
        acp(*call(kind="execute", title="make", rawInput={"command": 'true # "/work"\nmake'})),
    ),
    "pi": (lambda: PiWire(["docs_search"]), pi()),
}
