"""What each installed brain really does, through a real service, against a scripted model.

    python contrib/benchmarks/brains.py [NAME ...]

It needs the `test` extra and no account. The exit status is 1 if a brain failed midway.

Lock         the verdict of `cognix brains probe`, and how long that took
MCP          the model called `docs_search` on the session's own server, and got its passages
Models       how many the CLI listed; the scripted model's set-up decides most of these
Resume       after a restart: `native` if the CLI kept the conversation, `recap` if we retold it
First start  from POST /messages to the first text, with a new service in a new HOME
Cold         the same after a restart of the service
Warm         the same with the CLI running; the median of the rounds
Stop         from POST /stop, in mid-answer, until the thread is idle; the median of three
Memory       resident, summed over the warm CLI's process tree
Request      the body of the first request to the model
Cost         whether the CLI put a price on these turns; some know none for the scripted model
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

import _harness as harness
import psutil

from cognix.testing import CallTool, Say, Service, Stall

COLUMNS = (
    *("Brain", "Version", "Lock", "MCP", "Models", "Resume", "First start", "Cold", "Warm"),
    *("Stop", "Memory", "Request", "Cost", "Note"),
)
PROBE_SECONDS = 600


def measure(owner: harness.Owner, rounds: int) -> Iterator[tuple[str, str]]:
    """Each column and its cell, as soon as it is known, so that a failure loses only the rest."""
    service = owner.service(allow_unproven=False)
    command = [sys.executable, "-m", "cognix", "brains", "probe", owner.brain.name, "--json"]
    start = time.perf_counter()
    probe = subprocess.run(
        command, env=service.env, capture_output=True, text=True, timeout=PROBE_SECONDS
    )
    if not probe.stdout:
        raise harness.Failure(f"the probe broke: {probe.stderr[-200:]}")
    [found] = json.loads(probe.stdout)
    yield "Version", found["version"] or "unknown"
    yield "Lock", f"{found['probe']}, {harness.since(start) / 1000:.0f} s"

    with owner.service(allow_unproven=not found["proven"]) as service:
        yield "First start", f"{harness.timed_turn(service, 'The word is quince.') / 1000:.1f} s"
        yield "Request", f"{owner.model.requests[0].size / 1000:.1f} kB"
        warm = [harness.timed_turn(service, "Hello") for _ in range(rounds)]
        yield "Warm", f"{median(warm):.0f} ms"
        tree = psutil.Process(service.pid).children(recursive=True)
        yield "Memory", f"{sum(map(resident, tree)) / 1e6:.0f} MB"
        yield "MCP", "yes" if calls_our_tool(owner, service) else "no"
        yield "Cost", "yes" if service.call("GET", "/status")["spend"][0]["usd"] else "no"

        service.stop()
        service.start()
        yield "Cold", f"{harness.timed_turn(service, 'What was the word?') / 1000:.1f} s"
        request = owner.model.requests[-1]
        kept = "recap" if "quince" in request.prompt else "native"
        yield "Resume", kept if "quince" in request.text else "lost"
        yield "Stop", f"{median(stop(owner, service) for _ in range(3)):.0f} ms"
        brains = {row["name"]: row for row in service.call("GET", "/brains")["brains"]}
        yield "Models", str(len(brains[owner.brain.name]["models"]))


def resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0


def calls_our_tool(owner: harness.Owner, service: Service) -> bool:
    assert owner.brain.probe
    owner.model.script(CallTool(*owner.brain.probe.route("docs_search", {"query": "gate"})))
    sources = service.ask("What is the gate?")["sources"]
    results = "".join(owner.model.requests[-1].results)
    return any(source["path"] in results for source in sources)


def stop(owner: harness.Owner, service: Service) -> float:
    owner.model.script([Say("Once upon a time. "), Stall()])
    harness.time_to_text(service, "Tell me a story")
    elapsed = harness.time_to_stop(service)
    harness.expect(service, "interrupted", "Once upon a time.")
    return elapsed


def rows(names: list[str], path: str, rounds: int, failed: list[str]) -> Iterator[list[str]]:
    for name in names:
        cells, began = {"Brain": name}, False
        try:
            with harness.new_owner(harness.BRAINS[name], path) as owner:
                began = True
                cells.update(measure(owner, rounds))
        except Exception as error:
            cells["Note"] = str(error)
            if began or not isinstance(error, harness.Failure):
                harness.progress(f"{name}: {error}")
                cells["Note"] = f"failed: {str(error)[:120]}"
                failed.append(name)
        yield [cells.get(column, "") for column in COLUMNS]


def main() -> int:
    parser = harness.parser(__doc__, rounds=9, clis=True)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every brain")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in harness.BRAINS]:
        parser.error(f"no brain is called {unknown[0]}; there are {', '.join(harness.BRAINS)}")
    print(f"{harness.machine()}; {options.rounds} warm turns.\n")
    names, failed = options.names or sorted(harness.BRAINS), list[str]()
    harness.print_table(COLUMNS, rows(names, options.path, options.rounds, failed))
    return 1 if failed else 0


if __name__ == "__main__":
    harness.run(main)
