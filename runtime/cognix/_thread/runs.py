"""The thread's child tasks: whatever it must wait for, so that its mailbox loop never does."""

import contextlib
import logging
from collections.abc import Sequence

from attrs import evolve

from cognix._driver.configured import Configured
from cognix._driver.mail import Answer
from cognix._errors import Refusal
from cognix._parts import Parts
from cognix._store.database import new_id
from cognix._store.messages import Step
from cognix.plugin import BrainError, Ended, Passage, Result, Source, Text, redact

from .mail import Heard, StepChanged
from .shortcuts import Open, SearchDocs, Shortcut, StopIt
from .sign_in import wanted
from .turn import RunEnded, SignIn, SignInNeeded

log = logging.getLogger(__name__)

_PASSAGES = 3
_EXCERPT_CHARACTERS = 700


async def ask_brain(parts: Parts, order: Answer) -> None:
    try:
        ended = await order.ask(parts.driver)
    except Refusal as crash:
        ended = Ended("failed", str(crash))
    if ended.outcome == "logged_out":
        sign_in = await _brain_sign_in(parts, order.brain, ended.reason)
        await parts.thread.send(SignInNeeded(order.turn, sign_in))
    await parts.thread.send(RunEnded(order.turn, ended))


async def _brain_sign_in(parts: Parts, brain: Configured, reason: str) -> SignIn:
    declared, files = brain.declared, []
    with contextlib.suppress(BrainError):  # it is logged, and `/retry` still works
        files = list(await brain.run_plugin(Sequence, declared.login_files, brain.env))
    said = f" ({reason.strip().rstrip('.')[:300]})" if reason else ""
    how = declared.login or "Sign in with its own command."
    if redact(dict(brain.own_env)) != brain.own_env:
        how = f"Check the key in `brains.{brain.name}.env` in config.toml, then restart. {how}"
    if others := parts.brains.others(brain.name):
        how += f" Or switch to another installed brain: {', '.join(others)}."
    return wanted(f"{declared.title} is not signed in{said}. {how}", files, brain.name)


async def answer_locally(parts: Parts, turn: str, shortcut: Shortcut, footer: str = "") -> None:
    """Answer with no model."""
    try:
        text = await _local_answer(parts, turn, shortcut)
    except Exception as error:
        log.exception("The docs could not be searched")
        ended = Ended("failed", f"The docs could not be searched: {error}")
    else:
        await parts.thread.send(Heard(turn, Text(f"{text}\n\n{footer}".strip())))
        ended = Ended("completed")
    await parts.thread.send(RunEnded(turn, ended))


async def _local_answer(parts: Parts, turn: str, shortcut: Shortcut) -> str:
    match shortcut:
        case StopIt():
            return "Nothing is running."
        case Open(screen):
            label = f"ui_navigate: {screen.name}"
            step = Step(id=new_id("s"), tool="ui_navigate", label=label, state="done")
            await StepChanged(turn, step, Result(None, link=screen)).ask(parts.thread)
            return f"Here is {screen.title}."
        case SearchDocs(query):
            step = Step(id=new_id("s"), tool="docs_search", label="docs_search")
            await StepChanged(turn, step).ask(parts.thread)
            found = await parts.docs.search(query, _PASSAGES)
            result = Result(
                None,
                sources=[Source(passage.path, passage.heading) for passage in found],
                gap=None if found else query,
            )
            done = evolve(step, state="done", summary=f"{len(found)} found")
            await StepChanged(turn, done, result).ask(parts.thread)
            return _quote(found) if found else "I don't know: nothing in the docs matches that."


def _quote(passages: Sequence[Passage]) -> str:
    blocks = ["These parts of the docs match best."]
    for passage in passages:
        text = passage.text.strip()
        if len(text) > _EXCERPT_CHARACTERS:
            text = text[:_EXCERPT_CHARACTERS].rsplit(None, 1)[0] + "\n…"
        blocks.append(f"**{passage.heading}** ({passage.path})")
        blocks.append("\n".join(f"> {line}".rstrip() for line in text.splitlines()))
    return "\n\n".join(blocks)
