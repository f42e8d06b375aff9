"""ACP, as Codex's two adapters speak it: Zed's, and its successor."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from attrs import evolve

from cognix.plugin import Ended, Json, JsonObject, Paragraph, Retrying, Send, Session, Signal
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import dig, ending_for_error, text

_RETRY = re.compile(r"Reconnecting\.\.\. (\d{1,9})/(\d{1,9})")
_LOGGED_RETRY = re.compile(r'Handled error during turn: (Reconnecting.*?) Some\("(.*)"\)$')
_COMPACTED = re.compile(r"Context compacted\n\Z|Heads up: Long threads and multiple compactions")
"""What Zed's adapter says of a compaction, as if the model had."""
_RESET = re.compile(r"(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)")


class CodexWire(AcpWire):
    def __init__(self, session: Session) -> None:
        super().__init__(session, instructed=True)
        self._successor = self._broken = False
        self._notice = ""

    def mcp_servers(self, can: Json) -> list[JsonObject]:
        return []  # ours is in its configuration, where it can be required and approved

    def prompt(self, text: str) -> Iterator[Signal]:
        self._broken, self._notice = False, ""
        return super().prompt(text)

    def compact(self) -> Iterator[Signal]:
        self._broken, self._notice = False, ""
        return self.command("/compact")

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if text(frame, "result", "agentInfo", "name").startswith("@agentclientprotocol/"):
            self._successor = True
        if not self._successor and _COMPACTED.match(
            text(frame, "params", "update", "content", "text")
        ):
            return
        if self._successor:
            if session_id := text(frame, "result", "sessionId"):
                yield _name_session(session_id)
            update = dig(frame, "params", "update")
            if text(update, "sessionUpdate") == "agent_message_chunk" and not text(
                update, "messageId"
            ):
                self._notice = text(update, "content", "text").strip()  # not the model's words
                return
            yield from self._on_status(dig(update, "_meta", "codex"))
        for signal in super().receive(_with_true_kind(frame)):
            yield self._explain(signal) if isinstance(signal, Ended) else signal

    def overhear(self, line: str) -> Iterable[Signal]:
        match = _LOGGED_RETRY.search(line.rstrip())
        return self._retrying(match[1], match[2]) if match else ()

    def _on_status(self, status: Json) -> Iterator[Signal]:
        self._broken |= text(status, "threadStatus", "type") == "systemError"
        if dig(error := dig(status, "error"), "willRetry"):
            yield from self._retrying(text(error, "message"), text(error, "additionalDetails"))

    def _retrying(self, progress: str, cause: str) -> Iterator[Signal]:
        if self.running:
            match = _RETRY.search(progress)
            yield Paragraph()  # the answer starts over
            yield Retrying(cause or progress, *map(int, match.groups() if match else ()))

    def _explain(self, ended: Ended) -> Ended:
        if self._broken and ended.outcome == "completed":  # as the successor ends most errors
            ended = ending_for_error(self._notice)
        if "Missing environment variable" in ended.reason:
            return evolve(ended, outcome="logged_out")
        if ended.outcome == "limit":
            return evolve(ended, resets_at=ended.resets_at or _reset_time(ended.reason))
        return ended


def _with_true_kind(frame: JsonObject) -> JsonObject:
    """The successor gives every MCP call the kind `execute`. `codex` lists MCP resources."""
    update = dig(frame, "params", "update")
    if not dig(update, "_meta", "is_mcp_tool_call"):
        return frame
    kind = "other" if text(update, "rawInput", "server") in ("cognix", "codex") else "execute"
    return frame | {"params": frame["params"] | {"update": update | {"kind": kind}}}


def _name_session(session_id: str) -> Send:
    """Left unnamed, it sends the first prompt to a second model, with our tools, for a title."""
    params = {"sessionId": session_id, "title": "Cognix"}
    return Send({"jsonrpc": "2.0", "id": "title", "method": "session/set_title", "params": params})


def _reset_time(reason: str) -> datetime | None:
    """Codex gives local time, cut to the minute, and no date if that is today."""
    if match := _RESET.search(reason):
        day = match[1] + match[2] if match[1] else f"{datetime.now().astimezone():%b %d, %Y}"
        with contextlib.suppress(ValueError):
            minute = datetime.strptime(f"{day} {match[3]}", "%b %d, %Y %I:%M %p").astimezone()
            return minute + timedelta(minutes=1)
    return None
