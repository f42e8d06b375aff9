"""For wires: reads frames that may be malformed, and tells from an error how a run ended.

CLIs leave fields out, send null, or send the wrong type. Most have no code for a usage limit, so
an error's words decide.
"""

import contextlib
import re
from datetime import UTC, datetime

from cognix.plugin import Ended, Json, JsonObject

__all__ = [
    "amount", "count", "dig", "ending_for_error", "ending_for_limit", "ending_for_stop", "items",
    "objects", "text",
]  # fmt: skip

_MOST = 2**53
"""No honest figure is larger, and the database could not hold a sum of those that are."""
_AUTH_REQUIRED = -32000
_LIMIT = re.compile(
    r"usage.?limit|(?<!disk )quota|hit your limit|(daily|weekly|monthly|spend(ing)?) limit"
    r"|insufficient.(balance|credits?|funds)|credit balance|out of credits|payment required",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(r"rate.?limit|too many requests", re.IGNORECASE)
_BRIEF = re.compile(r"(again|retry) (in|after) \d{1,2}(\.\d+)? ?(m?s\b|sec)", re.IGNORECASE)
_LOGGED_OUT = re.compile(
    r"authentication|unauthori[sz]ed|unauthenticated|not (logged|signed) in|(log|sign) ?in again"
    r"|(invalid|incorrect|missing|no).(x-)?api.?key|api.?key (is )?(missing|invalid|not valid)"
    r"|token (has |is )?expired|token refresh failed|no auth credentials",
    re.IGNORECASE,
)
_RESET_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)")
_RESET_EPOCH = re.compile(r"resets?_?at\W+(\d{10})\b", re.IGNORECASE)
_CUT_SHORT = {
    "max_tokens": "The answer reached the model's length limit.",
    "max_turn_requests": "It reached its limit of steps for one answer.",
    "refusal": "The model refused to go on.",
}


def dig(value: Json, *path: str) -> Json:
    """The value at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Json, *path: str) -> str:
    """The string at a path of keys, or an empty one."""
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def items(value: Json, *path: str) -> list[Json]:
    """The list at a path of keys. Anything else that is there counts as a list of one."""
    found = dig(value, *path)
    return found if isinstance(found, list) else [found] if found else []


def objects(value: Json, *path: str) -> list[JsonObject]:
    """The objects in the list at a path of keys."""
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def count(value: Json, *path: str) -> int:
    """The positive whole number at a path of keys, or 0."""
    found = dig(value, *path)
    return found if type(found) is int and 0 < found < _MOST else 0


def amount(value: Json, *path: str) -> float:
    """The positive number at a path of keys, or 0."""
    found = dig(value, *path)
    return found if type(found) in (int, float) and 0 < found < _MOST else 0


def ending_for_stop(reason: str) -> Ended:
    """The ending for an ACP stop reason, such as `max_tokens`."""
    if reason in _CUT_SHORT:
        return Ended("failed", _CUT_SHORT[reason])
    return Ended("interrupted" if reason == "cancelled" else "completed")


def ending_for_error(error: Json) -> Ended:
    """The ending for a message, or a JSON-RPC error, whose real cause is often in `data`."""
    data = dig(error, "data")
    message = (text(error) or text(error, "message")).removeprefix("Internal error").lstrip(": ")
    detail = text(data) or text(data, "message") or text(data, "details") or text(data, "error")
    reason = message if detail in message else f"{message}: {detail}".lstrip(": ")
    reason = reason or "It reported an error and gave no reason."
    evidence = f"{reason} {data}"
    if _LIMIT.search(evidence) or (_RATE_LIMIT.search(evidence) and not _BRIEF.search(evidence)):
        return Ended("limit", reason, _reset_time(evidence))
    # Agents also use the code for "authentication required" as JSON-RPC's plain "server error".
    asks_to_log_in = dig(error, "code") == _AUTH_REQUIRED and re.search(r"(?i)auth|log.?in", reason)
    return Ended("logged_out" if asks_to_log_in or _LOGGED_OUT.search(reason) else "failed", reason)


def ending_for_limit(reason: str) -> Ended | None:
    """The ending for a provider's error that no retry will cure, unlike a rate limit."""
    return Ended("limit", reason, _reset_time(reason)) if _LIMIT.search(reason) else None


def _reset_time(evidence: str) -> datetime | None:
    if match := _RESET_EPOCH.search(evidence):
        return datetime.fromtimestamp(int(match[1]), UTC)
    if match := _RESET_TIME.search(evidence):
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(match[0])
    return None
