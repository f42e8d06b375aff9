"""The turn: `step(turn, input) -> (turn, effects)`, with no I/O and no clock.

A turn begins with one message from the owner and ends with one reply. In between, the brain
runs once, and once more after each pause that outlasted it. `specs/turn.md` has the table.
"""

from datetime import datetime
from enum import StrEnum
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from cognix.plugin import Ended


class Phase(StrEnum):
    WORKING = "working"
    ASKING = "asking"
    """A card waits for the owner, and the brain is still running."""
    PARKED = "parked"
    """A card waits for the owner, and the brain has finished or gone."""
    SIGNING_IN = "signing_in"
    STOPPING = "stopping"


@frozen
class SignIn:
    """Who wants a credential (a brain, or else the host), and where to give it."""

    where: str
    files: tuple[str, ...] = ()
    stamp: str = ""
    """How those files stood when the credential was refused."""
    brain: str | None = None


@frozen(kw_only=True)
class Turn:
    id: str
    started_at: datetime
    phase: Phase = Phase.WORKING
    cards: frozenset[str] = frozenset()
    untold: frozenset[str] = frozenset()
    """Cards that have settled without the brain hearing how."""
    sign_in: SignIn | None = None

    @property
    def is_live(self) -> bool:
        """Whether the brain's text is kept and its tool calls run."""
        return self.phase in (Phase.WORKING, Phase.ASKING)


# Inputs. Each names its turn, so that a late one cannot touch a newer turn.


@frozen
class Begin:
    turn: str


@frozen
class Stop:
    turn: str


@frozen
class RunEnded:
    turn: str
    ended: Ended


@frozen
class CardRaised:
    turn: str
    action: str


@frozen
class CardSettled:
    turn: str
    action: str


@frozen
class CardTold:
    """The brain got the card's result as the answer to its own call."""

    turn: str
    action: str


@frozen
class SignInNeeded:
    turn: str
    sign_in: SignIn


@frozen
class SignInEnded:
    turn: str
    cancelled: bool = False


@frozen
class Restarted:
    """The thread was rebuilt from the store; whatever run it had is gone."""

    turn: str


Input: TypeAlias = (
    Begin
    | Stop
    | RunEnded
    | CardRaised
    | CardSettled
    | CardTold
    | SignInNeeded
    | SignInEnded
    | Restarted
)


# Effects.


@frozen
class Run:
    """Give the brain the turn, with what happened since it last had it."""

    results: frozenset[str] = frozenset()
    sign_in: Literal["fixed", "cancelled"] | None = None


@frozen
class Interrupt:
    pass


@frozen
class CancelCards:
    pass


@frozen
class AskSignIn:
    sign_in: SignIn


@frozen
class Close:
    outcome: Literal["completed", "stopped", "restarted", "limit", "failed"]
    reason: str = ""
    resets_at: datetime | None = None


Effect: TypeAlias = Run | Interrupt | CancelCards | AskSignIn | Close
Transition: TypeAlias = tuple[Turn | None, tuple[Effect, ...]]


def step(turn: Turn | None, happened: Input, now: datetime) -> Transition:
    if turn is None:
        if isinstance(happened, Begin):
            return Turn(id=happened.turn, started_at=now), (Run(),)
        return None, ()
    if happened.turn != turn.id:
        return turn, ()
    match turn.phase:
        case Phase.WORKING | Phase.ASKING:
            return _running(turn, happened, now)
        case Phase.PARKED:
            return _parked(turn, happened, now)
        case Phase.SIGNING_IN:
            return _signing_in(turn, happened, now)
        case Phase.STOPPING:
            return _stopping(turn, happened)


def _running(turn: Turn, happened: Input, now: datetime) -> Transition:
    match happened:
        case Stop():
            return evolve(turn, phase=Phase.STOPPING), (Interrupt(), CancelCards())
        case CardRaised(action=action):
            return evolve(turn, phase=Phase.ASKING, cards=turn.cards | {action}), ()
        case CardSettled(action=action) if action in turn.cards:
            turn = _settle(turn, action)
            return turn if turn.cards else evolve(turn, phase=Phase.WORKING, started_at=now), ()
        case CardTold(action=action):
            return evolve(turn, untold=turn.untold - {action}), ()
        case SignInNeeded(sign_in=sign_in):
            return evolve(turn, sign_in=sign_in), ()
        case RunEnded() | Restarted() if turn.cards:
            return evolve(turn, phase=Phase.PARKED), ()
        case RunEnded(ended=ended):
            return _run_ended(turn, ended, now)
        case Restarted():
            return _close(Close("restarted"))
        case _:
            return turn, ()


def _run_ended(turn: Turn, ended: Ended, now: datetime) -> Transition:
    match ended.outcome:
        case "completed" if turn.untold:
            return _resume(turn, now)
        case "completed" | "logged_out" if turn.sign_in:
            return evolve(turn, phase=Phase.SIGNING_IN), (AskSignIn(turn.sign_in),)
        case "completed":
            return _close(Close("completed"))
        case "limit":
            return _close(Close("limit", ended.reason, ended.resets_at))
        case "interrupted":
            return _close(Close("failed", "The brain stopped, although nobody asked it to."))
        case "failed" | "logged_out":
            return _close(Close("failed", ended.reason))


def _parked(turn: Turn, happened: Input, now: datetime) -> Transition:
    match happened:
        case Stop():
            return _close(Close("stopped"))
        case CardRaised(action=action):
            return evolve(turn, cards=turn.cards | {action}), ()
        case CardSettled(action=action) if action in turn.cards:
            turn = _settle(turn, action)
            return (turn, ()) if turn.cards else _resume(turn, now)
        case SignInNeeded(sign_in=sign_in):
            return evolve(turn, sign_in=sign_in), ()
        case _:
            return turn, ()


def _signing_in(turn: Turn, happened: Input, now: datetime) -> Transition:
    of_brain = bool(turn.sign_in and turn.sign_in.brain)
    cleared = evolve(turn, sign_in=None)
    match happened:
        case Stop():
            return _close(Close("stopped"))
        case SignInEnded(cancelled=True) if of_brain:  # there is nobody to go on with
            return _close(Close("stopped"))
        case SignInEnded(cancelled=True):
            return _resume(cleared, now, "cancelled")
        case SignInEnded() | Restarted():  # a restart is how a new config takes effect
            return _resume(cleared, now, None if of_brain else "fixed")
        case _:
            return turn, ()


def _stopping(turn: Turn, happened: Input) -> Transition:
    match happened:
        case RunEnded(ended=Ended(outcome="limit") as ended):
            return _close(Close("limit", ended.reason, ended.resets_at))
        case RunEnded() | Restarted():
            return _close(Close("stopped"))
        case _:
            return turn, ()


def _settle(turn: Turn, action: str) -> Turn:
    return evolve(turn, cards=turn.cards - {action}, untold=turn.untold | {action})


def _resume(
    turn: Turn, now: datetime, sign_in: Literal["fixed", "cancelled"] | None = None
) -> Transition:
    # A signed-out brain that has since been replaced or fixed will say so again if it must.
    wanted = turn.sign_in if turn.sign_in and not turn.sign_in.brain else None
    return Turn(id=turn.id, started_at=now, sign_in=wanted), (Run(turn.untold, sign_in),)


def _close(close: Close) -> Transition:
    return None, (close, CancelCards())
