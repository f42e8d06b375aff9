"""Whether a card's target is still what the card showed, and if not, what moved. No I/O."""

import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from attrs import evolve

from cognix._model.json_values import dumps
from cognix._store.actions import Action
from cognix._timeline import cards, diffs
from cognix.plugin import Json, Preview, redact

STALE = "What it would change is no longer what the card showed"
_NAMED, _VALUE_CHARACTERS = 5, 60
_KEPT_CHARACTERS = 200_000
"""Of a target. Past this only its digest and its diff are stored, so what moved goes unnamed."""
_ABSENT = object()


def digest(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def plain(value: Json) -> Json:
    """A plugin's value as it will come back from the store."""
    return json.loads(dumps(value))


def drawn(action: Action, preview: Preview, words: str) -> Action:
    """The action with what its card shows of a preview, and the digests of what it rests on.

    `words` are the preview's title, which names its host where there are several.
    """
    thing = cards.named(preview.thing)
    action = evolve(
        action,
        title=cards.titled(words, thing),
        thing=thing,
        link=preview.link,
        before=plain(redact(preview.before)),
        after=plain(redact(preview.after, doubtful=False)),
        target=digest([preview.before, preview.basis]),
    )
    action = evolve(action, **with_subject(action, preview))
    if len(dumps([action.before, action.subject])) > _KEPT_CHARACTERS:
        return evolve(action, before=None, subject=None)
    return action


def with_subject(action: Action, preview: Preview) -> dict[str, Any]:
    """The fields of an action that follow from its subject."""
    shown, before, after = plain(redact(preview.subject)), action.before, action.after
    if preview.readable:
        before = plain(redact(preview.readable[0]))
        after = plain(redact(preview.readable[1], doubtful=False))
    return {
        "subject": shown,
        "subject_digest": digest(preview.subject),
        "diff": diffs.of_values(before, after, shown),
    }


def staleness(action: Action, now: Preview) -> str | None:
    """Why the card is stale, for the owner; None if it is not."""
    same_subject = action.subject_digest in (None, digest(now.subject))
    if same_subject and digest([now.before, now.basis]) == action.target:
        return None
    moves: dict[str, None] = {}
    for old, new in (action.before, now.before), (action.subject, now.subject):
        if old is not None:
            moves |= dict.fromkeys(islice(_moves(old, plain(redact(new)), ""), _NAMED + 1))
    if not moves:
        return f"{STALE}."
    return f"{STALE}: {'; '.join(islice(moves, _NAMED))}{', and more' * (len(moves) > _NAMED)}."


def _moves(old: Json, new: Json, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            inner = f"{place}.{name}" if place else name
            yield from _moves(old.get(name, _ABSENT), new.get(name, _ABSENT), inner)
    elif digest(old) != digest(new):
        yield f"{place[:_VALUE_CHARACTERS] or 'it'} went from {_brief(old)} to {_brief(new)}"


def _brief(value: Json) -> str:
    text = "nothing" if value is _ABSENT else dumps(value)
    return text if len(text) <= _VALUE_CHARACTERS else f"{text[:_VALUE_CHARACTERS]}…"
