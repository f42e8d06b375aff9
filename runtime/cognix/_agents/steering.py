"""What the owner says to an agent while it runs. Each message shows as a step of the run."""

from collections import deque

from attrs import Factory, define, evolve

from cognix._brains.conversation import Conversation
from cognix._model.messages import Step
from cognix._store.database import new_id
from cognix._timeline.cards import brief, excerpt
from cognix._timeline.draft import Draft

_AT_NEXT_STEP = "It gets this at its next step."
_AT_THE_END = "It gets this when its turn ends."


@define
class Steering:
    _draft: Draft
    _unheard: deque[tuple[Step, str]] = Factory(deque)

    def __bool__(self) -> bool:
        return bool(self._unheard)

    def add(self, text: str, talk: Conversation | None) -> str:
        """Says when the agent will get it. With no `talk`, that is as soon as its CLI is up."""
        when = _AT_THE_END if talk and not talk.steers else _AT_NEXT_STEP
        step = Step(
            id=new_id("s"),
            tool="message",
            label=brief(f"You: {text}"),
            state="pending",
            summary=when,
            input=excerpt(text),
        )
        self._draft.record(step)
        self._unheard.append((step, words := f"The owner adds:\n{text}"))
        if talk:
            talk.steer(words)
        return when

    def take(self) -> str:
        """The oldest message, which the agent has now been given."""
        step, words = self._unheard.popleft()
        self._draft.record(evolve(step, state="done", summary="It has this."))
        return words

    def take_all(self) -> list[str]:
        return [self.take() for _ in range(len(self._unheard))]

    def give_up(self) -> None:
        for step, _ in self._unheard:
            self._draft.record(evolve(step, state="failed", summary="It ended before it got this."))
        self._unheard.clear()
