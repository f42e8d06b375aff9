"""Search by meaning, as the service sees it: a worker that answers if it is up, and only then."""

import json
import logging
import os
from collections import deque
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import trio

from cognix._home.folders import Home
from cognix._process import Lines

from .workers import WorkerFailed, run_worker

log = logging.getLogger(__name__)

Nearest = Sequence[tuple[int, float]]
"""Passages by id, each with its cosine to a phrasing, nearest first."""

MODEL_VARIABLE = "COGNIX_SEARCH_MODEL"
"""A folder that holds the model, or `off`."""

_EXTRA = ("huggingface_hub", "numpy", "tokenizers")
_ANSWER_SECONDS = 2
_RETRY_SECONDS = 600
_LOG_SECONDS = 10


class Meaning:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._wanted = trio.Event()
        self._input: trio.abc.SendStream | None = None
        self._sending = trio.Lock()
        self._asked = deque[trio.MemorySendChannel[Sequence[Nearest]]]()
        self.progress: str | None = None
        """What the worker is busy with, or why it failed."""

    async def run(self) -> None:
        """Start the worker whenever it is wanted. Without the extra, return at once."""
        model = os.environ.get(MODEL_VARIABLE)
        if model == "off" or not all(map(find_spec, _EXTRA)):
            return
        arguments = [self._home.docs_index, self._home.data_dir / "search-model"]
        arguments += [Path(model).expanduser().absolute()] if model else []
        while True:
            await self._wanted.wait()
            try:
                await run_worker("meaning_worker", [*map(str, arguments)], self._listen)
            except WorkerFailed as failure:
                self.progress = f"Search goes by words alone, as its model failed: {failure}"
                log.warning(self.progress)
                await trio.sleep(_RETRY_SECONDS)
            self._wanted = trio.Event()

    def start(self) -> None:
        self._wanted.set()

    async def nearest(self, phrasings: Sequence[str]) -> Sequence[Nearest]:
        """For each phrasing; or nothing, at once, if the worker has yet to start."""
        self.start()
        answer, answered = trio.open_memory_channel[Sequence[Nearest]](1)
        with trio.move_on_after(_ANSWER_SECONDS):
            try:
                async with self._sending:
                    if not self._input:
                        return []
                    self._asked.append(answer)
                    await self._input.send_all(json.dumps(phrasings).encode() + b"\n")
                return await answered.receive()
            except (trio.BrokenResourceError, trio.ClosedResourceError, trio.EndOfChannel):
                pass  # It has just gone.
        return []

    async def _listen(self, process: trio.Process) -> None:
        assert process.stdout
        lines, log_at, logged = Lines(), 0.0, ""
        try:
            async for data in process.stdout:
                for line in lines.feed(bytes(data)):
                    message = json.loads(line)
                    if "ready" in message:
                        self._input = process.stdin
                    elif "nearest" in message:
                        self._asked.popleft().send_nowait(message["nearest"])
                    else:
                        self.progress = message["progress"]
                        stage = (self.progress or "").partition(":")[0]
                        if stage and (stage != logged or trio.current_time() >= log_at):
                            log.info(self.progress)
                            log_at, logged = trio.current_time() + _LOG_SECONDS, stage
        finally:
            self._input = None
            while self._asked:
                self._asked.pop().close()
