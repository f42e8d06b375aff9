"""What can be sent to the driver."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from attrs import field, frozen

from cognix._actors import Request
from cognix._brains.configured import ConfiguredBrain
from cognix._model.messages import Message
from cognix.plugin import Ended, JsonObject


@frozen
class Brief:
    """What a brain is given unasked, already redacted."""

    passages: Sequence[JsonObject] = ()
    overview: str = ""
    """Of the app. Like the docs' language, it is told once in a session."""
    language: str | None = None


@frozen
class Answer(Request[Ended]):
    """Run the brain once. What it says goes to the thread as it comes."""

    turn: str
    brain: ConfiguredBrain
    question: Message
    reply_id: str
    results: frozenset[str] = frozenset()
    """The actions whose outcome it has not heard yet."""
    sign_in: Literal["fixed", "cancelled"] | None = None
    repeats: tuple[str, ...] = ()
    """The earlier turns of a message that was edited."""
    brief: Brief = field(factory=Brief)


@frozen
class Errand(Request[Ended]):
    """A run outside any turn, with no tools: compact the session, or write a summary of it."""

    turn: str
    brain: ConfiguredBrain
    compact: bool
    said: list[str] = field(factory=list)


@frozen
class Halt:
    """Stop this turn's run, and no other."""

    turn: str


@frozen
class Warm:
    """The owner has shown up: have the brain ready."""


@frozen
class Recheck:
    """Settings or memory changed: an idle session that no longer fits them must go."""


@frozen
class Retire:
    """End the session now. A run in it fails for this reason."""

    reason: str


DriverMail: TypeAlias = Answer | Errand | Halt | Warm | Recheck | Retire
