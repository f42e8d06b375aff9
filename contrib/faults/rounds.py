"""Plays rounds: sets the work going, lets the faults fall, and waits for all to settle."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import httpx2
from attrs import frozen

from . import processes
from .audit import Finding, Harm, audit, owed
from .claude import open_claude
from .deployment import Deployment
from .host import open_host
from .hourly import HOUR, Hourly
from .injector import Injector, Moments
from .observations import Change, Observations
from .owner import GaveUp, Owner
from .plan import DEPOT, TILL, Fault, Job, Kind, Round, Work
from .record import Record, change_of


@frozen
class Result:
    played: int
    observed: Observations
    record: Record
    findings: list[Finding]
    struck: Counter[Kind]
    mid_work: Counter[Kind]


def run(rounds: Iterable[Round], folder: Path, claude: Path | None = None) -> Result:
    """Stop early if the service does not settle, start again or take a plain request."""
    processes.adopt_orphans()
    observed, moments, played = Observations(pages=[]), Moments(), 0
    findings: list[Finding] = []
    with contextlib.ExitStack() as stack:
        host = stack.enter_context(open_host(observed, moments.reach))
        outage = threading.Event()
        depot = stack.enter_context(open_host(observed, moments.reach, DEPOT, outage.is_set))
        till = stack.enter_context(open_host(observed, moments.reach, TILL))
        brain = stack.enter_context(open_claude(claude)) if claude else None
        deployment = Deployment(folder, host, brain, paged=True, others=(depot, till))
        stack.enter_context(deployment.service)
        deployment.prepare()
        deployment.watch_tickets()
        owner = Owner(deployment, observed, moments.reach)
        stack.enter_context(owner.http)
        injector = Injector(deployment, owner, moments, outage)
        stack.callback(injector.close)
        hourly = Hourly(deployment, owner, observed)
        last = "r0j0"
        for planned in rounds:
            played, last = played + 1, planned.jobs[0].tag
            try:
                findings += Play(
                    planned, deployment, owner, observed, moments, injector, hourly
                ).play()
            except (GaveUp, AssertionError, httpx2.HTTPStatusError) as error:
                findings.append(Finding(Harm.NOT_RECOVERED, f"{last}: {error}"))
                break
        else:
            owner.empty_outbox()
        injector.close()
        record = Record.read(deployment.database)
    findings += _left(processes.clear_away(None), f"at the end, after {last}")
    findings += audit(observed, record)
    return Result(played, observed, record, findings, injector.struck, injector.mid_work)


def _left(names: list[str], when: str) -> list[Finding]:
    return [Finding(Harm.PROCESS_LEFT, f"{name} {when}") for name in names]


@frozen
class Play:
    _round: Round
    _deployment: Deployment
    _owner: Owner
    _observed: Observations
    _moments: Moments
    _injector: Injector
    _hourly: Hourly

    def play(self) -> list[Finding]:
        """Give what can be seen only now. The rest is for the audit."""
        jobs = {job.tag: job for job in self._round.jobs}
        self._observed.may_repeat = any(it.may_repeat_a_page for it in self._round.faults)
        self._moments.arm(self._round.faults, self._inject)
        for job in jobs.values():
            self._owner.begin(job)
        for action in self._settle(jobs).actions:
            edit = jobs.get(change_of(action).tag)
            if edit and edit.work in (Work.EDIT, Work.PLAN) and not edit.wanted:
                self._owner.undo(edit, action)
        self._moments.arm((), self._inject)
        self._settle(jobs)
        self._injector.end_outage()
        if self._went_back:
            self._catch_up(jobs)
        self._await_notices(jobs)
        self._observed.spared += self._round.spared()

        check = Job(f"r{self._round.number}j{len(jobs)}", Work.CHAT, wanted=True, repeats=False)
        self._owner.begin(check)
        return list(self._after_effects(self._settle(jobs), check.tag))

    def _inject(self, fault: Fault) -> None:
        if fault.cuts_off_a_sale:
            self._observed.cut_off.add(Change(fault.moment.split()[0], "sell"))
        self._injector.inject(fault)

    def _settle(self, jobs: dict[str, Job]) -> Record:
        """Decide cards until the faults have passed and nothing is under way."""

        def missing(record: Record) -> list[str]:
            self._owner.decide(jobs, record)
            if unfinished := record.unfinished() or self._on_their_way(jobs, record):
                return unfinished
            return self._unready() if self._injector.is_idle() else ["a fault has not passed"]

        self._owner.wait(missing)
        return self._owner.wait(missing)  # the first record may be from before a fault had passed

    def _on_their_way(self, jobs: dict[str, Job], record: Record) -> list[str]:
        """The tickets and pages that a fault may still be waiting for."""
        untold = (jobs.keys() & self._observed.tickets) - record.told().keys()
        now = self._deployment.clock.now().timestamp()
        return [
            *(f"{tag} has no notice" for tag in untold),
            *("the channel is behind" for due in record.outbox if due <= now),
        ]

    def _unready(self) -> list[str]:
        health, thread = self._owner.get("/health"), self._owner.get("/thread?limit=1")
        if not (health and thread):
            return ["the service does not answer"]
        states = [*health["actors"].items(), ("thread", thread["state"])]
        return [f"the {name} is {it}" for name, it in states if it not in ("running", "idle")]

    def _await_notices(self, jobs: dict[str, Job]) -> None:
        def missing(record: Record) -> list[str]:
            untold = (owed(self._observed, record) & jobs.keys()) - record.told().keys()
            return [f"{tag} has no notice" for tag in untold]

        self._owner.wait(missing)

    def _catch_up(self, jobs: dict[str, Job]) -> None:
        """Move the clock on to the round's reminders, if a jump back has put them off."""
        clock = self._deployment.clock
        for text, due in self._deployment.latest().reminders.items():
            if text in jobs:
                clock.jump(max(0, (due - clock.now()).total_seconds()))
        self._owner.wake_watches()

    def _after_effects(self, record: Record, check: str) -> Iterator[Finding]:
        reply = next(it for it in record.messages if it["role"] == "assistant")
        if reply["outcome"] != "completed":
            detail = f"{check}, sent after the faults, ended so: {reply.get('reason')}"
            yield Finding(Harm.NOT_RECOVERED, detail)
        if (wait := self._hourly.close_span(check)) > 2 * HOUR:
            yield Finding(Harm.NOTICE_LOST, f"after {check}, the hourly reminder is due in {wait}")
        yield from _left(processes.clear_away(self._deployment.service.pid), f"after {check}")

    @property
    def _went_back(self) -> bool:
        return any(fault.kind is Kind.CLOCK_BACK for fault in self._round.faults)
