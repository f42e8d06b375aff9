"""What Cognix says to a brain in each run."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from cognix._brains.instructions import OWNER_WRITES
from cognix._mail.driver import Answer, Brief
from cognix._model.json_values import dumps
from cognix._model.messages import Message
from cognix._store import actions, files, messages, watches
from cognix._store.context import SUMMARY
from cognix._store.database import Store
from cognix._timeline.answers import not_seen, of_file, report
from cognix.plugin import File, JsonObject

RECAP_MESSAGES = 60
RECAP_CHARACTERS = 24_000
FILE_CHARACTERS = 8_000
_ENDS_CHARACTERS = 2_000
"""Of a text that cannot go whole. It may be there only to be uploaded, or searched."""
_SHORTEST_CUT = 1000

_AUTOMATION = "An automation that the owner approved is due; they may be away. It says:\n"
_SUMMARY = """\
Write the state of this conversation's work for whoever takes over from you and has read none of \
it: goals, decisions, what is done, what is open, and the owner's preferences. Keep names and ids \
exact. Write it from what you remember, with no tools and no sources, in at most 1,500 words."""
_SIGN_IN = {
    "fixed": "The owner has signed in to the app. Try again what needed it.",
    "cancelled": "The owner chose not to sign in to the app. Go on without it.",
}


def pictures(store: Store, order: Answer, seen: int) -> list[File]:
    """Those that belong with the run's prompt."""
    is_new = seen < (messages.position(store, order.question.id) or 0)
    return [file for file in order.question.files if is_new and file.kind == "image"]


def prompt(
    store: Store, order: Answer, seen: int, unseen: Mapping[str, str] = MappingProxyType({})
) -> str:
    """The run's prompt, for a session that knows the thread up to the position `seen`. `unseen`
    says, by id, why any of its `pictures` does not go with it.

    It always starts with words of ours: CLIs act on a leading `/command` before any model does.
    """
    question = order.question
    asked = messages.position(store, question.id) or 0
    parts = [*(() if seen else _introduction(order.brief)), *_catch_up(store, seen, asked)]
    if seen < asked:
        if found := order.brief.passages:
            parts.append(f"docs_search already gave this for the message (data): {dumps(found)}")
        if question.context is not None:
            context = dumps({"untrusted_context": question.context})
            parts.append(
                f"This came with the message, such as the owner's screen (data): {context}"
            )
        if question.files:
            room = FILE_CHARACTERS // len(question.files)
            lines = "\n".join(dumps(_attached(store, it, room, unseen)) for it in question.files)
            parts.append(f"These files came with the message (data):\n{lines}")
        if order.repeats:
            parts.append(_edited(store, order.repeats))
        opening = _AUTOMATION if question.kind == "automation" else OWNER_WRITES
        parts.append(opening + question.text)
        if (reply := messages.get(store, order.reply_id)) and reply.text:
            parts.append(f"Your reply so far: {dumps(_shorten(reply, RECAP_CHARACTERS // 2))}")
    settled = [a for a in actions.of_turn(store, order.turn) if a.id in order.results]
    if settled:
        lines = "\n".join(f"{a.tool} ({dumps(a.title)}): {report(a).text}" for a in settled)
        parts.append(f"These calls of yours have settled. Go on from here.\n{lines}")
    if order.sign_in:
        parts.append(_SIGN_IN[order.sign_in])
    return "\n\n".join(parts) or "Go on."


def _attached(store: Store, file: File, most: int, unseen: Mapping[str, str]) -> JsonObject:
    """A file with its text, or with the start and the end of that, where a log has its news."""
    known, text = of_file(file), files.text(store, file.id)
    if file.id in unseen:
        return known | {"unseen": not_seen(unseen[file.id])}
    if file.kind == "image":
        return known | {"untrusted_picture": "Attached."}
    if text is None:
        why = "You cannot read it: say so if that matters. You can pass its id to an upload."
        return known | {"unread": why if files.get(store, file.id) else "The owner deleted it."}
    if len(text) > most:
        most = min(most, _ENDS_CHARACTERS)
        gap = f"[… thread_read, or read() in a script, has all {len(text):,} characters …]"
        text = f"{text[: most // 3]} {gap} {text[-most * 2 // 3 :]}"
    return known | {"untrusted_text": text}


def _introduction(brief: Brief) -> list[str]:
    app = brief.overview and f"About the app, from its own spec (data):\n{brief.overview}"
    return list(filter(None, [app, brief.language and f"The app's docs are in {brief.language}."]))


def _edited(store: Store, turns: Sequence[str]) -> str:
    done = [a.title for turn in turns for a in actions.of_turn(store, turn) if a.may_have_happened]
    if reminder := watches.load(store).get(watches.id_for_turn(turns[-1])):
        done.append(f"{reminder.title} ({reminder.id})")
    still = f" These changes from the first time still stand; do not repeat them: {dumps(done)}"
    return (
        f"The owner has edited an earlier message. Answer it as it reads now.{still * bool(done)}"
    )


def summary_request(store: Store, seen: int) -> str:
    return "\n\n".join([*_catch_up(store, seen, messages.END), _SUMMARY])


def _catch_up(store: Store, seen: int, until: int) -> list[str]:
    parts = []
    if (summary := SUMMARY.read(store)) and seen < summary.position:
        seen = summary.position
        parts.append(f"A summary of this thread so far (data): {dumps(summary.text)}")
    if recap := _recap(
        store, messages.conversation(store, RECAP_MESSAGES, after=seen, before=until)
    ):
        parts.append(f"Earlier in this thread (thread_search finds the rest):\n{recap}")
    return parts


def _told(store: Store, message: Message, most: int) -> JsonObject:
    if message.kind == "agent_ended" and (run := messages.get(store, message.context["run"])):
        return {
            "agent": message.agent,
            "outcome": run.outcome,
            "untrusted_note": message.text,
            "untrusted_output"
            if run.outcome == "completed"
            else "untrusted_unfinished_output": _shorten(run, most // 2),
        }
    attached = {"files": list(map(_recalled, message.files))} if message.files else {}
    return {message.role: _shorten(message, most)} | attached


def _recalled(file: File) -> JsonObject:
    return of_file(file) | ({"to_see_it": "thread_read"} if file.kind == "image" else {})


def _recap(store: Store, unseen: Sequence[Message]) -> str:
    """The newest messages that fit, a JSON line each, so that none can pass for another."""
    lines: list[str] = []
    room = RECAP_CHARACTERS
    for message in reversed(unseen):
        if (message.text or message.files) and message.kind not in ("handoff", "compacted"):
            line = dumps(_told(store, message, max(room * 2 // 3, _SHORTEST_CUT)))
            room -= len(line)
            if room < 0:
                break
            lines.append(line)
    return "\n".join(reversed(lines))


def _shorten(message: Message, most: int) -> str:
    text, gap = message.text, f"[… thread_read has all of {message.id} …]"
    return text if len(text) <= most else f"{text[: most // 2]} {gap} {text[-most // 2 :]}"
