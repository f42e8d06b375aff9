"""Gets a turn its answer, from a brain or with none. This runs in the thread's child tasks."""

import contextlib
import logging
import re
from collections.abc import Sequence

from attrs import evolve, frozen

from cognix._actors import Mailbox
from cognix._brains.catalog import Catalog
from cognix._brains.choice import BrainChoice
from cognix._brains.configured import ConfiguredBrain
from cognix._docs.threaded import ThreadedDocs
from cognix._mail.driver import Answer, DriverMail
from cognix._mail.thread import Heard, StepChanged, ThreadMail
from cognix._model.errors import RequestError
from cognix._model.messages import Step
from cognix._model.strict import Invalid
from cognix._store.database import Store, new_id
from cognix._store.settings import SettingsTable
from cognix._store.watches import id_for_turn
from cognix._timeline.sign_in import wanted
from cognix._timeline.turn import RunEnded, SignIn, SignInNeeded
from cognix._timeline.view import open_turn
from cognix._watchlist.languages import LANGUAGES
from cognix._watchlist.reminder_phrases import language_of_request, understand_request
from cognix._watchlist.watchlist import WatchList
from cognix.plugin import BrainError, Ended, Passage, Result, Source, Text, ToolError, redact

from .briefing import Briefing
from .shortcuts import Introduce, Open, Remind, SearchDocs, Shortcut, StopIt

log = logging.getLogger(__name__)

_PASSAGES = 3
_EXCERPT_CHARACTERS = 700
_WHOLE_SENTENCES = re.compile(r".{200,}(?:[.!?](?=\s)|\|(?=\n)|(?=\n\n))", re.DOTALL)
"""Or whole rows of a table."""
_INTRODUCTION = """\
I am Cognix, a copilot that lives beside an app. I have no brain just now, but I can still:

- find passages in the docs: "how do I undo a change?"
- set a reminder: "remind me in 20 minutes to stretch"
- tell you of what you watch: `cognix watch`

With a brain I also answer in my own words, change things through cards, and hand code to agents."""


async def ask_brain(
    order: Answer,
    briefing: Briefing,
    catalog: Catalog,
    driver: Mailbox[DriverMail],
    thread: Mailbox[ThreadMail],
) -> None:
    order = evolve(order, brief=await briefing.gather(order))
    try:
        ended = await order.ask(driver)
    except RequestError as crash:
        ended = Ended("failed", str(crash))
    if ended.outcome == "logged_out":
        sign_in = await _brain_sign_in(catalog, order.brain, ended.reason)
        await thread.send(SignInNeeded(order.turn, sign_in))
    await thread.send(RunEnded(order.turn, ended))


async def _brain_sign_in(catalog: Catalog, brain: ConfiguredBrain, reason: str) -> SignIn:
    declared, files = brain.declared, []
    with contextlib.suppress(BrainError):  # it is logged, and `/retry` still works
        files = list(await brain.run_plugin(Sequence, declared.login_files, brain.env))
    said = f" ({reason.strip().rstrip('.')[:300]})" if reason else ""
    how = declared.login or "Sign in with its own command."
    if redact(dict(brain.own_env)) != brain.own_env:
        how = f"Check the key in `brains.{brain.name}.env` in config.toml, then restart. {how}"
    if others := catalog.others(brain.name):
        how += f" Or switch to another installed brain: {', '.join(others)}."
    return wanted(f"{declared.title} is not signed in{said}. {how}", files, brain.name)


@frozen
class LocalAnswers:
    """Answers an obvious command, or searches the docs, with no model."""

    _store: Store
    _settings: SettingsTable
    _brains: BrainChoice
    _docs: ThreadedDocs
    _watches: WatchList
    _thread: Mailbox[ThreadMail]

    async def answer(self, turn: str, shortcut: Shortcut, footer: str = "") -> None:
        try:
            text = await self._words(turn, shortcut)
        except ToolError as error:
            ended = Ended("failed", str(error))
        except Exception as error:
            what = (
                "The reminder was not set"
                if isinstance(shortcut, Remind)
                else "The docs could not be searched"
            )
            log.exception(what)
            ended = Ended("failed", f"{what}: {error}")
        else:
            await self._thread.send(Heard(turn, Text(f"{text}\n\n{footer}".strip())))
            ended = Ended("completed")
        await self._thread.send(RunEnded(turn, ended))

    async def _words(self, turn: str, shortcut: Shortcut) -> str:
        match shortcut:
            case StopIt():
                return "Nothing is running."
            case Introduce():
                return f"{_INTRODUCTION}\n\n{self._brains.catalog.advice()}"
            case Remind(message):
                return await self._remind(turn, message)
            case Open(screen):
                label = f"ui_navigate: {screen.name}"
                step = Step(id=new_id("s"), tool="ui_navigate", label=label, state="done")
                await StepChanged(turn, step, Result(None, link=screen)).ask(self._thread)
                return f"Here is {screen.title}."
            case SearchDocs():
                return await self._search(turn, shortcut)

    async def _search(self, turn: str, search: SearchDocs) -> str:
        step = Step(id=new_id("s"), tool="docs_search", label="docs_search")
        await StepChanged(turn, step).ask(self._thread)
        found = await self._docs.search(search.query, _PASSAGES)
        foreign = (
            await self._docs.foreign_words(search.query) if found and search.is_question else []
        )
        if found and not foreign:
            result = Result(None, sources=[Source(it.path, it.heading, it.url) for it in found])
            text = _quote(found)
        else:
            result, text = Result(None, gap=search.query), _dont_know(foreign, found)
        done = evolve(step, state="done", summary=f"{len(found)} found")
        await StepChanged(turn, done, result).ask(self._thread)
        return text

    async def _remind(self, turn: str, message: str) -> str:
        current, settings = open_turn(self._store), self._settings.current
        watch_id = id_for_turn(current.repeats[-1] if current and current.repeats else turn)
        asked_at = (current and current.queued_at) or self._store.now()
        says = (language_of_request(message) or LANGUAGES["en"]).says
        if not settings.families.get("reminders", True):
            raise ToolError(says.not_set.format(why=says.switched_off))
        try:
            reading = understand_request(message, asked_at, settings.zone)
            fields = {"kind": "reminder", "text": reading.text, "when": reading.when}
            fields["language"] = reading.language.code
            await self._store.writable()
            view = await self._watches.put(fields, watch_id, asked_at=asked_at)
        except (Invalid, ToolError) as why:
            raise ToolError(says.not_set.format(why=why)) from None
        sentences = [says.will_remind.format(schedule=view["schedule"], text=reading.text)]
        if other := reading.understood(asked_at, settings.zone).other_hour:
            sentences.append(says.took_hour.format(other=other, words=says.clock(other)))
        if settings.paused:
            sentences.append(says.paused)
        elif quiet := self._watches.quiet(self._watches.current[watch_id]):
            sentences.append(f"{quiet} {says.make_urgent.format(id=watch_id)}")
        return "\n\n".join(sentences)


def _dont_know(foreign: Sequence[str], nearest: Sequence[Passage]) -> str:
    if not nearest:
        return "I don't know: nothing in the docs matches that."
    words = " or ".join(f"“{word}”" for word in foreign[:3])
    headings = "".join(f"\n- {it.heading} ({it.path})" for it in nearest)
    return f"I don't know: the docs never mention {words}. The nearest that they come:\n{headings}"


def _quote(passages: Sequence[Passage]) -> str:
    blocks = ["These parts of the docs match best."]
    for passage in passages:
        text = passage.text.strip()
        if len(text) > _EXCERPT_CHARACTERS:
            start = text[:_EXCERPT_CHARACTERS]
            whole = _WHOLE_SENTENCES.match(start)
            text = (whole[0] if whole else start.rsplit(None, 1)[0]) + "\n\n…"
        blocks.append(f"**{passage.heading}** ({passage.path})")
        blocks.append("\n".join(f"> {line}".rstrip() for line in text.splitlines()))
    return "\n\n".join(blocks)
