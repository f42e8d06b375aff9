"""One prompt's frames, from the first word to the outcome."""

# Frames are an open set: whatever matches no case is ignored.
# mypy: disable-error-code="exhaustive-match"

import re
from collections.abc import Iterator
from datetime import datetime

from cognix.plugin import Ended, Json, JsonObject, Retrying, Signal, Text, Thinking
from cognix.plugin.frames import count

from .prose import Prose

# Only a subscription's limit is marked as one. An API key's or a gateway's has just its words.
_LIMIT_WORDS = re.compile(r"(?<!not your )usage limit|limit exhausted|insufficient balance", re.I)
_RETRY_REASONS = {
    "authentication_failed": "The provider refused the login",
    "overloaded": "The provider is overloaded",
    "rate_limit": "The provider is limiting requests",
}


class Reply:
    """What the CLI has sent in answer to one prompt, and how that will end."""

    def __init__(self) -> None:
        self.stopping = False
        self.limited = False
        self.refused = False
        """The provider turned down the login."""
        self.compacted = False
        self._last_status: Json = None
        self._text = Prose(Text)
        self._thinking = Prose(Thinking)

    def stream(self, frame: JsonObject) -> Iterator[Signal]:
        match frame.get("event"):
            case {"delta": {"type": "text_delta", "text": str(piece)}}:
                yield from self._text.add(piece)
            case {"delta": {"type": "thinking_delta", "thinking": str(piece)}}:
                self._text.abandon()  # new thinking breaks the paragraph of a text that was cut
                yield from self._thinking.add(piece)
            case {"type": "message_start" | "message_stop"}:
                self._text.restart()
                self._thinking.restart()
        if frame.get("abandoned_blocks") and not self.stopping:
            yield Retrying("The reply was cut off")

    def message(self, frame: JsonObject) -> Iterator[Signal]:
        match frame:
            case {"error": "authentication_failed"}:
                self.refused = True
            case {"error": "billing_error"} | {"api_error": "usage_limit_reached"}:
                self.limited = True
            case {"error": str()} | {"message": {"model": "<synthetic>"}}:
                pass  # the CLI's words, not the model's; the result repeats them
            case {"message": {"content": list(blocks)}}:
                for block in blocks:
                    yield from self._block(block)

    def _block(self, block: Json) -> Iterator[Signal]:
        match block:
            case {"type": "text", "text": str(whole)}:
                yield from self._text.finish(whole)
            case {"type": "thinking", "thinking": str(whole)}:
                self._text.abandon()
                yield from self._thinking.finish(whole)

    def retry(self, frame: JsonObject) -> Iterator[Signal]:
        status = frame.get("error_status")
        # One retry lets the CLI renew its token. The other nine would take minutes.
        self.refused |= status == self._last_status == 401
        self._last_status = status
        if not self.refused:
            yield _retrying(frame)

    def end(self, result: JsonObject, resets_at: datetime | None) -> Ended:
        in_vain = result.get("local_command") == "compact" and not self.compacted
        if result.get("subtype") == "success" and not (result.get("is_error") or in_vain):
            return Ended("completed")
        reason = complaint(result)
        aborted = str(result.get("terminal_reason")).startswith("aborted")
        if self.limited or _is_gateway_limit(result, reason):
            return Ended("limit", "" if aborted else reason, resets_at)
        if self.refused:
            return Ended("logged_out", "The provider refused the login." if aborted else reason)
        if self.stopping:
            return Ended("interrupted")
        if result.get("subtype") == "error_max_budget_usd":
            return Ended("failed", "It reached the spending cap for one session.")
        return Ended("failed", reason)


def _is_gateway_limit(result: JsonObject, reason: str) -> bool:
    status = result.get("api_error_status")
    return status == 402 or (status in (400, 429) and bool(_LIMIT_WORDS.search(reason)))


def complaint(result: JsonObject) -> str:
    """What a failed `result` frame says went wrong."""
    match result:
        case {"result": str(text)} | {"errors": [str(text), *_]} if text:
            return text
    return "It gave no reason."


def _retrying(frame: JsonObject) -> Retrying:
    """Put an `api_retry` frame into plain words."""
    reason = "The provider cannot be reached"
    if status := frame.get("error_status"):
        reason = f"The provider answered with status {status}"
    reason = _RETRY_REASONS.get(str(frame.get("error")), reason)
    return Retrying(reason, count(frame, "attempt") or None, count(frame, "max_retries") or None)
