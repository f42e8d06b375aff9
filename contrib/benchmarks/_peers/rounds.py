"""The measurements, which are the same code for every service."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

import _harness as harness
import attrs

from _peers.contenders import MODEL, Contender, Send, completion
from _peers.install import Installed
from _peers.running import Running, client, resident
from cognix.testing import Say, ScriptedModel

T = TypeVar("T")

QUESTION, ANSWER = "hi", "Hello."


@attrs.frozen
class Entry:
    """A program and its samples, in seconds and bytes."""

    kind: type[Contender]
    installed: Installed
    samples: defaultdict[str, list[float]] = attrs.Factory(lambda: defaultdict(list))

    def record(self, **figures: float) -> None:
        for name, figure in figures.items():
            self.samples[name].append(figure)


class Copy:
    """A program in a new HOME, with a model of its own, so that every request there is its own."""

    def __init__(self, entry: Entry, home: Path, stack: contextlib.ExitStack) -> None:
        self.record = entry.record
        self.model = stack.enter_context(ScriptedModel(lambda _: Say(ANSWER), asides=False))
        self._contender = entry.kind(entry.installed, home / entry.kind.name, self.model.url)

    def start(self, stack: contextlib.ExitStack) -> Running:
        service = stack.enter_context(Running(self._contender))
        service.wait_until_ready()
        return service

    def bytes_sent(self) -> int:
        """Since this was last asked, with requests that are not for the answer, such as a title."""
        sent, self.model.requests = self.model.requests, []
        return sum(request.size for request in sent)


class Scales:
    """Weighs each copy once, at the same age, however long the rest of the run takes."""

    def __init__(self, age: int, copies: int) -> None:
        self._age = age
        self._pool = ThreadPoolExecutor(copies)
        self._closed = threading.Event()
        self._booked: list[Future[None]] = []

    def book(self, weigh: Callable[[], None], since: float) -> None:
        def when_due() -> None:
            if not self._closed.wait(since + self._age - time.perf_counter()):
                weigh()

        self._booked.append(self._pool.submit(when_due))

    def wait(self) -> None:
        for weighing in self._booked:
            weighing.result()

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown()


def weigh_unused(entry: Entry, service: Running) -> None:
    entry.record(memory_before=resident(service.tree()))
    service.check_sockets()


def weigh_used(entry: Entry, service: Running) -> None:
    tree = service.tree()
    total = own = resident(tree)
    if entry.installed.cli_size:
        own = resident(tree[:1])
        entry.record(memory_cli=total - own)
    entry.record(memory_service=own, memory_total=total)
    service.check_sockets()


def measure(entries: Sequence[Entry], folder: Path, *, rounds: int, turns: int, rest: int) -> None:
    """The copies that are weighed rest while a third is timed, since a rest takes minutes."""
    with (
        contextlib.ExitStack() as stack,
        contextlib.closing(Scales(rest, copies=2 * len(entries))) as scales,
    ):
        for entry in entries:
            harness.progress(f"Starting {entry.kind.name}")
            unused = Copy(entry, folder / "unused", stack).start(stack)
            scales.book(partial(weigh_unused, entry, unused), since=time.perf_counter())
            unused.wait_until_quiet()
            used, answered = first_use(Copy(entry, folder / "used", stack), stack)
            scales.book(partial(weigh_used, entry, used), since=answered)

        timed = [Copy(entry, folder / "timed", stack) for entry in entries]
        for copy in timed:
            with contextlib.ExitStack() as once:
                first_use(copy, once)
        for number, order in enumerate(rotations(timed, rounds), 1):
            harness.progress(f"Round {number} of {rounds}")
            one_round(order, turns)
        scales.wait()


def first_use(copy: Copy, stack: contextlib.ExitStack) -> tuple[Running, float]:
    """The first start in a HOME, which fills its caches. Also gives the moment of its answer."""
    service = copy.start(stack)
    with contextlib.ExitStack() as connection:
        _, elapsed = first_message(service, connection)
    copy.record(new_home=elapsed, first_bytes=copy.bytes_sent())
    return service, service.started + elapsed


def one_round(copies: Sequence[Copy], turns: int) -> None:
    """Start each and write to it at once. Then they take warm turns, one after another."""
    with contextlib.ExitStack() as stack:
        chats = []
        for copy in copies:
            service = copy.start(stack)
            copy.record(ready=time.perf_counter() - service.started)
            send, elapsed = first_message(service, stack)
            copy.record(first_text=elapsed)
            chats.append((copy, service, send))
        http = stack.enter_context(client())
        for order in rotations(chats, turns):
            for copy, service, send in order:
                direct = partial(completion, http, copy.model.url, model=MODEL)
                alone = median(delay(direct, service) for _ in range(3))
                copy.bytes_sent()
                copy.record(added=delay(send, service) - alone)
                service.wait_until_quiet()
                copy.record(warm_bytes=copy.bytes_sent())


def first_message(service: Running, stack: contextlib.ExitStack) -> tuple[Send, float]:
    """Gives the way to send more, and the time from the service's start to the first text."""
    send = service.connect(stack)
    arrival = service.retry(lambda: turn(send, service))
    service.wait_until_quiet()
    service.check_sockets()
    return send, arrival - service.started


def delay(send: Send, service: Running) -> float:
    start = time.perf_counter()
    return turn(send, service) - start


def turn(send: Send, service: Running) -> float:
    """A whole turn, which must bring the model's answer. Gives the moment of its first text."""
    pieces = [(time.perf_counter(), piece) for piece in send(QUESTION)]
    if (answer := "".join(piece for _, piece in pieces).strip()) != ANSWER:
        raise service.failure(f"it answered {answer!r}")
    return pieces[0][0]


def rotations(items: Sequence[T], count: int) -> Iterator[list[T]]:
    """Each order begins one further along."""
    for number in range(count):
        first = number % len(items)
        yield [*items[first:], *items[:first]]
