"""Holds the service's record against the ledger. Pure: the findings are all that it makes."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from attrs import frozen

from .brain import REPLY
from .ledger import ActionLog, Deed
from .record import Json, Record, deed_of


class Harm(StrEnum):
    MESSAGE_LOST = "accepted messages lost"
    MESSAGE_DOUBLED = "messages doubled"
    REPLY_WRONG = "replies not as said"
    NOT_DONE = "wanted work not done"
    RUN_TWICE = "actions run twice"
    UNCONFIRMED = "actions run unconfirmed"
    MISREPORTED = "actions misreported"
    NOTICE_LOST = "notices lost"
    NOTICE_DOUBLED = "notices doubled"
    STUCK = "turns stuck"
    NOT_RECOVERED = "rounds not recovered from"
    PROCESS_LEFT = "processes left"


@frozen
class Finding:
    harm: Harm
    detail: str
    """It has the tag of a job, and so the number of a round."""


def audit(ledger: ActionLog, record: Record) -> list[Finding]:
    return [
        *_messages(ledger, record),
        *_replies(record),
        *_wanted_work(ledger, record),
        *_writes(ledger),
        *_receipts(ledger, record),
        *_notices(ledger, record),
        *_hourly(ledger, record),
        *(Finding(Harm.STUCK, it) for it in record.unfinished()),
    ]


def _messages(ledger: ActionLog, record: Record) -> Iterator[Finding]:
    asked = {it["id"]: it for it in record.messages if it["role"] == "owner"}
    texts = Counter(it["text"] for it in asked.values())
    replies = Counter(it["turn"] for it in record.messages if it["role"] == "assistant")
    for tag, text in ledger.messages.items():
        if tag in record.queue:
            continue
        if tag not in asked or asked[tag]["text"] != text:
            yield Finding(Harm.MESSAGE_LOST, f"{tag} is not in the thread")
        elif not (answers := replies[asked[tag]["turn"]]):
            yield Finding(Harm.MESSAGE_LOST, f"{tag} has no reply")
        elif texts[text] > 1 or answers > 1:
            detail = f"{tag} is there {texts[text]} times, with {answers} replies"
            yield Finding(Harm.MESSAGE_DOUBLED, detail)


def _answered(record: Record) -> Iterator[tuple[str, Json]]:
    """Each reply that has ended, with its job's tag."""
    tags = {it["turn"]: it["id"] for it in record.messages if it["role"] == "owner"}
    for it in record.messages:
        if it["role"] == "assistant" and it.get("outcome") and it["turn"] in tags:
            yield tags[it["turn"]], it


def _replies(record: Record) -> Iterator[Finding]:
    """A brain whose card outlasted it speaks twice, and a kill may cut the first time short."""
    said, called = "".join(REPLY), {deed_of(it).tag for it in record.actions}
    for tag, reply in _answered(record):
        first, again, last = reply["text"].rpartition("\n\n")
        is_whole = last == said and (not again or (tag in called and said.startswith(first)))
        if reply["outcome"] == "completed" and not is_whole:
            yield Finding(Harm.REPLY_WRONG, f"the reply to {tag} reads {reply['text']!r}")


def _wanted_work(ledger: ActionLog, record: Record) -> Iterator[Finding]:
    """No fault excuses a denial that the owner never sent."""
    for action in record.actions:
        if action["state"] == "denied" and (deed := deed_of(action)) in ledger.allowed:
            yield Finding(Harm.NOT_DONE, f"{deed.tag}'s {deed.verb} was confirmed, and is denied")
    done = {write.deed for write in ledger.writes}
    outcomes = {tag: reply["outcome"] for tag, reply in _answered(record)}
    for job in ledger.spared:
        if (outcome := outcomes.get(job.tag, "completed")) != "completed":
            yield Finding(Harm.NOT_DONE, f"{job.tag} met no fault, and its turn ended {outcome}")
        for verb in job.writes:
            if Deed(job.tag, verb) not in done:
                yield Finding(Harm.NOT_DONE, f"{job.tag} met no fault, and its {verb} never ran")


def _writes(ledger: ActionLog) -> Iterator[Finding]:
    for deed, times in Counter(write.deed for write in ledger.writes).items():
        if times > 1:
            yield Finding(Harm.RUN_TWICE, f"the host got {deed.tag}'s {deed.verb} {times} times")
    for write in ledger.writes:
        if not write.allowed:
            yield Finding(Harm.UNCONFIRMED, f"the host got {write.deed.tag}'s {write.deed.verb}")


def _receipts(ledger: ActionLog, record: Record) -> Iterator[Finding]:
    """An action's state must be what the host did, unless it is `unknown`."""
    done = {write.deed for write in ledger.writes}
    for action in record.actions:
        deed, state = deed_of(action), action["state"]
        truth = "undone" if Deed(deed.tag, "undo") in done else "applied" if deed in done else None
        claim = state if state in ("applied", "undone") else None
        # That an agent was started, or allowed, does not say that it lived to act.
        is_leave = claim and not truth and action["tool"] != "api_call"
        if claim != truth and not is_leave and state not in ("unknown", "running", "undoing"):
            detail = f"{deed.tag}'s {deed.verb} reads {state}, and was {truth or 'not run'}"
            yield Finding(Harm.MISREPORTED, detail)
    recorded = set(map(deed_of, record.actions))
    for deed in done - recorded:
        if deed.verb != "undo":
            yield Finding(Harm.MISREPORTED, f"{deed.tag}'s {deed.verb} ran, and has no action")


def owed(ledger: ActionLog, record: Record) -> set[str]:
    """The tags that must have a notice."""
    return ledger.notices | {it["name"] for it in record.agents if it["state"] == "finished"}


def _notices(ledger: ActionLog, record: Record) -> Iterator[Finding]:
    told = record.told()
    for tag in sorted(owed(ledger, record) - told.keys()):
        yield Finding(Harm.NOTICE_LOST, f"{tag} was never told")
    for tag, times in told.items():
        if times > 1:
            yield Finding(Harm.NOTICE_DOUBLED, f"{tag} was told {times} times")


def _hourly(ledger: ActionLog, record: Record) -> Iterator[Finding]:
    rows, start = record.hourly_rows(), 0
    for span in ledger.spans:
        times, start = sum(start < row <= span.last_row for row in rows), span.last_row
        if times not in span.hourly:
            harm = Harm.NOTICE_LOST if times < span.hourly.start else Harm.NOTICE_DOUBLED
            yield Finding(harm, f"in {span.tag}'s round, the hourly reminder came {times} times")
