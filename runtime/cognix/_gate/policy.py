"""The gate's rules, as pure functions. `action.py` tells the life of a card that they decide on."""

from collections.abc import Collection, Sequence

from cognix._store.actions import Action, State
from cognix._store.settings import Settings
from cognix.plugin import Json, JsonObject, Preview, Risk, holds_placeholder, redact

from .targets import digest

MAX_REPEATS = 3
"""Of one class 1 call in a turn, before it needs a card: a model can get stuck in a loop."""


def objection(
    risk: Risk, family: str, host: str | None, arguments: JsonObject, settings: Settings
) -> str | None:
    """Why the call may not run, whoever confirms it."""
    if risk is Risk.NEVER:
        return "Cognix never does this. Only you can, by hand."
    if not settings.enabled:
        return "Cognix is switched off."
    if not settings.families.get(family, True):
        return f"The `{family}` tools are switched off in the settings."
    if host and not settings.is_on(host):
        return f"The host `{host}` is switched off."
    if risk is Risk.READ:
        return None
    if settings.read_only:
        return "Cognix is set to read-only."
    if redact(arguments, doubtful=False) != arguments:
        return "The call holds a credential, and Cognix never types one."
    return None


def overwrites_a_secret(arguments: JsonObject, preview: Preview) -> bool:
    """Whether the model is writing back a value that it was only shown redacted."""
    return holds_placeholder(arguments) and holds_placeholder(redact(preview.before))


def may_hold_a_secret(value: Json) -> bool:
    return bool(redact(value) != value)


def can_keep_undo(undo: Json, action: Action) -> bool:
    """Stored, a secret would be a leak; redacted, it would be written back. A doubtful value that
    came with the call is no such secret: the owner saw it on the card, which is stored too."""
    came_with_it = may_hold_a_secret(action.arguments) and not holds_placeholder(action.before)
    return bool(redact(undo, doubtful=not came_with_it) == undo)


def same_calls(tool: str, arguments: JsonObject, earlier: Sequence[Action]) -> list[Action]:
    wanted = digest(arguments)
    return [it for it in earlier if it.tool == tool and digest(it.arguments) == wanted]


def twin(same: Sequence[Action], turn: str, unheard: Collection[str]) -> Action | None:
    """Of the `same` calls from earlier, the one that a new call only repeats, and so shares.

    That is one that is open or was denied, one whose end the brain has not heard, or one that an
    earlier version of an edited message has already carried out.
    """
    for action in same:
        done_before = action.turn != turn and action.state is State.APPLIED
        if action.is_open or action.state is State.DENIED or action.id in unheard or done_before:
            return action
    return None


def said_no(earlier: Sequence[Action]) -> bool:
    """Whether the owner has denied, trimmed or stopped a plan, whose steps could come singly."""
    return any(
        it.plan and (it.state in (State.DENIED, State.CANCELLED) or it.plan.chosen < it.plan.total)
        for it in earlier
    )


def needs_card(
    action: Action, same: Sequence[Action], settings: Settings, *, suspect: bool
) -> bool:
    """`suspect`: it could carry one host's data to another, outside content started its turn, or
    the owner has said no in that turn."""
    states = [it.state for it in same]
    return (
        action.risk is not Risk.REVERSIBLE
        or suspect
        or settings.confirm_reversible
        or not action.reversible
        or may_hold_a_secret(action.arguments)
        or State.UNKNOWN in states
        or states.count(State.APPLIED) >= MAX_REPEATS
    )
