"""How often `api_search` finds the right operation, and how fast.

    python contrib/benchmarks/api_search.py gitea=swagger.v1.json github=api.github.com.json

Each argument names a file in questions/api_search/ and the spec that it was written for; README.md
says where to get the specs. The time is that of the whole tool call, once the spec is loaded.
"""

import argparse
import csv
import statistics
import time
from pathlib import Path

import trio

from cognix.plugin import Call, HostConfig
from cognix_plugins.hosts.openapi import cognix_hosts
from cognix_plugins.hosts.openapi.spec.operations import read_spec

REQUESTS = Path(__file__).parent / "questions/api_search"


async def measure(name: str, spec: Path, show_misses: bool) -> None:
    operations = {str(it) for it in read_spec(spec.read_bytes(), name).operations}
    host = cognix_hosts()[0].open(HostConfig(url="http://127.0.0.1", spec=str(spec)))
    search = host.families[0].tools[0].run
    start = time.perf_counter()
    await search(Call({"query": ""}))
    loading = time.perf_counter() - start

    with (REQUESTS / f"{name}.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    first, top_five, times = 0, 0, []
    for row in rows:
        right = set(row["operations"].split(" | "))
        if missing := right - operations:
            raise SystemExit(f"{spec} has no {', '.join(missing)}: it is another version.")
        start = time.perf_counter()
        results = (await search(Call({"query": row["request"]}))).content
        times.append((time.perf_counter() - start) * 1000)
        found = [f"{it['method']} {it['path']}" for it in results[:5] if isinstance(it, dict)]
        first += bool(right.intersection(found[:1]))
        top_five += bool(right.intersection(found))
        if show_misses and not right.intersection(found):
            print(f"  missed: {row['request']} -> {', '.join(found[:3])}")
    print(
        f"{name}: {len(operations)} operations, loaded in {loading:.2f} s; "
        f"first {first}/{len(rows)}, top five {top_five}/{len(rows)}; "
        f"median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", metavar="NAME=SPEC")
    parser.add_argument("--misses", action="store_true", help="list the requests that missed")
    arguments = parser.parse_args()
    for pair in arguments.specs:
        name, _, spec = pair.partition("=")
        trio.run(measure, name, Path(spec), arguments.misses)
