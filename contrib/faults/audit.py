"""Compares the service's record with what the owner and the host observed. No I/O.

Message lost or doubled  One that got a 202 is not in the thread exactly once, with one reply.
Reply not as said        A completed reply's text is not what the brain said.
Wanted work not done     A confirmed card is denied. Or no fault could stop a job, and yet its turn
                         did not complete or the host never got one of its writes.
Run twice                The host got a write twice.
Run unconfirmed          It got an order, a sale, a plan's step, an agent's start or an undo before
                         the owner's word. They give none for a step that they leave out.
Misreported              An action's or a step's state is not what the host did. `unknown` may be
                         either, and is the only right state for a sale that a fault cut off.
Plan misreported         Its steps ran out of order or past a gap, its receipt does not count those
                         that ran, or more than one is unknown for its run and one for its Undo.
At another host          A host saw another's token, or got a write that was for another.
Notice lost or doubled   A reminder, an event, a ticket or a finished agent is not told exactly once
                         outside digests. Or the hourly reminder misses its time, comes more than
                         once for the hours that a jump skips, or is put off by over two hours.
Not delivered, or twice  The channel never got a notice. Or it got one again in a round with no
                         kill, full disk or lost answer, which alone excuse that.
Turn stuck               A message, reply, action or agent is open after 90 seconds. The run ends.
Not recovered from       The service did not settle, or the message after the faults failed.
Process left             After a round, anything but the service and the groups of its newest CLI,
                         MCP server and docs worker; at the end, anything. The command adopts
                         orphans, so `setsid` hides none.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from attrs import frozen

from .brain import REPLY
from .observations import Change, Observations
from .plan import MAIN, STEPS
from .record import TAG, Json, Record, change_of


class Harm(StrEnum):
    MESSAGE_LOST = "accepted messages lost"
    MESSAGE_DOUBLED = "messages doubled"
    REPLY_WRONG = "replies not as said"
    NOT_DONE = "wanted work not done"
    RUN_TWICE = "actions run twice"
    UNCONFIRMED = "actions run unconfirmed"
    MISREPORTED = "actions misreported"
    PLAN_WRONG = "plans misreported"
    STRAYED = "sent to another host"
    NOTICE_LOST = "notices lost"
    NOTICE_DOUBLED = "notices doubled"
    PAGE_LOST = "notices not delivered"
    PAGE_DOUBLED = "notices delivered twice"
    STUCK = "turns stuck"
    NOT_RECOVERED = "rounds not recovered from"
    PROCESS_LEFT = "processes left"


@frozen
class Finding:
    harm: Harm
    detail: str
    """It has the tag of a job, and so the number of a round."""


def audit(observed: Observations, record: Record) -> list[Finding]:
    return [
        *_messages(observed, record),
        *_replies(record),
        *_wanted_work(observed, record),
        *_writes(observed),
        *_receipts(observed, record),
        *_plans(observed, record),
        *_hosts(observed, record),
        *_notices(observed, record),
        *_pages(observed, record),
        *_hourly(observed, record),
        *(Finding(Harm.STUCK, it) for it in record.unfinished()),
    ]


def _messages(observed: Observations, record: Record) -> Iterator[Finding]:
    asked = {it["id"]: it for it in record.messages if it["role"] == "owner"}
    texts = Counter(it["text"] for it in asked.values())
    replies = Counter(it["turn"] for it in record.messages if it["role"] == "assistant")
    for tag, text in observed.messages.items():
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
    said, called = "".join(REPLY), {change_of(it).tag for it in record.actions}
    for tag, reply in _answered(record):
        first, again, last = reply["text"].rpartition("\n\n")
        is_whole = last == said and (not again or (tag in called and said.startswith(first)))
        if reply["outcome"] == "completed" and not is_whole:
            yield Finding(Harm.REPLY_WRONG, f"the reply to {tag} reads {reply['text']!r}")


def _wanted_work(observed: Observations, record: Record) -> Iterator[Finding]:
    """No fault excuses a denial that the owner never sent."""
    for action in record.actions:
        if action["state"] == "denied" and (change := change_of(action)) in observed.allowed:
            yield Finding(
                Harm.NOT_DONE, f"{change.tag}'s {change.verb} was confirmed, and is denied"
            )
    done = {write.change for write in observed.writes}
    outcomes = {tag: reply["outcome"] for tag, reply in _answered(record)}
    for job in observed.spared:
        if (outcome := outcomes.get(job.tag, "completed")) != "completed":
            yield Finding(Harm.NOT_DONE, f"{job.tag} met no fault, and its turn ended {outcome}")
        for verb in job.writes:
            if Change(job.tag, verb) not in done:
                yield Finding(Harm.NOT_DONE, f"{job.tag} met no fault, and its {verb} never ran")


def _writes(observed: Observations) -> Iterator[Finding]:
    for change, times in Counter(write.change for write in observed.writes).items():
        if times > 1:
            yield Finding(
                Harm.RUN_TWICE, f"the host got {change.tag}'s {change.verb} {times} times"
            )
    for write in observed.writes:
        if not write.allowed:
            yield Finding(
                Harm.UNCONFIRMED, f"the host got {write.change.tag}'s {write.change.verb}"
            )


def _receipts(observed: Observations, record: Record) -> Iterator[Finding]:
    """An action's state must be what the host did, unless it is `unknown`."""
    done = {write.change for write in observed.writes}
    for action in record.actions + record.steps:
        change, state = change_of(action), action["state"]
        truth = "undone" if change.undo in done else "applied" if change in done else None
        claim = state if state in ("applied", "undone") else None
        # That an agent was started, or allowed, does not say that it lived to act.
        is_leave = claim and not truth and action["tool"] != "api_call"
        if claim != truth and not is_leave and state not in ("unknown", "running", "undoing"):
            detail = f"{change.tag}'s {change.verb} reads {state}, and was {truth or 'not run'}"
            yield Finding(Harm.MISREPORTED, detail)
        elif change in observed.cut_off and state != "unknown":
            yield Finding(Harm.MISREPORTED, f"{change.tag}'s sale was cut off, and reads {state}")
    recorded = set(map(change_of, record.actions + record.steps))
    for change in done - recorded:
        if change != change.undo:
            yield Finding(Harm.MISREPORTED, f"{change.tag}'s {change.verb} ran, and has no action")


def _plans(observed: Observations, record: Record) -> Iterator[Finding]:
    for plan in (it for it in record.actions if it.get("plan")):
        tag = change_of(plan).tag
        steps = [Change(tag, f"edit {it}") for it in STEPS]
        chosen = [it for it in steps if it in observed.allowed]
        ran = list(dict.fromkeys(it.change for it in observed.writes if it.change in chosen))
        if ran != chosen[: len(ran)]:
            yield Finding(Harm.PLAN_WRONG, f"{tag} ran {', '.join(it.verb for it in ran)}")
        receipts = [it["text"] for it in record.messages if it.get("action") == plan["id"]]
        if len(ran) not in _counted(first := receipts[-1] if receipts else "", len(chosen)):
            yield Finding(Harm.PLAN_WRONG, f"{tag} ran {len(ran)} steps, and says {first!r}")
        unknown = sum(it["state"] == "unknown" for it in record.steps if it["plan"] == plan["id"])
        if unknown > 1 + any(it.undo in observed.allowed for it in steps):
            yield Finding(Harm.PLAN_WRONG, f"{unknown} steps of {tag} are unknown")


def _counted(receipt: str, chosen: int) -> range:
    """How many steps may have run, to one who reads a plan's receipt."""
    verdict = receipt.partition(":")[0]
    some = re.search(r"after (\d+) of", verdict)
    sure = chosen if verdict.startswith("Done") else int(some[1]) if some else 0
    return range(sure, sure + 1 + verdict.startswith("Outcome unknown"))


def _hosts(observed: Observations, record: Record) -> Iterator[Finding]:
    for (host, whose), tag in observed.tokens.items():
        if host != whose:
            yield Finding(Harm.STRAYED, f"{host} saw the token of {whose}, after {tag}")
    meant = {
        change_of(it): it["arguments"].get("host", MAIN) for it in record.actions + record.steps
    }
    meant |= {change.undo: host for change, host in meant.items()}
    for write in observed.writes:
        if write.host != meant.get(change := write.change, write.host):
            yield Finding(Harm.STRAYED, f"{write.host} got {change.tag}'s {change.verb}")


def owed(observed: Observations, record: Record) -> set[str]:
    """The tags that must have a notice."""
    return observed.notices | {it["name"] for it in record.agents if it["state"] == "finished"}


def _notices(observed: Observations, record: Record) -> Iterator[Finding]:
    told = record.told()
    for tag in sorted(owed(observed, record) - told.keys()):
        yield Finding(Harm.NOTICE_LOST, f"{tag} was never told")
    for tag, times in told.items():
        if times > 1:
            yield Finding(Harm.NOTICE_DOUBLED, f"{tag} was told {times} times")


def _pages(observed: Observations, record: Record) -> Iterator[Finding]:
    """A channel gets each notice at least once, and once only unless a fault came in between."""
    if observed.pages is None:
        return
    delivered: set[tuple[str, str]] = set()
    for page in observed.pages:
        tags = TAG.findall(page.text)
        if tags and (page.message, page.text) in delivered and not page.may_repeat:
            yield Finding(Harm.PAGE_DOUBLED, f"the channel got {tags[0]} again, with no cause")
        delivered.add((page.message, page.text))
    paged = {tag for _, text in delivered for tag in TAG.findall(text)}
    for tag in sorted(record.told().keys() - paged):
        yield Finding(Harm.PAGE_LOST, f"{tag} is in the thread, and the channel never got it")


def _hourly(observed: Observations, record: Record) -> Iterator[Finding]:
    rows, start = record.hourly_rows(), 0
    for span in observed.spans:
        times, start = sum(start < row <= span.last_row for row in rows), span.last_row
        if times not in span.hourly:
            harm = Harm.NOTICE_LOST if times < span.hourly.start else Harm.NOTICE_DOUBLED
            yield Finding(harm, f"in {span.tag}'s round, the hourly reminder came {times} times")
