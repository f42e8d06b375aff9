"""How full the context window is, and how much of the plan is gone."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime

from cognix.plugin import Allowance, Json, JsonObject, Occupancy
from cognix.plugin.frames import count, dig, objects, text

_TOKENS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)
_CATEGORIES = {
    "custom_agents": "tools",
    "mcp_instructions": "tools",
    "mcp_tools": "tools",
    "system_tools": "tools",
    "memory_files": "memory",
    "system_prompt": "memory",
    "skills": "skills",
}
_LIMITS = {
    "five_hour": "five-hour",
    "seven_day": "weekly",
    "seven_day_opus": "weekly Opus",
    "seven_day_sonnet": "weekly Sonnet",
}


class Gauge:
    """The total comes from the provider with each reply. All but the messages stays the same for
    the life of a process, so the CLI is asked for the categories once, and no turn waits."""

    def __init__(self) -> None:
        self._window: int | None = None
        self._fixed: dict[str, int] = {}
        self._latest: dict[str, int] = {}

    def calibrate(self, breakdown: Json) -> None:
        """Take the answer to `get_context_usage`."""
        self._window = count(breakdown, "maxTokens") or None
        if rows := [row for row in objects(breakdown, "categories") if "id" in row]:
            self._fixed = dict.fromkeys(_CATEGORIES.values(), 0)
        for row in rows:
            if category := _CATEGORIES.get(text(row, "id")):
                self._fixed[category] += count(row, "tokens")

    def watch(self, frame: JsonObject) -> None:
        if after := count(frame, "compact_metadata", "post_tokens"):  # of the messages alone
            self._latest = {"input_tokens": after + sum(self._fixed.values())}
        elif frame.get("type") == "assistant":
            self._latest = _tokens(dig(frame, "message", "usage")) or self._latest
        else:  # a reply's last event has its final count
            self._latest |= _tokens(dig(frame, "event", "usage"))

    def read(self) -> Iterator[Occupancy]:
        if used := sum(self._latest.values()):
            yield Occupancy(used=used, window=self._window, **self._fixed)


def allowances(info: JsonObject) -> Iterator[Allowance]:
    """Read a `rate_limit_event`: every limit in it, and the one that it is about."""
    listed = info.get("unifiedWindows")
    windows = dict(listed) if isinstance(listed, dict) else {}
    spent = {"utilization": 1} if info.get("status") == "rejected" else {}
    windows.setdefault(text(info, "rateLimitType"), spent | info)
    for key, window in windows.items():
        used = dig(window, "utilization")
        if key and type(used) in (int, float) and used >= 0:
            name = _LIMITS.get(key, key.replace("_", " "))
            yield Allowance(name=name, used=min(used, 1), resets_at=reset_time(window))


def reset_time(limit: Json) -> datetime | None:
    with contextlib.suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(dig(limit, "resetsAt"), UTC)
    return None


def _tokens(usage: Json) -> dict[str, int]:
    return {name: tokens for name in _TOKENS if (tokens := count(usage, name))}
