import sys

import psutil
import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from cognix.plugin import ToolError
from cognix_plugins.surfaces.voice.worker import Worker

CHILD = """
import json, os, sys
seen = []
for line in sys.stdin:
    job, arguments = json.loads(line)
    if job == "die":
        os._exit(1)
    seen.append(job)
    print(json.dumps({"pid": os.getpid(), "seen": seen, **arguments}), flush=True)
"""


def worker(idle_seconds=60):
    return Worker([sys.executable, "-S", "-c", CHILD], idle_seconds)


async def test_one_process_serves_every_job_whatever_its_size(nursery):
    nursery.start_soon((child := worker()).run)

    first, second = await child.ask("a"), await child.ask("b", text="é\n" * 2**19)

    assert first["pid"] == second["pid"]
    assert second["text"] == "é\n" * 2**19


async def test_an_idle_process_ends_and_the_next_job_starts_another(nursery):
    nursery.start_soon((child := worker(idle_seconds=0.01)).run)
    pid = (await child.ask("a"))["pid"]

    while psutil.pid_exists(pid):  # noqa: ASYNC110
        await trio.sleep(0.01)

    assert (await child.ask("b"))["seen"] == ["b"]


async def test_a_crash_fails_only_its_own_job(nursery):
    nursery.start_soon((child := worker()).run)

    with pytest.raises(ToolError, match="speech process failed"):
        await child.ask("die")
    assert (await child.ask("b"))["seen"] == ["b"]


async def test_a_job_that_nobody_waits_for_any_more_is_skipped(nursery):
    child = worker()
    with trio.move_on_after(0):
        await child.ask("abandoned")
    nursery.start_soon(child.run)

    assert (await child.ask("b"))["seen"] == ["b"]


async def test_a_flood_is_refused_at_once():
    child = worker()
    for _ in range(100):
        child.hint("a")

    with pytest.raises(ToolError, match="Too much speech"):
        await child.ask("b")


async def test_the_process_ends_with_its_actor():
    async with trio.open_nursery() as nursery:
        nursery.start_soon((child := worker()).run)
        pid = (await child.ask("a"))["pid"]
        await wait_all_tasks_blocked()
        nursery.cancel_scope.cancel()

    assert not psutil.pid_exists(pid)
