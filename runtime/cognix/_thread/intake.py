"""What becomes of a message: its checks, who answers it, and what may stand in its way."""

import contextlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from cognix._brains.choice import BrainChoice
from cognix._mail.thread import Submit
from cognix._model.errors import RequestError
from cognix._model.files import MAX_FILES
from cognix._model.json_values import dumps, storable, too_deep
from cognix._model.messages import Message
from cognix._store import files, messages
from cognix._store.actions import Action
from cognix._store.database import Store, Transaction, new_id
from cognix._store.queue import Entry
from cognix._timeline.diffs import unbroken
from cognix.plugin import File, Screen, decode_text, redact, register_secret

from .shortcuts import recognise

MAX_MESSAGE_BYTES = 256 * 1024
MAX_CONTEXT_BYTES = 16 * 1024
MAX_QUEUE = 100
MAX_ID_CHARACTERS = 128
_MAX_TOKEN_BYTES = 16 * 1024

_SECRET_NOTE = (
    "Your message held something that looks like a key or a password. It was removed: it is not "
    "stored, and the brain will not see it. A provider's key belongs in that CLI's own login, "
    "and an app's token in the file that `token_file` names in config.toml."
)
_DOUBTFUL_NOTE = (
    "Your message held a value that may be a password or a key. It was removed: it is not stored, "
    "and the brain will not see it. If it is no secret, you can send the message again as typed."
)
_BUSY = {
    "working": ("busy", "Cognix is still working on the last message."),
    "waiting_approval": ("waiting_approval", "Cognix is waiting for you to decide on a card."),
    "waiting_credential": ("waiting_credential", "Cognix is waiting for you to sign in."),
}


def learn_token(file: Path | None) -> None:
    """The owner may have just saved a token that the host has not used yet, and now quote it."""
    with contextlib.suppress(OSError, ValueError):
        if file and file.is_file() and file.stat().st_size <= _MAX_TOKEN_BYTES:
            for line in map(str.strip, decode_text(file.read_bytes()).splitlines()):
                if not line.startswith("# "):
                    register_secret(line.strip("\"'"))


def entry_for(store: Store, submit: Submit) -> Entry:
    """The message as it will be kept: checked, and with no secret in it."""
    text = storable(submit.text).replace("\0", "")
    if len(text.encode()) > MAX_MESSAGE_BYTES:
        raise RequestError("too_large", "The message is over the limit of 256 KiB.")
    if not (text.strip() or submit.files):
        raise RequestError("invalid", "`text` is empty.")
    if too_deep(submit.context) or len(dumps(submit.context).encode()) > MAX_CONTEXT_BYTES:
        raise RequestError("too_large", "`context` is over the limit of 16 KiB or 32 levels.")
    if submit.id is not None and not (
        0 < len(submit.id) <= MAX_ID_CHARACTERS and submit.id.isprintable()
    ):
        raise RequestError(
            "invalid", f"`id` must have 1 to {MAX_ID_CHARACTERS} printable characters."
        )
    typed = redact(text, doubtful=False)
    clean = typed if submit.as_typed else redact(text)
    return Entry(
        id=submit.id or new_id("m"),
        turn=new_id("t"),
        text=clean,
        context=redact(submit.context),
        had_secret=typed != text,
        had_doubtful=clean != typed,
        surface=submit.surface,
        edits=submit.edits,
        files=_attached(store, submit.files),
    )


def _attached(store: Store, ids: Sequence[str]) -> tuple[File, ...]:
    if len(ids) > MAX_FILES:
        raise RequestError("too_large", f"A message may have {MAX_FILES} files.")
    found = [
        file for file_id in dict.fromkeys(ids) if (file := files.get(store, storable(file_id)))
    ]
    if len(found) < len({*ids}):
        raise RequestError("not_found", "`files` has an id that is not a stored file's.")
    return tuple(found)


def add_question(tx: Transaction, entry: Entry) -> None:
    question = Message(
        id=entry.id,
        role="note" if entry.automation else "owner",
        kind="automation" if entry.automation else None,
        text=entry.text,
        turn=entry.turn,
        context=entry.context,
        surface=entry.surface,
        edits=entry.edits,
        files=entry.files,
        created_at=tx.now,
    )
    messages.add(tx, question)
    if entry.had_secret:
        messages.add_note(tx, "secret", _SECRET_NOTE, entry.turn)
    elif entry.had_doubtful:
        context = {"message": entry.id, "doubtful": True}
        messages.add_note(tx, "secret", _DOUBTFUL_NOTE, entry.turn, context=context)


def point_to_card(tx: Transaction, entry: Entry, card: Action) -> None:
    """A typed yes could answer anything, or come from anyone's paste. Only the card confirms."""
    add_question(tx, entry)
    text = f"Nothing is confirmed by typing. Decide on the card that waits: {unbroken(card.title)}"
    link = Screen("card", "The card", f"cognix:action/{card.id}")
    messages.add_note(tx, "card_waits", text, entry.turn, action=card.id, links=(link,))


def brain_for(
    entry: Entry, brains: BrainChoice, screens: Sequence[Screen], now: datetime
) -> str | None:
    """Who answers this message; None if no model does. `now` is on the owner's clock."""
    obvious = not (entry.automation or entry.files) and recognise(entry.text, screens, now=now)
    return None if obvious else brains.name


def originals(store: Store, edits: str | None) -> list[Message]:
    """Every version so far of the message that is being edited, newest first."""
    versions: dict[str, Message] = {}
    while edits is not None:
        first = messages.get(store, edits)
        if not first or first.role != "owner":
            raise RequestError("not_found", "`edits` is not the id of a message of yours.")
        versions, edits = {first.id: first}, first.edits
    for first_id in list(versions):
        for later in messages.edits_after(store, first_id):
            if later.edits in versions:
                versions[later.id] = later
    return list(versions.values())[::-1]


def busy(state: str) -> RequestError:
    code, why = _BUSY[state]
    return RequestError(code, f"{why} Queue this message, or stop the turn.")
