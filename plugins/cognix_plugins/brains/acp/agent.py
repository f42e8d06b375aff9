"""ACP for a coding agent: its calls are shown, and its requests go to the owner."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from attrs import evolve

from cognix.plugin import Ended, Job, JsonObject, Paragraph, Session, Signal, Wire
from cognix.plugin.acp import AcpWire, answer_permission
from cognix.plugin.frames import dig, text

from .steps import Step

_GO_ON = "The owner denied that request. Go on without it, or say why you cannot."
_CUT_OFF = "It was cut off when another request was denied. It may have run in part."
_LABEL_CHARACTERS = 80


def session_for(job: Job, model: str | None = None) -> Session:
    """A job as an `AcpWire` takes it: with no instructions and no tools of ours."""
    return Session(
        command=job.command,
        env=job.env,
        cwd=job.cwd,
        scratch=job.scratch,
        keep=job.keep,
        resume=job.resume,
        model=model,
        instructions="",
        mcp_url="",
        mcp_token="",
        tools=(),
    )


class AgentWire(Wire):
    """Takes over the tool calls and the requests for permission. The rest is left to `inner`."""

    def __init__(self, inner: AcpWire, new_step: Callable[[str], Step] = Step) -> None:
        self.inner = inner
        self._new_step = new_step
        self._ids = itertools.count(1)
        self._steps: dict[str, Step] = {}
        self._asked: dict[str, tuple[JsonObject, Step]] = {}
        self._held: dict[str, str] = {}
        """By its step, each request that came before the update that describes the call."""
        self._reasons: list[str] = []
        """What the model has yet to be told of denials. ACP's answer has no room for that."""

    def open(self) -> Iterable[Signal]:
        return self.inner.open()

    def prompt(self, text: str) -> Iterable[Signal]:
        return self._run(text)

    def interrupt(self) -> Iterator[Signal]:
        yield from self.inner.interrupt()
        yield from self._withdraw()

    def overhear(self, line: str) -> Iterable[Signal]:
        return self.inner.overhear(line)

    def receive(self, frame: JsonObject) -> Iterator[Signal]:
        update = dig(frame, "params", "update")
        if text(update, "sessionUpdate") in ("tool_call", "tool_call_update"):
            if self.inner.running:  # or it is history that `session/load` replays
                if update["sessionUpdate"] == "tool_call":
                    yield Paragraph()
                step = self._note(update)
                yield step.work()
                step.check()
                yield from self._pass_on(step)
        elif frame.get("method") == "session/request_permission" and frame.get("id") is not None:
            yield from self._ask(frame)
        else:
            stopped = self.inner.stopping
            for signal in self.inner.receive(frame):
                if isinstance(signal, Ended):
                    yield from self._end(signal, stopped=stopped)
                else:
                    yield signal

    def permit(self, request: str, allowed: bool) -> Iterator[Signal]:
        if request in self._asked:
            frame, step = self._asked.pop(request)
            yield answer_permission(frame, "allow_once" if allowed else "reject_once")
            step.allowed = allowed
            if (work := step.work()).state != "running":  # it may have ended while it waited
                yield work

    def refuse(self, request: str, reason: str) -> Iterator[Signal]:
        if self.tells_reasons and request in self._asked:
            self._reasons.append(self._denial(request, reason))
        return self.permit(request, False)

    def _run(self, text: str) -> Iterable[Signal]:
        self._steps.clear()
        self._reasons.clear()
        return self.inner.prompt(text)

    def _denial(self, request: str, reason: str) -> str:
        label = self._asked[request][1].work().label[:_LABEL_CHARACTERS]
        return f"Your request ({label}) was denied: {reason}"

    def _ask(self, frame: JsonObject) -> Iterator[Signal]:
        call = dig(frame, "params", "toolCall")
        if not self.inner.running or self.inner.stopping or not isinstance(call, dict):
            yield answer_permission(frame, None)
            return
        request, step = str(next(self._ids)), self._note(call)
        self._asked[request] = frame, step
        self._held[step.key] = request
        yield step.work()
        yield from self._pass_on(step)

    def _pass_on(self, step: Step) -> Iterator[Signal]:
        if step.is_described() and (request := self._held.pop(step.key, None)):
            if (ruling := step.ruling()) is None:
                yield step.permission(request, self.inner.session.cwd)
            else:
                yield from self.permit(request, ruling)

    def _end(self, ended: Ended, *, stopped: bool) -> Iterator[Signal]:
        dropped = [step.work() for _, step in self._asked.values()]
        yield from self._withdraw()
        yield from (evolve(it, state="refused") for it in dropped)
        denied = any(step.allowed is False for step in self._steps.values())
        gave_up = ended.outcome == "interrupted" and denied  # to some, a denial means "stop"
        if not stopped and (gave_up or (ended.outcome == "completed" and self._reasons)):
            yield from self._cut_off() if gave_up else ()
            yield Paragraph()
            yield from self._run("\n".join(self._reasons) or _GO_ON)
        else:
            yield ended

    def _cut_off(self) -> Iterator[Signal]:
        """The steps that ended with their turn. The agent says no more of them."""
        for work in (step.work() for step in self._steps.values() if step.allowed):
            if work.state == "running":
                yield evolve(work, state="failed", output=f"{work.output}\n{_CUT_OFF}".strip())

    def _withdraw(self) -> Iterator[Signal]:
        self._held.clear()
        while self._asked:
            _, (frame, _) = self._asked.popitem()
            yield answer_permission(frame, None)

    def _note(self, call: JsonObject) -> Step:
        key = text(call, "toolCallId") or f"call-{next(self._ids)}"
        step = self._steps.setdefault(key, self._new_step(key))
        step.update(call)
        return step
