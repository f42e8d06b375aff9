"""An agent's request for permission, as an action. It is no tool, so no brain can reach it."""

from datetime import datetime

from cognix._convert import dumps, storable, too_deep
from cognix._store.actions import Action, State
from cognix._store.agents import Agent
from cognix._store.database import new_id
from cognix.plugin import Json, JsonObject, Permission, Risk, redact

from .ledger import BESIDE_LIFE, plain

MAX_BYTES = 2**20
MAX_WAITING = 20
_TITLE_CHARACTERS = 200


def card_for(agent: Agent, request: Permission, now: datetime) -> Action:
    """With a `reason` if it is too large to be shown whole, and so to be allowed."""
    before: JsonObject = {}
    after: JsonObject = {"command": request.command} if request.command else {}
    for number, edit in enumerate(request.edits, 1):
        key = f"{edit.path} ({number})" if edit.path in after else edit.path
        before |= {key: edit.before} if edit.before else {}
        after[key] = edit.after
    shown: list[Json] = [request.arguments, before or None, after or request.arguments]
    too_large = too_deep(shown) or len(dumps(shown).encode()) > MAX_BYTES
    arguments, old, new = clean = [{}, None, None] if too_large else plain(redact(shown))
    hidden = " (a secret in it is hidden)" * (not too_large and clean != plain(shown))
    return Action(
        id=new_id("a"),
        state=State.PENDING,
        risk=Risk.CONSEQUENTIAL,
        tool=storable(redact(request.tool)),
        arguments=arguments,
        title=storable(f"Agent {agent.name} asks to {_wish(request)}, in {agent.folder}{hidden}"),
        turn="",
        principal=f"agent:{agent.id}",
        created_at=now,
        expires_at=now + BESIDE_LIFE,
        before=old,
        after=new,
        reason="It is over the limit of 1 MiB, too large to show." if too_large else None,
        beside=True,
        agent=agent.id,
    )


def _wish(request: Permission) -> str:
    if request.edits:
        paths = ", ".join(dict.fromkeys(edit.path for edit in request.edits))
        words, fallback = f"change {paths}", "change files"
    elif request.command:
        words, fallback = f"run `{request.command}`", "run a command"
    else:
        words, fallback = f"use {request.tool}", "use a tool"
    return fallback if len(words) > _TITLE_CHARACTERS or "\n" in words else str(redact(words))
