"""An agent's request for permission, as an action. It is no tool, so no brain can reach it."""

from datetime import datetime
from functools import partial
from os.path import normpath
from pathlib import PurePath

from cognix._mail.gate import GoingOn, Running, Writing, excess
from cognix._model.json_values import dumps, storable, too_deep
from cognix._store.actions import Action, State
from cognix._store.agents import Agent
from cognix._store.database import new_id
from cognix._timeline import diffs
from cognix._timeline.cards import within
from cognix.plugin import Edit, Json, Permission, Risk, off_the_loop, redact

from . import agent_edits
from .action_log import BESIDE_LIFE
from .targets import plain

MAX_BYTES = 2**20
MAX_WAITING = 20
_TITLE_CHARACTERS = 200
_TOO_LARGE = "It is over the limit of 1 MiB, too large to show."
_AT_THE_CAP = "Deny stops the agent and keeps its work so far. A message resumes it."


async def card_for(agent: Agent, request: Permission, now: datetime) -> Action:
    """With a `reason` if it cannot be shown whole and true, and so cannot be allowed."""
    edits = [[edit.path, edit.before, edit.after] for edit in request.edits]
    asked = [request.arguments, request.command, edits]
    too_large = too_deep(asked) or len(dumps(asked).encode()) > MAX_BYTES
    shown: list[Json] = [{}, None, []]
    if not too_large:
        # What only looks like a password may be code, so a command hides just the sure ones.
        hide = partial(redact, doubtful=not request.command)
        shown = plain(await off_the_loop(len(dumps(asked)), hide, asked))
    arguments, command, edits = shown
    commands = [f"+{line}" for line in command.split("\n")] if command else []
    changes = await diffs.of_edits([Edit(*edit) for edit in edits])
    hidden = ""
    if not too_large and shown != plain(asked):
        in_view = shown[:2] != plain(asked[:2]) or changes != await diffs.of_edits(request.edits)
        hidden = " (a secret in it is hidden)" if in_view else ""
    reason = _TOO_LARGE if too_large else None
    if isinstance(request, Writing):
        changes = diffs.changed_lines(changes) if request.private else changes
        reason = request.refusal or reason
    wish, note = f"asks to {_wish(request, agent.folder)}", None
    if isinstance(request, GoingOn):
        wish, note = f"has {request.excess}, and asks to go on for as much again", _AT_THE_CAP
    if isinstance(request, Running) and request.unseen:
        reason = reason or excess(request.unseen)
        changes = "" if reason else "\n".join(it.diff for it in request.unseen)
        note = f"It comes after the edits shown, to {agent_edits.count(request.unseen)}."
    if isinstance(request, Running) and request.unshown:
        more = f"Its commands have changed {request.unshown:,} more, too much to show."
        note = f"{note} {more}" if note else more.replace("more,", "of its files,")
    place = f"its copy of {agent.folder}" if agent.copy else agent.folder
    return Action(
        id=new_id("a"),
        state=State.PENDING,
        risk=Risk.CONSEQUENTIAL,
        tool=storable(redact(request.tool)),
        arguments=arguments,
        title=storable(f"Agent {agent.name} {wish}, in {place}{hidden}"),
        turn="",
        principal=f"agent:{agent.id}",
        created_at=now,
        expires_at=now + BESIDE_LIFE,
        after=arguments or None,
        diff="\n".join(filter(None, [*commands, changes])),
        reversible=_only_edits(request, agent.folder) or None,
        note=note,
        reason=reason,
        beside=True,
        agent=agent.id,
    )


def _only_edits(request: Permission, folder: str) -> bool:
    """Whether it only writes in the project, which the Undo of the run's edits covers."""
    paths = [*(edit.path for edit in request.edits), *request.writes]
    inside = (PurePath(normpath(path)).is_relative_to(folder) for path in paths)
    return bool(paths) and not request.command and all(inside)


def _wish(request: Permission, folder: str) -> str:
    if written := [*(edit.path for edit in request.edits), *request.writes]:
        paths = ", ".join(dict.fromkeys(within(folder, path) for path in written))
        caution = ", which may be private" * (isinstance(request, Writing) and request.private)
        words, fallback = f"change {paths}{caution}", f"change files{caution}"
    elif request.reads:
        verb = "search" if request.reads.search else "read"
        path = within(folder, request.reads.path)
        words, fallback = f"{verb} {path}, which may be private", f"{verb} a private path"
    elif request.command:
        words, fallback = f"run `{request.command}`", "run a command"
    else:
        words, fallback = f"use {request.tool}", "use a tool"
    return fallback if len(words) > _TITLE_CHARACTERS or "\n" in words else str(redact(words))
