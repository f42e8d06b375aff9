"""ACP's steering extension: words for an agent in the middle of a run."""

from collections import deque
from collections.abc import Callable, Iterator

from attrs import frozen

from cognix.plugin import Ended, JsonObject, Send, Signal, Steered
from cognix.plugin.acp import AcpWire
from cognix.plugin.frames import dig, text

from .._shared.steering import as_message
from .agent import AgentWire
from .steps import Step

_ID = "steer"
_READ_IT = "Act on the last message."
_SIGNS_OF_A_REPLY = ("agent_message_chunk", "agent_thought_chunk", "tool_call")


@frozen
class _Words:
    text: str
    is_reason: bool = False


class SteeringWire(AgentWire):
    """For an agent that sends a `user_message_chunk` as it gives such words to its model, and
    that forgets any others when its run ends."""

    def __init__(self, inner: AcpWire, new_step: Callable[[str], Step] = Step) -> None:
        super().__init__(inner, new_step)
        self._words: deque[_Words] = deque()
        """Those that the model does not have yet."""
        self._sent = 0
        """How many of them the agent has. They go one at a time, which keeps their order."""
        self._awaited = self._unanswered = False
        self._denials: list[str] = []
        """Held until their reasons are in, so that the model gets both at once."""
        self._ending: JsonObject | None = None
        """The run's end, held so that words on their way cannot land in the next run."""

    def prompt(self, text: str) -> Iterator[Signal]:
        self._words.clear()
        yield from super().prompt(text)

    def steer(self, text: str) -> Iterator[Signal]:
        self._words.append(_Words(as_message(text)))
        return self._send()

    def refuse(self, request: str, reason: str) -> Iterator[Signal]:
        if not (self.steers and request in self._asked):
            yield from super().refuse(request, reason)
            return
        self._words.append(_Words(self._denial(request, reason), is_reason=True))
        self._denials.append(request)
        yield from self._send()

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        if dig(frame, "result", "_meta", "steering", "supported") is True:
            self.steers = self.tells_reasons = True
        is_response = "method" not in frame
        kind = text(frame, "params", "update", "sessionUpdate")
        if is_response and frame.get("id") == _ID:
            yield from self._on_answer(text(frame, "result", "outcome"))
        elif is_response and self._awaited and isinstance(frame.get("id"), int):
            self._ending = frame
        elif kind == "user_message_chunk" and self._sent:
            self._sent, self._unanswered = self._sent - 1, True
            if not self._words.popleft().is_reason:
                yield Steered()
        else:
            self._unanswered &= kind not in _SIGNS_OF_A_REPLY
            yield from super().receive(frame)
            if kind:  # what it could not take as its run began, it may take now
                yield from self._send()

    def _send(self) -> Iterator[Signal]:
        if self._awaited:
            return
        if self._sent < len(self._words) and self.inner.running and not self.inner.stopping:
            params = {
                "sessionId": self.inner.session_id,
                "prompt": [{"type": "text", "text": self._words[self._sent].text}],
                "_meta": {"steering": {"idleBehavior": "promptRequired"}},  # start no run
            }
            self._sent, self._awaited = self._sent + 1, True
            yield Send(
                {"jsonrpc": "2.0", "id": _ID, "method": "_session/steering", "params": params}
            )
        else:
            yield from self._deny()

    def _on_answer(self, outcome: str) -> Iterator[Signal]:
        self._awaited, ending, self._ending = False, self._ending, None
        if ending:
            yield from super().receive(ending)
        elif outcome == "injected":
            yield from self._send()
        else:
            self._sent = max(self._sent - 1, 0)
            yield from self._deny()

    def _deny(self) -> Iterator[Signal]:
        while self._denials:
            yield from self.permit(self._denials.pop(0), False)

    def _end(self, ended: Ended, *, stopped: bool) -> Iterator[Signal]:
        self._reasons += (it.text for it in self._words if it.is_reason)
        if self._unanswered and not self._reasons:  # it may store words as it ends, unread
            self._reasons.append(_READ_IT)
        self._words = deque(it for it in self._words if not it.is_reason)
        self._sent, self._unanswered = 0, False
        yield from super()._end(ended, stopped=stopped)
