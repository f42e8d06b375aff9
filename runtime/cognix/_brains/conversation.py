"""Joins a wire to its process: frames go through the wire, signals come out."""

import contextlib
import json
import logging
import math
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from pathlib import Path

import trio
from attrs import frozen

from cognix._model.errors import LIMIT_REACHED
from cognix._process import Lines, excerpt, is_routine, open_process
from cognix.plugin import (
    BrainError,
    Ended,
    FileData,
    Handshake,
    Launch,
    Permission,
    Ready,
    Send,
    Signal,
    Wire,
)
from cognix.plugin._wire import News

log = logging.getLogger(__name__)

HANDSHAKE_SECONDS = 60.0
_CAUSES = {
    "limit": LIMIT_REACHED,
    "logged_out": "Its CLI is not signed in.",
    "interrupted": "It stopped, although nobody asked it to.",
}
SILENCE_SECONDS = 180.0
STOP_GRACE = 2.0
LOGIN_GRACE = 17
"""Seconds for a CLI to finish renewing a login. Pi's own limit for that is 15."""
_LAST_WORDS_SECONDS = 0.3
_STRAYS_LOGGED = 100


@frozen
class _Deadline:
    at: float = math.inf
    complaint: str = ""


class Conversation:
    """A running CLI. `receive` raises `BrainError` once it has died, hung or broken its wire."""

    def __init__(self, wire: Wire, process: trio.Process, silence: float) -> None:
        self._wire = wire
        self._process = process
        self._silence = silence
        self._outbox, self._to_write = trio.open_memory_channel[bytes](64)
        self._news: deque[News] = deque()
        self._changed = trio.Event()
        self._drained = trio.Event()
        self._failure: BrainError | None = None
        self._deadline = _Deadline()
        self._opening = True
        self._running = self._stopping = self._slow_to_stop = False
        self._asking: set[str] = set()
        self._strays = 0
        self._last_words: deque[str] = deque(maxlen=5)

    @property
    def is_alive(self) -> bool:
        return not self._failure and self._process.poll() is None

    @property
    def sees_images(self) -> bool:
        return self._wire.sees_images

    @property
    def steers(self) -> bool:
        return self._wire.steers

    @property
    def tells_reasons(self) -> bool:
        return self._wire.tells_reasons

    def prompt(self, text: str, images: Sequence[FileData] = ()) -> None:
        def run() -> Iterable[Signal]:
            if images:
                self._wire.attach(images)
            return self._wire.prompt(text)

        self._begin(run)

    def compact(self) -> None:
        self._begin(self._wire.compact)

    def steer(self, text: str) -> None:
        """If the run cannot take it, nothing is sent, and no `Steered` comes before `Ended`."""
        if self.steers and self._running and not self._stopping:
            self._translate(lambda: self._wire.steer(text))

    def permit(self, request: str, *, allowed: bool) -> None:
        self._answer(request, lambda: self._wire.permit(request, allowed))

    def refuse(self, request: str, reason: str) -> None:
        self._answer(request, lambda: self._wire.refuse(request, reason))

    def permit_search(self, request: str, skipped: Sequence[str]) -> None:
        self._answer(request, lambda: self._wire.permit_search(request, skipped))

    def interrupt(self) -> None:
        if self._running and not self._stopping:
            self._stopping = True
            self._expect(STOP_GRACE, "It did not answer the request to stop.")
            self._translate(self._wire.interrupt)

    async def hang_up(self) -> None:
        """Close its input, and give it a moment to save its conversation and leave."""
        self._outbox.close()
        with trio.move_on_after(STOP_GRACE):
            await self._process.wait()

    async def receive(self) -> News:
        """The next thing that the CLI has to say."""
        await trio.lowlevel.checkpoint()
        while not self._news:
            self._drained.set()
            if self._failure:
                raise self._failure
            self._changed = trio.Event()
            with trio.move_on_at(self._deadline.at):
                await self._changed.wait()
            if not self._news and trio.current_time() >= self._deadline.at:
                self._slow_to_stop = self._stopping and not self._failure
                self._fail(self._deadline.complaint)
        return self._news.popleft()

    async def _let_finish(self) -> None:
        """Stop its run, wait until it is at rest, ask it to leave, and wait until it has.

        A refresh token works once, so a CLI that dies before it has saved the new one signs its
        owner out. Most renew a login as they open or during a run, and drop it at a signal or at
        the end of their input. One that has hung or broken its wire gets no such time.
        """
        if self._slow_to_stop:
            self._failure = None
        self.interrupt()
        self._deadline = _Deadline()
        with contextlib.suppress(BrainError):
            while self._opening or self._running:
                await self.receive()
        if self.is_alive:
            self._outbox.close()
            self._process.terminate()  # only once: Pi takes a second as an order not to save
            await self._process.wait()

    def _answer(self, request: str, answer: Callable[[], Iterable[Signal]]) -> None:
        self._asking.discard(request)
        self._expect_life()
        self._translate(answer)

    def _begin(self, run: Callable[[], Iterable[Signal]]) -> None:
        self._running = True
        self._asking.clear()
        self._last_words.clear()
        self._expect_life()
        self._translate(run)

    def _open(self) -> None:
        self._expect_step("start")
        self._translate(self._wire.open)

    async def _carry(self, scope: trio.CancelScope) -> None:
        """Move what goes through the pipes, until `scope` is cancelled."""
        with scope:
            async with trio.open_nursery() as nursery:
                for task in (self._write, self._read_frames, self._read_log, self._wait_for_exit):
                    nursery.start_soon(task)

    def _translate(self, call: Callable[[], Iterable[Signal]]) -> None:
        if self._failure:
            return
        try:
            for signal in call():
                self._accept(signal)
        except BrainError as error:
            self._fail(str(error))
        except Exception as error:
            log.exception("A wire failed")
            self._fail(f"It broke its protocol ({type(error).__name__}: {error}).")
        self._changed.set()

    def _accept(self, signal: Signal) -> None:
        match signal:
            case Send(frame):
                try:
                    self._outbox.send_nowait(json.dumps(frame).encode() + b"\n")
                except trio.ClosedResourceError:
                    pass  # we have hung up
                except trio.WouldBlock:
                    raise BrainError("It stopped reading its input.") from None
            case Handshake(step):
                self._expect_step(step)
            case Permission():
                self._asking.add(signal.id)
                self._expect_life()
                self._news.append(signal)
            case Ready() | Ended():
                self._opening = self._running = self._stopping = False
                self._deadline = _Deadline()
                self._news.append(signal)
            case _:
                self._news.append(signal)

    def _expect(self, seconds: float, complaint: str) -> None:
        self._deadline = _Deadline(trio.current_time() + seconds, complaint)

    def _expect_step(self, step: str) -> None:
        seconds = min(HANDSHAKE_SECONDS, self._silence)
        self._expect(seconds, f"It did not answer `{step}` within {seconds:g} seconds.")

    def _expect_life(self) -> None:
        if self._running and not self._stopping:
            seconds = math.inf if self._asking else self._silence  # then it is the owner's move
            self._expect(seconds, f"It said nothing for {seconds:g} seconds.")

    def _fail(self, reason: str) -> None:
        self._failure = self._failure or BrainError(reason)
        self._changed.set()

    async def _write(self) -> None:
        assert self._process.stdin
        # A closed pipe means an exit or a deadline is coming, and either says more.
        with contextlib.suppress(trio.BrokenResourceError):
            async for data in self._to_write:
                await self._process.stdin.send_all(data)
        await self._process.stdin.aclose()

    async def _read_frames(self) -> None:
        assert self._process.stdout
        lines = Lines()
        try:
            async for data in self._process.stdout:
                for line in lines.feed(bytes(data)):
                    self._on_line(line)
                if self._news:  # read no faster than the listener listens
                    self._drained = trio.Event()
                    await self._drained.wait()
        except BrainError as error:
            self._fail(str(error))
        await trio.sleep(2 * _LAST_WORDS_SECONDS)
        self._fail("It closed its output.")

    def _on_line(self, data: bytes) -> None:
        try:
            frame = json.loads(data.decode())
        except UnicodeDecodeError as error:
            if data.startswith(b"{"):  # it may be the turn's end, so it cannot be skipped
                raise BrainError(f"It sent a frame that is not UTF-8: {error}.") from None
            frame = None
        except (ValueError, RecursionError):
            frame = None
        if isinstance(frame, dict):
            self._expect_life()
            self._translate(lambda: self._wire.receive(frame))
        else:
            line = data.decode(errors="backslashreplace")
            self._strays += 1
            if self._strays <= _STRAYS_LOGGED:
                log.warning("Skipped a line that is not a JSON object: %s", excerpt(line))
            self._last_words.append(excerpt(line))

    async def _read_log(self) -> None:
        assert self._process.stderr
        lines = Lines()
        async for data in self._process.stderr:
            try:
                for line in lines.feed(bytes(data)):
                    self._on_log(line.decode(errors="backslashreplace"))
            except BrainError:
                lines = Lines()  # an endless line in a log harms nobody: drop it

    def _on_log(self, line: str) -> None:
        if not is_routine(words := excerpt(line)):
            self._last_words.append(words)
        heard = len(self._news)
        self._translate(lambda: self._wire.overhear(line))
        if len(self._news) > heard:
            self._expect_life()

    async def _wait_for_exit(self) -> None:
        status = await self._process.wait()
        await trio.sleep(_LAST_WORDS_SECONDS)  # its children may hold the pipes open for ever
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        words = " ".join(self._last_words)
        self._fail(f"It {how}: {words}" if words else f"It {how}.")


@contextlib.asynccontextmanager
async def open_conversation(
    launch: Launch, cwd: Path, *, silence: float = SILENCE_SECONDS, grace: int = 0
) -> AsyncIterator[Conversation]:
    """Start a CLI and begin its opening. Wait for `Ready` before the first prompt.

    On the way out, even if cancelled, the CLI has `grace` seconds to leave by itself.
    """
    failure = None
    async with (
        open_process(launch.argv, env=launch.env, cwd=cwd, grace=grace) as process,
        trio.open_nursery() as nursery,
    ):
        conversation = Conversation(launch.wire, process, silence)
        conversation._open()
        pipes = trio.CancelScope(shield=True)
        nursery.start_soon(conversation._carry, pipes)
        try:
            yield conversation
        except Exception as error:
            failure = error  # raised below, so that callers get it bare and not in a group
        finally:
            if grace:
                with trio.move_on_after(grace, shield=True):
                    await conversation._let_finish()
            pipes.cancel()
    if failure:
        raise failure


def cause_of(ended: Ended) -> str:
    """Why a CLI's run did not complete."""
    return f"{_CAUSES.get(ended.outcome, '')} {ended.reason}".strip() or "It gave no reason."
