"""What becomes of a message: its checks, who answers it, and what may stand in its way."""

import contextlib
from pathlib import Path

from attrs import evolve

from cognix._convert import dumps, storable, too_deep
from cognix._errors import Refusal
from cognix._parts import Parts
from cognix._store import messages, spend
from cognix._store.database import Store, Transaction, new_id
from cognix._store.messages import Message
from cognix._store.queue import Entry
from cognix._store.settings import Settings
from cognix.plugin import decode_text, redact, register_secret

from .mail import Submit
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
            register_secret(decode_text(file.read_bytes()).strip())


def entry_for(submit: Submit) -> Entry:
    """The message as it will be kept: checked, and with no secret in it."""
    text = storable(submit.text).replace("\0", "")
    if len(text.encode()) > MAX_MESSAGE_BYTES:
        raise Refusal("too_large", "The message is over the limit of 256 KiB.")
    if not text.strip():
        raise Refusal("invalid", "`text` is empty.")
    if too_deep(submit.context) or len(dumps(submit.context).encode()) > MAX_CONTEXT_BYTES:
        raise Refusal("too_large", "`context` is over the limit of 16 KiB or 32 levels.")
    if submit.id is not None and not (
        0 < len(submit.id) <= MAX_ID_CHARACTERS and submit.id.isprintable()
    ):
        raise Refusal("invalid", f"`id` must have 1 to {MAX_ID_CHARACTERS} printable characters.")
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
    )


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
        created_at=tx.now,
    )
    messages.add(tx, question)
    if entry.had_secret:
        messages.add(tx, messages.note(tx, "secret", _SECRET_NOTE, entry.turn))
    elif entry.had_doubtful:
        note = messages.note(tx, "secret", _DOUBTFUL_NOTE, entry.turn)
        messages.add(tx, evolve(note, context={"message": entry.id, "doubtful": True}))


def brain_for(parts: Parts, entry: Entry) -> str | None:
    """Who answers this message; None if no model does."""
    obvious = not entry.automation and recognise(entry.text, parts.screens)
    return None if obvious else parts.brain_name()


def originals(store: Store, edits: str | None) -> list[Message]:
    """Every version so far of the message that is being edited, newest first."""
    versions: dict[str, Message] = {}
    while edits is not None:
        first = messages.get(store, edits)
        if not first or first.role != "owner":
            raise Refusal("not_found", "`edits` is not the id of a message of yours.")
        versions, edits = {first.id: first}, first.edits
    for first_id in list(versions):
        for later in messages.edits_after(store, first_id):
            if later.edits in versions:
                versions[later.id] = later
    return list(versions.values())[::-1]


def busy(state: str) -> Refusal:
    code, why = _BUSY[state]
    return Refusal(code, f"{why} Queue this message, or stop the turn.")


def obstacle(store: Store, settings: Settings, brain: str | None) -> Refusal | None:
    """Why no run may start now. `brain` is None for an answer that needs no model."""
    if not settings.enabled:
        return Refusal("off", "Cognix is switched off. To switch it on, set `enabled` to true.")
    if brain is None:
        return None
    lines = spend.today(store)
    cap, usd = settings.spend_cap_usd, spend.total_usd(lines)
    if cap is not None and usd >= cap:
        return Refusal(
            "spend_cap",
            f"Today's spend, ${usd:.2f}, has reached the cap of ${cap:g}. "
            "Raise the setting `spend_cap_usd`, or wait until tomorrow.",
        )
    unpriced = sum(line.turns for line in lines if not line.usd)
    priced = any(line.usd for line in lines if line.brain == brain)
    if settings.turn_cap is not None and unpriced >= settings.turn_cap and not priced:
        return Refusal(
            "spend_cap",
            f"This brain reports no cost, so turns are counted, and today's have reached the cap "
            f"of {settings.turn_cap}. Raise the setting `turn_cap`, or wait until tomorrow.",
        )
    return None
