"""The `items` watch: from a new issue in a real Gitea to its notice, and many long lists."""

import contextlib
import statistics
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

import _harness as harness
import psutil

sys.path.append(str(harness.CHECKOUT))  # for the tests' servers

from cognix.testing import Service
from tests.support.gitea import running_gitea
from tests.support.servers import free_port, serving

WATCHES, ITEMS, ISSUES, POLLS = 200, 1000, 200, 3


@contextlib.contextmanager
def _events(service: Service) -> Iterator[Iterator[bytes]]:
    with contextlib.closing(harness.connect(service)) as client:
        headers = {"Authorization": f"Bearer {service.token}"}
        client.request("GET", "/api/copilot/events", headers=headers)
        with client.getresponse() as stream:
            yield iter(stream.readline, b"")


def webhook(rounds: int) -> Iterator[Sequence[str]]:
    """The clock starts before the issue is posted."""
    with running_gitea() as gitea, tempfile.TemporaryDirectory() as folder:

        def post(title: str) -> None:
            gitea.api.post("/repos/ada/shop/issues", json={"title": title}).raise_for_status()

        gitea.api.post("/user/repos", json={"name": "shop"}).raise_for_status()
        for number in range(ISSUES):
            post(f"Old {number}")
        config = {"brain": "none"} | tomllib.loads(gitea.configure(Path(folder)))
        with Service(Path(folder), config) as service, _events(service) as lines:
            fields = {"kind": "items", "ready": "new_issue", "owner": "ada", "repo": "shop"}
            watch = service.call("POST", "/watches", fields)
            hook = service.call("POST", f"/watches/{watch['id']}/hook")
            gitea.call_on_issues("ada/shop", hook["url"])
            times = []
            for number in range(rounds):
                time.sleep(1)
                start = time.perf_counter()
                post(title := f"Fresh {number}.")
                next(line for line in lines if title.encode() in line)
                times.append(harness.since(start))
    result = f"{statistics.median(times):.0f} ms, and at worst {max(times):.0f} of {rounds}"
    yield "From a new issue in Gitea to a client", result, "under 1,000 ms"


def scale(lists: int) -> Iterator[Sequence[str]]:
    """Every list grows by one item before each poll. Half of the watches have a filter."""
    port = free_port()
    url, argv = f"http://127.0.0.1:{port}", [sys.executable, Path(__file__).with_name("_lists.py")]
    config = {"brain": "none", "host": {"kind": "openapi", "url": url, "spec": f"{url}/spec"}}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving([*argv, str(port), str(ITEMS)], url, "/count", Path(folder, "app.log")) as app,
        Service(Path(folder, "home"), config, timeout=harness.TIMEOUT) as service,
        contextlib.closing(harness.connect(service)) as client,
    ):
        process = psutil.Process(service.pid)

        def health() -> float:
            time.sleep(0.01)
            start = time.perf_counter()
            client.request("GET", "/api/copilot/health")
            client.getresponse().read()
            return harness.since(start)

        def told() -> int:
            messages = service.call("GET", "/thread?limit=100")["messages"]
            return sum(len(it["notice"]["lines"]) + it["notice"]["more"] for it in messages)

        for number in range(WATCHES):
            fields = {"path": f"/boards/{number % lists}/tasks", "name": f"W{number}"}
            fields |= {"where": "state=open"} if number >= WATCHES / 2 else {}
            service.call("POST", "/watches", {"kind": "items", "every_minutes": 1, **fields})
        client.close()  # it has idled
        resting, polling, memory, pages = list[float](), list[float](), [], []
        for poll in range(POLLS + 1):  # the first brings them into step
            before, end = app.get("/count").json(), time.monotonic() + 300
            app.post("/")
            while app.get("/count").json() == before:
                resting += [health() for _ in range(10)]
            while (count := told()) < WATCHES * (poll + 1) and time.monotonic() < end:
                polling += [health() for _ in range(30)]
            if count != WATCHES * (poll + 1):
                raise harness.Failure(f"{count} items were told after {poll + 1} polls")
            memory.append(process.memory_info().rss / 1e6)
            pages.append(app.get("/count").json() - before)

    def both(times: list[float]) -> str:
        return f"{statistics.median(times):.1f} and {statistics.quantiles(times, n=100)[-1]:.1f} ms"

    what = f"{WATCHES} watches on {lists} lists of {ITEMS:,}"
    yield f"{what}: MB after each poll", ", ".join(f"{it:.0f}" for it in memory), "flat"
    yield "Pages of 100 read in a poll", f"{pages[-1]:,}", f"{lists * 11:,}"
    yield "`/health`, median and p99", f"{both(polling)} in a poll; {both(resting)} at rest", ""
