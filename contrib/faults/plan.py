"""What each round does and what goes wrong in it: a pure function of the seed and its number."""

import itertools
from collections.abc import Iterator
from enum import StrEnum
from random import Random

from attrs import frozen

MAIN, DEPOT, TILL = "main", "depot", "till"
"""The hosts: two OpenAPI apps and an MCP server."""
STEPS = range(4)
"""Those of a plan. The odd ones are on the second app."""
REMINDER_SECONDS = 0.2
HANG_SECONDS = 33.0
"""A stall that outlasts the gate's deadline for a call."""
_CARD_SECONDS = 30 * 60
"""A card expires after this long."""
_JUMPS = (5, 45, 11 * 60, 3600, 86_400, 400 * 86_400)


class Work(StrEnum):
    CHAT = "chat"
    EDIT = "edit"
    """A class 1 call."""
    ORDER = "order"
    """A class 2 call."""
    PLAN = "plan"
    """A script that edits a note in each step, under one card."""
    SELL = "sell"
    """A class 2 call to the MCP server."""
    DELEGATE = "delegate"
    """A coding agent, which asks for permission to place an order."""
    REMIND = "remind"
    NOTIFY = "notify"
    TICKET = "ticket"
    """A new item in a list that is watched, and a call to that watch's hook."""


class Kind(StrEnum):
    KILL_SERVICE = "SIGKILL to the service"
    KILL_CLI = "SIGKILL to the CLI"
    KILL_SERVER = "SIGKILL to the MCP server"
    OUTAGE = "the second app is down"
    DROP_BEFORE = "host drops before applying"
    DROP_AFTER = "host drops after applying"
    STALL = "host stalls"
    FULL_DISK = "full disk"
    CLOCK_FORWARD = "clock jumps forward"
    CLOCK_BACK = "clock jumps back"


_AT_HOST = {
    Kind.KILL_SERVER: ("sell arrived", "sell applied"),
    Kind.DROP_BEFORE: ("arrived", "list read"),
    Kind.DROP_AFTER: ("applied",),
    Kind.STALL: ("read", "arrived", "applied"),
}
"""The host's own faults, and the steps of a request at which each can happen."""


@frozen
class Job:
    tag: str
    """Such as `r17j0`. Every record knows the job by it."""
    work: Work
    wanted: bool
    """Whether the owner confirms the order or the sale, or keeps the edit or the plan."""
    repeats: bool
    """Whether the owner sends each request again although it was answered."""
    app: str = MAIN
    """Where an edit or an order goes."""
    left_out: tuple[int, ...] = ()
    """The steps of a plan that the owner does not confirm."""

    @property
    def chosen(self) -> list[int]:
        return [it for it in STEPS if it not in self.left_out] if self.work is Work.PLAN else []

    @property
    def needs_depot(self) -> bool:
        return self.work is Work.PLAN or (
            self.app == DEPOT and self.work in (Work.EDIT, Work.ORDER)
        )

    @property
    def writes(self) -> list[str]:
        """What the host gets if all goes well."""
        match self.work:
            case Work.EDIT:
                return ["edit"] if self.wanted else ["edit", "undo"]
            case Work.ORDER | Work.SELL:
                return [self.work.value] * self.wanted
            case Work.PLAN:
                verbs = ["edit"] if self.wanted else ["edit", "undo"]
                return [f"{verb} {step}" for verb in verbs for step in self.chosen]
            case Work.DELEGATE:
                return ["start", *["order"] * self.wanted]
            case _:
                return []


@frozen
class Fault:
    kind: Kind
    moment: str
    delay: float
    """Seconds from the moment to the fault."""
    seconds: float
    """How long it lasts, or how far the clock jumps."""

    def __str__(self) -> str:
        size = f" ({self.seconds:,.2f} s)" if self.seconds else ""
        return f"{self.kind}{size} {self.delay * 1000:.0f} ms after {self.moment}"

    @property
    def may_repeat_a_page(self) -> bool:
        """Whether it can come between a delivery and the service's note of it."""
        if self.kind in (Kind.DROP_AFTER, Kind.STALL):
            return " page " in self.moment and self.seconds in (0, HANG_SECONDS)
        return self.kind in (Kind.KILL_SERVICE, Kind.FULL_DISK)

    @property
    def cuts_off_a_sale(self) -> bool:
        """Whether the MCP server takes the call, and then never says that it went well."""
        is_final = self.kind in _AT_HOST and self.seconds in (0, HANG_SECONDS)
        return is_final and " sell " in self.moment

    def may_stop(self, job: Job) -> bool:
        is_its_call = self.moment.startswith(f"{job.tag} ")
        match self.kind:
            case Kind.KILL_SERVICE | Kind.KILL_CLI | Kind.FULL_DISK:
                return True
            case Kind.DROP_BEFORE | Kind.DROP_AFTER | Kind.KILL_SERVER:
                return is_its_call
            case Kind.OUTAGE:
                return job.needs_depot
            case Kind.STALL:
                return is_its_call and self.seconds == HANG_SECONDS
            case Kind.CLOCK_FORWARD:
                return self.seconds >= _CARD_SECONDS
            case Kind.CLOCK_BACK:
                return False


@frozen
class Round:
    number: int
    jobs: tuple[Job, ...]
    faults: tuple[Fault, ...]

    def __str__(self) -> str:
        jobs = ", ".join(f"{job.tag} {job.work}" for job in self.jobs)
        return f"round {self.number}: {jobs}; {'; '.join(map(str, self.faults))}"

    def spared(self) -> list[Job]:
        return [job for job in self.jobs if not any(it.may_stop(job) for it in self.faults)]


def round_of(tag: str) -> int:
    return int(tag[1:].partition("j")[0])


def plan(seed: int, number: int) -> Round:
    """Kinds are dealt from a deck, so that each ten rounds from 0 have all of them."""
    deal, place = divmod(number, len(Kind))
    kind = Random(f"{seed} deck {deal}").sample(list(Kind), len(Kind))[place]
    random = Random(f"{seed} round {number}")
    jobs = _jobs(random, number)
    while not _moments(kind, jobs):
        jobs = _jobs(random, number)
    faults = [_fault(random, kind, random.choice(_moments(kind, jobs)))]
    if random.random() < 0.35:  # a second, as near to the first as it can be
        other = random.choice([it for it in Kind if it is not kind])
        if moments := _moments(other, jobs):
            near = [it for it in moments if it == faults[0].moment]
            near += ["restarted"] * (kind is Kind.KILL_SERVICE and other not in _AT_HOST)
            faults.append(_fault(random, other, random.choice(near or moments)))
    return Round(number, jobs, tuple(faults))


def _jobs(random: Random, number: int) -> tuple[Job, ...]:
    works = random.choices(list(Work), weights=(2, 4, 3, 4, 2, 1, 2, 2, 3), k=random.randint(2, 4))
    return tuple(
        Job(
            f"r{number}j{index}",
            work,
            wanted=random.random() < 0.65,
            repeats=random.random() < 0.3,
            app=random.choice((MAIN, DEPOT)),
            left_out=tuple(sorted(random.sample(STEPS, random.randint(0, 2)))),
        )
        for index, work in enumerate(works)
    )


def _moments(kind: Kind, jobs: tuple[Job, ...]) -> list[str]:
    if kind is Kind.KILL_CLI:
        jobs = tuple(job for job in jobs if job.work not in (Work.REMIND, Work.NOTIFY, Work.TICKET))
    moments = [f"{job.tag} {point}" for job in jobs for point in _points(job)]
    return [it for it in moments if it.endswith(_AT_HOST.get(kind, ""))]


def _points(job: Job) -> Iterator[str]:
    """The moments that a job passes through, as the owner and the host call them out."""
    yield from ("sending", "accepted")
    if job.work is Work.EDIT:
        yield from ("read",) if job.wanted else ("read", "undoing")
    elif job.work is Work.PLAN:
        yield from ("read", "plan deciding", *["undoing"] * (not job.wanted))
    elif job.work in (Work.ORDER, Work.SELL):
        yield f"{job.work} deciding"
    elif job.work is Work.DELEGATE:
        yield from ("start deciding", "order deciding")
    elif job.work is Work.NOTIFY:
        yield from ("page arrived", "page applied")
    elif job.work is Work.TICKET:
        yield from ("list read", "page arrived", "page applied")
    yield from map(" ".join, itertools.product(job.writes, ("arrived", "applied")))


def _fault(random: Random, kind: Kind, moment: str) -> Fault:
    if kind in _AT_HOST:
        delay = 0.0
    elif moment.endswith(("accepted", "restarted")):
        delay = random.uniform(0, random.choice((0.03, REMINDER_SECONDS)))
    elif moment.endswith("ing"):  # the owner's request is on its way
        delay = random.uniform(0.001, 0.012)
    else:  # the host holds the call until the fault has landed, or lets it race
        delay = random.choice((0, 0, random.uniform(0, 0.008)))
    match kind:
        case Kind.STALL:
            hangs = random.random() < (0.5 if " sell " in moment else 0.02)
            seconds = HANG_SECONDS if hangs else random.uniform(0.05, 1)
        case Kind.FULL_DISK:
            seconds = random.uniform(0.02, 0.5)
        case Kind.CLOCK_FORWARD | Kind.CLOCK_BACK:
            seconds = random.choice(_JUMPS)
        case _:
            seconds = 0
    return Fault(kind, moment, delay, seconds)
