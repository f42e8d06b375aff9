"""How an action is shown. Every word comes from the stored call and its real target."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePath

from attrs import evolve

from cognix._model.cards import Call, Card, PlanStep
from cognix._model.json_values import dumps, storable
from cognix._model.messages import Step
from cognix._store import plans
from cognix._store.actions import Action, Plan, State
from cognix._store.database import Store, Transaction
from cognix.plugin import Json, JsonObject, Thing, redact, visible

from .diffs import of_values, unbroken

_LABEL_CHARACTERS = 100
_EXCERPT_CHARACTERS = 4000
_QUOTES = re.compile("[\"“”„‟″‶˝ʺˮ״〃〝〞〟＂❝❞🙶🙷🙸]|['‘’′`´]{2,}")
_PAGE = re.compile(r"https?://[!-~]{1,2000}", re.IGNORECASE)
_VERDICTS = {
    State.APPLIED: "Done",
    State.DENIED: "Denied, not run",
    State.CANCELLED: "Cancelled, not run",
    State.EXPIRED: "Expired, not run",
    State.STALE: "Stale, not run",
    State.REFUSED: "Refused, not run",
    State.FAILED: "Failed",
    State.UNDONE: "Undone",
    State.UNKNOWN: "Outcome unknown",
}


def card(source: Store | Transaction, action: Action) -> Card:
    """The action as surfaces get it. Nothing in it is cut, and nothing is invisible."""
    steps = plans.shown(source, action.id) if action.plan else []
    plan = plans.tally(source, action, action.plan) if action.plan else None
    counts = tuple(map(unbroken, plan.counts)) if plan else ()
    diff = action.diff or of_values(action.before, action.after)
    if action.plan:  # so that a surface which knows no steps still shows all that it confirms
        diff = "\n".join([*counts, *(_in_full(steps) if action.state is State.PENDING else ())])
    return Card(
        id=action.id,
        risk=int(action.risk),
        state=(State.RUNNING if action.state is State.UNDOING else action.state).value,
        call=_call(action),
        title=unbroken(action.title),
        thing=action.thing,
        headline=_headline(action),
        buttons=_buttons(action),
        options=action.options if action.state is State.PENDING else {},
        diff=visible(diff),
        note=_note(action),
        reversible=bool(action.reversible),
        verdict=_verdict(action),
        expires_at=action.expires_at,
        turn=action.turn or None,
        created_at=action.created_at,
        by=_by(action),
        surface=action.surface,
        reason=action.reason and _in_one_line(action.reason),
        link=action.link,
        can_undo=action.can_undo,
        undo_card=action.undo_card,
        undoes=action.undoes,
        host=action.host,
        agent=action.agent,
        beside=action.beside,
        counts=counts,
        steps=tuple(steps),
        progress=progress(action.state, plan) if plan else None,
    )


def plan_step(step: Action) -> PlanStep:
    return PlanStep(
        call=_call(step),
        title=unbroken(step.title),
        diff=visible(step.diff or ""),
        state=step.state.value,
        thing=step.thing,
        note=unbroken(step.note or ""),
        reversible=step.undo is not None if step.state is State.APPLIED else bool(step.reversible),
        reason=step.reason and _in_one_line(step.reason),
    )


def progress(state: State, plan: Plan) -> str | None:
    if state is State.UNDOING:
        return f"{plan.undone:,} of {plan.undone + plan.undoable:,} undone"
    return f"{plan.applied:,} of {plan.chosen:,} done" if state is State.RUNNING else None


def receipt(action: Action) -> str:
    text = unbroken(f"{_verdict(action)}: {action.title} ({_by(action)}).")
    has_edits = action.agent and action.plan and action.state in (State.APPLIED, State.UNDONE)
    more = filter(None, [action.reason, action.note if has_edits else None])
    return " ".join([text, *map(_in_one_line, more)])


def label(tool: str, arguments: JsonObject) -> str:
    """A step's quiet line, such as `docs_search: change the theme`."""
    words = in_words(arguments)
    return brief(f"{tool}: {words}" if words else tool)


def in_words(arguments: JsonObject) -> str:
    return brief(
        " ".join(v if isinstance(v, str) else dumps(v) for v in redact(arguments).values())
    )


def named(thing: Thing | None) -> Thing | None:
    """A thing as a card shows it. Its title has no mark that could end the quotes around it."""
    if not (thing and (title := brief(_QUOTES.sub("'", thing.title)))):
        return None
    is_page = thing.url and _PAGE.fullmatch(thing.url) and redact(thing.url) == thing.url
    return Thing(title, thing.url if is_page else None)


def titled(words: str, thing: Thing | None) -> str:
    return storable(redact(words)) + (f": “{thing.title}”" if thing else "")


def within(folder: PurePath | str, path: str) -> str:
    """A path as a card names it: from the agent's folder, if it lies there."""
    return (
        str(PurePath(path).relative_to(folder)) if PurePath(path).is_relative_to(folder) else path
    )


def brief(text: str) -> str:
    text = " ".join(storable(redact(text)).split())
    return visible(text if len(text) <= _LABEL_CHARACTERS else f"{text[:_LABEL_CHARACTERS]}…")


def excerpt(value: Json) -> str:
    """What a step shows when it is opened. `value` is already redacted."""
    value = value or ""
    text = (
        value
        if isinstance(value, str)
        else json.dumps(value, indent=1, ensure_ascii=False, default=str)
    )
    cut = storable(text[:_EXCERPT_CHARACTERS]).replace("\0", "")
    return cut if len(text) <= _EXCERPT_CHARACTERS else f"{cut}\n…"


def step_of(step: Step, action: Action) -> Step:
    """A step that shows its action as it stands."""
    step = evolve(step, action=action.id, summary=action.state.value)
    match action.state:
        case State.PENDING if action.beside:
            return evolve(step, state="done", summary="its card waits for you")
        case State.PENDING | State.RUNNING:
            return evolve(step, state="pending", summary="see its card")
        case State.APPLIED | State.UNDOING | State.UNDONE:
            return evolve(step, state="done")
        case State.FAILED | State.UNKNOWN:
            return evolve(step, state="failed")
        case _:
            return evolve(step, state="refused")


def _call(action: Action) -> Call:
    return Call(visible(action.tool), _visible(action.arguments))


def _in_full(steps: Sequence[PlanStep]) -> list[str]:
    return [f"\n{number}. {it.title}\n{it.diff}" for number, it in enumerate(steps, start=1)]


def _in_one_line(reason: str) -> str:
    """A reason may quote a command's output, which must not start a line that reads as ours."""
    return visible(" / ".join(filter(None, map(str.strip, reason.expandtabs(1).splitlines()))))


def _headline(action: Action) -> str:
    if action.state is not State.PENDING:
        return _verdict(action) or "Running"
    if action.agent:
        return "Review an agent's edits" if action.plan else "An agent asks for permission"
    if action.plan and action.undoes:
        return "Confirm this Undo"
    if action.beside and not action.undoes:
        return "Confirm for an automation"
    return "Confirm these changes" if action.plan else "Confirm this change"


def _buttons(action: Action) -> dict[str, str]:
    if action.state is State.PENDING and action.agent and action.plan:
        return {"confirm": "Apply", "deny": "Drop"}
    if action.state is State.PENDING and action.plan and action.undoes:
        return {"confirm": "Confirm Undo", "deny": "Deny"}
    if action.state is State.PENDING:
        return {"confirm": "Allow" if action.agent else "Confirm", "deny": "Deny"}
    if action.plan and action.state in (State.RUNNING, State.UNDOING):
        return {"stop": "Stop"}
    return {"undo": "Undo"} if action.can_undo else {}


def _verdict(action: Action) -> str | None:
    if action.is_request and action.state is State.APPLIED and not action.carried_out:
        return "Allowed"
    if action.agent and action.plan and action.state is State.DENIED:
        return "Dropped"
    verdict = _VERDICTS.get(action.state)
    if action.state is State.APPLIED and action.unfinished:
        verdict = "Accepted"
    if action.state is State.UNKNOWN and action.answered:
        verdict = "Ended in an error"
    if (plan := action.plan) and verdict and not action.undoes:
        if plan.undone and plan.applied:
            return f"Undone in part, {plan.undone:,} of {plan.undone + plan.applied:,}"
        if plan.applied and action.state is State.UNKNOWN:
            return f"{verdict}, after {plan.applied:,} of {plan.chosen:,}"
        if 0 < plan.applied < plan.chosen:
            return f"Stopped after {plan.applied:,} of {plan.chosen:,}"
        if 0 < plan.applied < plan.total:
            return f"{verdict}, with {plan.total - plan.chosen:,} left out"
    return verdict


def _note(action: Action) -> str:
    """What the owner must know before they confirm, or what Undo cannot take back of edits."""
    if action.agent and action.plan and action.state is not State.PENDING:
        return unbroken(action.note or "")
    if not action.risk:
        way_back = "This only reads."
    elif action.reversible and action.agent and not action.plan:
        way_back = "You can undo this with the run's other edits, once it has ended."
    elif action.reversible:
        way_back = "You can undo this."
    elif action.plan and action.plan.undoable:
        way_back = f"You can undo only {action.plan.undoable:,} of these."
    elif action.reversible is None and not action.agent:
        way_back = "This may have no Undo."
    else:
        way_back = "This cannot be undone."
    return unbroken(f"{way_back} {action.note}" if action.note else way_back)


def _by(action: Action) -> str:
    if action.agent:
        words = ["by the agent"]
    else:
        words = ["by an automation" if action.beside and not action.undoes else "by Cognix"]
    if action.confirmed_on:
        how = f" with “{action.options[action.option]}”" if action.option else ""
        words.append(f"confirmed by you on {action.confirmed_on}{how}")
    if action.state in (State.DENIED, State.UNDONE):
        words.append(f"{action.state} by you on {action.surface}")
    return ", ".join(words)


def _visible(value: Json) -> Json:
    match value:
        case str():
            return visible(value)
        case dict():
            shown: JsonObject = {}
            for key, item in value.items():
                name = visible(key)
                while name in shown:  # a key that spells out another must not hide it
                    name += " (again)"
                shown[name] = _visible(item)
            return shown
        case list():
            return [_visible(item) for item in value]
        case _:
            return value
