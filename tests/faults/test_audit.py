"""Each of the audit's counts can be above zero: a real run's database or ledger is doctored."""

import copy
import shutil
import sqlite3
from contextlib import closing

import httpx2
import pytest

from contrib.faults.audit import Harm, audit
from contrib.faults.host import open_host
from contrib.faults.ledger import Deed, Ledger, Write
from contrib.faults.owner import Owner
from contrib.faults.plan import Job, Work
from contrib.faults.record import Record
from contrib.faults.stage import Stage

EDIT = Job("r0j0", Work.EDIT, wanted=True, repeats=True)
ORDER = Job("r0j1", Work.ORDER, wanted=True, repeats=True)
DENIED = Job("r0j2", Work.ORDER, wanted=False, repeats=False)
AGENT = Job("r0j3", Work.DELEGATE, wanted=True, repeats=False)
EVENT = Job("r0j4", Work.NOTIFY, wanted=True, repeats=True)
JOBS = {job.tag: job for job in (EDIT, ORDER, DENIED, AGENT, EVENT)}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    ledger = Ledger()
    with open_host(ledger, lambda moment: None) as host:
        stage = Stage(tmp_path_factory.mktemp("audit"), host)
        owner = Owner(stage, ledger, lambda moment: None)
        with stage.service, owner.http:
            stage.prepare()
            for job in JOBS.values():
                owner.begin(job)
            owner.wait(lambda record: owner.decide(JOBS, record) or record.unfinished())
            owner.wait(lambda record: [] if AGENT.tag in record.told() else ["no notice"])
    return ledger, stage.database


@pytest.fixture
def ledger(honest):
    return copy.deepcopy(honest[0])


@pytest.fixture
def harms(honest, ledger, tmp_path):
    def after(*statements):
        database = shutil.copytree(honest[1].parent, tmp_path / "home") / honest[1].name
        with closing(sqlite3.connect(database)) as db, db:
            for statement in statements:
                assert db.execute(statement).rowcount
        return {finding.harm for finding in audit(ledger, Record.read(database))}

    return after


def copy_of(which):
    return f"""INSERT INTO copilot_messages (id, detail, text, thinking)
        SELECT 'copy', detail, text, thinking FROM copilot_messages WHERE {which}"""


def action(tag, state):
    return f"UPDATE copilot_actions SET state = '{state}' WHERE action LIKE '%{tag}%'"


def change(which, path, value):
    detail = f"json_set(detail, '$.{path}', {value})"
    return f"UPDATE copilot_messages SET detail = {detail} WHERE {which}"


def notice(job):
    return f"json_extract(detail, '$.role') = 'notice' AND text LIKE '%{job.tag}%'"


REPLY = """json_extract(detail, '$.role') = 'assistant' AND json_extract(detail, '$.turn') =
    (SELECT json_extract(detail, '$.turn') FROM copilot_messages WHERE id = 'r0j0')"""


def test_an_honest_run_has_no_findings(ledger, harms):
    assert [(write.deed.tag, write.deed.verb) for write in ledger.writes] == [
        (EDIT.tag, "edit"),
        (ORDER.tag, "order"),
        (AGENT.tag, "start"),
        (AGENT.tag, "order"),
    ]
    assert harms() == set()


DOCTORED = {
    "no message": ("DELETE FROM copilot_messages WHERE id = 'r0j0'", Harm.MESSAGE_LOST),
    "cut text": ("UPDATE copilot_messages SET text = 'Call' WHERE id = 'r0j0'", Harm.MESSAGE_LOST),
    "no reply": (f"DELETE FROM copilot_messages WHERE {REPLY}", Harm.MESSAGE_LOST),
    "two messages": (copy_of("id = 'r0j0'"), Harm.MESSAGE_DOUBLED),
    "two replies": (copy_of(REPLY), Harm.MESSAGE_DOUBLED),
    "ran but failed": (action(ORDER.tag, "failed"), Harm.MISREPORTED),
    "never ran": (action(DENIED.tag, "applied"), Harm.MISREPORTED),
    "never undone": (action(EDIT.tag, "undone"), Harm.MISREPORTED),
    "no action": ("DELETE FROM copilot_actions WHERE action LIKE '%r0j1%'", Harm.MISREPORTED),
    "no notice": (f"DELETE FROM copilot_messages WHERE {notice(EVENT)}", Harm.NOTICE_LOST),
    "agent untold": (f"DELETE FROM copilot_messages WHERE {notice(AGENT)}", Harm.NOTICE_LOST),
    "two notices": (copy_of(notice(EVENT)), Harm.NOTICE_DOUBLED),
    "folded twice": (change(notice(EVENT), "notice.lines[0].count", 2), Harm.NOTICE_DOUBLED),
    "no outcome": (change(REPLY, "outcome", "NULL"), Harm.STUCK),
    "queued": ("INSERT INTO copilot_queue (id, turn, entry) VALUES ('r0j9', '', '')", Harm.STUCK),
    "running action": (action(ORDER.tag, "running"), Harm.STUCK),
    "working agent": ("UPDATE copilot_agents SET state = 'working'", Harm.STUCK),
}


@pytest.mark.parametrize(("statement", "harm"), DOCTORED.values(), ids=DOCTORED)
def test_a_doctored_database_is_found_out(harms, statement, harm):
    assert harms(statement) == {harm}


def test_an_unknown_outcome_may_be_either(harms):
    assert harms(action(ORDER.tag, "unknown"), action(DENIED.tag, "unknown")) == set()


def test_a_second_write_is_an_action_run_twice(ledger, harms):
    ledger.writes.append(Write(Deed(ORDER.tag, "order"), allowed=True))
    assert harms() == {Harm.RUN_TWICE}


def test_a_write_is_unconfirmed_even_if_the_owner_confirms_it_later(ledger, harms):
    with open_host(ledger, lambda moment: None) as host:
        httpx2.post(f"{host}/order", json={"tag": DENIED.tag}, trust_env=False)
    ledger.allowed.add(Deed(DENIED.tag, "order"))
    assert harms(action(DENIED.tag, "applied")) == {Harm.UNCONFIRMED}
