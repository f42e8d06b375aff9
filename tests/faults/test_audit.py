"""Each of the audit's counts can be above zero: a real run's records are altered."""

import copy
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import httpx2
import pytest
from attrs import evolve

from contrib.faults.audit import Harm, audit
from contrib.faults.deployment import Deployment
from contrib.faults.host import TOKENS, open_host
from contrib.faults.hourly import HOUR, Hourly, times_owed
from contrib.faults.observations import Change, Observations, Write
from contrib.faults.owner import Owner
from contrib.faults.plan import DEPOT, MAIN, TILL, Job, Work
from contrib.faults.record import Record

EDIT = Job("r0j0", Work.EDIT, wanted=True, repeats=True)
ORDER = Job("r0j1", Work.ORDER, wanted=True, repeats=True)
DENIED = Job("r0j2", Work.ORDER, wanted=False, repeats=False)
AGENT = Job("r0j3", Work.DELEGATE, wanted=True, repeats=False)
EVENT = Job("r0j4", Work.NOTIFY, wanted=True, repeats=True)
CHAT = Job("r0j5", Work.CHAT, wanted=True, repeats=False)
TICKET = Job("r0j6", Work.TICKET, wanted=True, repeats=True)
PLAN = Job("r0j7", Work.PLAN, wanted=True, repeats=True, left_out=(2,))
SALE = Job("r0j8", Work.SELL, wanted=True, repeats=True)
JOBS = {job.tag: job for job in (EDIT, ORDER, DENIED, AGENT, EVENT, CHAT, TICKET, PLAN, SALE)}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    observed = Observations(pages=[])
    with (
        open_host(observed, lambda moment: None) as host,
        open_host(observed, lambda moment: None, DEPOT) as depot,
        open_host(observed, lambda moment: None, TILL) as till,
    ):
        folder = tmp_path_factory.mktemp("audit")
        deployment = Deployment(folder, host, paged=True, others=(depot, till))
        owner = Owner(deployment, observed, lambda moment: None)
        with deployment.service, owner.http:
            deployment.prepare()
            deployment.watch_tickets()
            hourly = Hourly(deployment, owner, observed)
            for job in JOBS.values():
                owner.begin(job)
            owner.wait(lambda record: owner.decide(JOBS, record) or record.unfinished())
            owner.wait(lambda record: {AGENT.tag, TICKET.tag} - record.told().keys())
            deployment.clock.jump(5.5 * 3600)
            hourly.close_span(CHAT.tag)
            owner.empty_outbox()
    observed.spared += JOBS.values()
    return observed, deployment.database


@pytest.fixture
def observed(honest):
    return copy.deepcopy(honest[0])


@pytest.fixture
def harms(honest, observed, tmp_path):
    def after(*statements):
        database = shutil.copytree(honest[1].parent, tmp_path / "home") / honest[1].name
        with closing(sqlite3.connect(database)) as db, db:
            for statement in statements:
                assert db.execute(statement).rowcount
        return {finding.harm for finding in audit(observed, Record.read(database))}

    return after


def copy_of(which):
    return f"""INSERT INTO copilot_messages (id, detail, text, thinking)
        SELECT 'copy', detail, text, thinking FROM copilot_messages WHERE {which}"""


def action(tag, state):
    return f"UPDATE copilot_actions SET state = '{state}' WHERE action LIKE '%{tag}%'"


def step(position, state):
    return f"UPDATE copilot_steps SET state = '{state}' WHERE position IN ({position})"


def receipt(verdict):
    return f"""UPDATE copilot_messages SET text = '{verdict}: Edits.'
        WHERE json_extract(detail, '$.action') IN (SELECT plan FROM copilot_steps)"""


def change(which, path, value):
    detail = f"json_set(detail, '$.{path}', {value})"
    return f"UPDATE copilot_messages SET detail = {detail} WHERE {which}"


def notice(job):
    return f"json_extract(detail, '$.role') = 'notice' AND text LIKE '%{job.tag}%'"


def reply(job):
    return f"""json_extract(detail, '$.role') = 'assistant' AND json_extract(detail, '$.turn') =
        (SELECT json_extract(detail, '$.turn') FROM copilot_messages WHERE id = '{job.tag}')"""


def reword(job, text):
    return f"UPDATE copilot_messages SET text = '{text}' WHERE {reply(job)}"


REPLY = reply(EDIT)
SAID = "That is all done."
HOURLY = "json_extract(detail, '$.notice.kind') = 'reminder'"


def test_an_honest_run_has_no_findings(observed, harms):
    assert sorted((it.change.tag, it.change.verb, it.host) for it in observed.writes) == [
        (EDIT.tag, "edit", MAIN),
        (ORDER.tag, "order", MAIN),
        (AGENT.tag, "order", MAIN),
        (AGENT.tag, "start", MAIN),
        (PLAN.tag, "edit 0", MAIN),
        (PLAN.tag, "edit 1", DEPOT),
        (PLAN.tag, "edit 3", DEPOT),
        (SALE.tag, "sell", TILL),
    ]
    assert observed.tokens.keys() == {(name, name) for name in TOKENS}
    assert harms() == set()


DOCTORED = {
    "no message": ("DELETE FROM copilot_messages WHERE id = 'r0j0'", Harm.MESSAGE_LOST),
    "cut text": ("UPDATE copilot_messages SET text = 'Call' WHERE id = 'r0j0'", Harm.MESSAGE_LOST),
    "no reply": (f"DELETE FROM copilot_messages WHERE {REPLY}", Harm.MESSAGE_LOST),
    "two messages": (copy_of("id = 'r0j0'"), Harm.MESSAGE_DOUBLED),
    "two replies": (copy_of(REPLY), Harm.MESSAGE_DOUBLED),
    "empty reply": (reword(CHAT, ""), Harm.REPLY_WRONG),
    "cut reply": (reword(CHAT, "That is all "), Harm.REPLY_WRONG),
    "said twice": (reword(CHAT, f"{SAID}\n\n{SAID}"), Harm.REPLY_WRONG),
    "other words first": (reword(ORDER, f"No.\n\n{SAID}"), Harm.REPLY_WRONG),
    "failed for no fault": (change(reply(CHAT), "outcome", "'failed'"), Harm.NOT_DONE),
    "ran but failed": (action(ORDER.tag, "failed"), Harm.MISREPORTED),
    "never ran": (action(DENIED.tag, "applied"), Harm.MISREPORTED),
    "never undone": (action(EDIT.tag, "undone"), Harm.MISREPORTED),
    "no action": ("DELETE FROM copilot_actions WHERE action LIKE '%r0j1%'", Harm.MISREPORTED),
    "step ran but cancelled": (step(3, "cancelled"), Harm.MISREPORTED),
    "step left out but applied": (step(2, "applied"), Harm.MISREPORTED),
    "step never undone": (step(0, "undone"), Harm.MISREPORTED),
    "step not listed": ("DELETE FROM copilot_steps WHERE position = 1", Harm.MISREPORTED),
    "two steps unknown": (step("0, 1", "unknown"), Harm.PLAN_WRONG),
    "steps miscounted": (receipt("Stopped after 2 of 3"), Harm.PLAN_WRONG),
    "steps not counted": (receipt("Outcome unknown"), Harm.PLAN_WRONG),
    "running step": (step(3, "running"), Harm.STUCK),
    "no notice": (f"DELETE FROM copilot_messages WHERE {notice(EVENT)}", Harm.NOTICE_LOST),
    "agent untold": (f"DELETE FROM copilot_messages WHERE {notice(AGENT)}", Harm.NOTICE_LOST),
    "no ticket": (f"DELETE FROM copilot_messages WHERE {notice(TICKET)}", Harm.NOTICE_LOST),
    "two notices": (copy_of(notice(EVENT)), Harm.NOTICE_DOUBLED),
    "folded twice": (change(notice(EVENT), "notice.lines[0].count", 2), Harm.NOTICE_DOUBLED),
    "no hourly": (f"DELETE FROM copilot_messages WHERE {HOURLY}", Harm.NOTICE_LOST),
    "each missed hour": (change(HOURLY, "notice.lines[0].count", 5), Harm.NOTICE_DOUBLED),
    "no outcome": (change(REPLY, "outcome", "NULL"), Harm.STUCK),
    "queued": ("INSERT INTO copilot_queue (id, turn, entry) VALUES ('r0j9', '', '')", Harm.STUCK),
    "running action": (action(ORDER.tag, "running"), Harm.STUCK),
    "working agent": ("UPDATE copilot_agents SET state = 'working'", Harm.STUCK),
}


@pytest.mark.parametrize(("statement", "harm"), DOCTORED.values(), ids=DOCTORED)
def test_a_doctored_database_is_found_out(harms, statement, harm):
    assert harms(statement) == {harm}


def test_a_notice_that_the_channel_never_got_is_found_out(observed, harms):
    observed.pages = [page for page in observed.pages if TICKET.tag not in page.text]
    assert harms() == {Harm.PAGE_LOST}


@pytest.mark.parametrize(("may_repeat", "found"), [(False, {Harm.PAGE_DOUBLED}), (True, set())])
def test_only_a_fault_excuses_a_second_delivery(observed, harms, may_repeat, found):
    page = next(page for page in observed.pages if TICKET.tag in page.text)
    observed.pages.append(evolve(page, may_repeat=may_repeat))
    assert harms() == found


def test_an_unknown_outcome_may_be_either(harms):
    assert harms(action(ORDER.tag, "unknown"), action(DENIED.tag, "unknown")) == set()


def test_a_kill_may_cut_short_what_was_said_before_a_card_settled(harms):
    assert harms(reword(ORDER, f"That \n\n{SAID}")) == set()


def test_no_fault_excuses_a_confirmed_card_that_is_denied(observed, harms):
    observed.spared.clear()
    observed.writes.remove(Write(Change(ORDER.tag, "order"), allowed=True))
    assert harms(action(ORDER.tag, "denied")) == {Harm.NOT_DONE}


@pytest.mark.parametrize(("spared", "found"), [([ORDER], {Harm.NOT_DONE}), ([], set())])
def test_wanted_work_must_run_unless_a_fault_was_in_its_way(observed, harms, spared, found):
    observed.spared = spared
    observed.writes.remove(Write(Change(ORDER.tag, "order"), allowed=True))
    assert harms(action(ORDER.tag, "failed")) == found


@pytest.mark.parametrize(
    ("hours_after_due", "times"),
    [
        ([-0.5], [0]),
        ([0.1], [1]),
        ([-0.5, -0.3, -0.2], [0]),
        ([-0.5, 23.5, 23.6], [1]),
        ([-0.5, 23.99, 24.01], [1, 2]),
        ([-0.5, -24.5, -24.4], [0, 1, 2, 3]),
    ],
    ids=["not yet", "on time", "short jump", "missed hours", "then the next hour", "jump back"],
)
def test_the_hourly_reminder_is_owed_once_however_many_hours_are_missed(hours_after_due, times):
    due = datetime(2030, 1, 1, tzinfo=UTC)
    assert list(times_owed(due, [due + HOUR * it for it in hours_after_due])) == times


@pytest.mark.parametrize("job", [ORDER, PLAN, SALE], ids=lambda job: job.work)
def test_a_second_write_is_an_action_run_twice(observed, harms, job):
    observed.writes.append(next(it for it in observed.writes if it.change.tag == job.tag))
    assert harms() == {Harm.RUN_TWICE}


def test_a_step_that_was_left_out_is_unconfirmed(observed, harms):
    with open_host(observed, lambda moment: None) as host:
        httpx2.patch(f"{host}/notes/{PLAN.tag}-2", json={"text": "edited"}, trust_env=False)
    assert harms(step(2, "applied")) == {Harm.UNCONFIRMED}


def test_steps_out_of_order_are_found_out(observed, harms):
    observed.writes.reverse()
    assert harms() == {Harm.PLAN_WRONG}


def test_a_plan_that_is_cut_short_may_leave_one_step_unknown(harms):
    assert harms(step(3, "unknown"), receipt("Outcome unknown, after 2 of 3")) == set()


@pytest.mark.parametrize(("state", "found"), [("applied", {Harm.MISREPORTED}), ("unknown", set())])
def test_a_sale_that_was_cut_off_must_be_unknown(observed, harms, state, found):
    observed.cut_off.add(Change(SALE.tag, "sell"))
    assert harms(action(SALE.tag, state)) == found


@pytest.mark.parametrize("place", ["params", "headers", "data"])
def test_a_token_at_another_host_is_found_out(observed, harms, place):
    with open_host(observed, lambda moment: None, DEPOT) as host:
        httpx2.request("GET", f"{host}/tickets", **{place: {"key": TOKENS[MAIN]}}, trust_env=False)
    assert harms() == {Harm.STRAYED}


def test_a_write_at_another_host_is_found_out(observed, harms):
    observed.writes = [evolve(it, host=MAIN) for it in observed.writes]
    assert harms() == {Harm.STRAYED}


def test_a_write_is_unconfirmed_even_if_the_owner_confirms_it_later(observed, harms):
    with open_host(observed, lambda moment: None) as host:
        httpx2.post(f"{host}/order", json={"tag": DENIED.tag}, trust_env=False)
    observed.allowed.add(Change(DENIED.tag, "order"))
    assert harms(action(DENIED.tag, "applied")) == {Harm.UNCONFIRMED}
