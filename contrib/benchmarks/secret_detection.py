"""How often `redact` misses a secret or hides a harmless value, and how fast it is.

    python contrib/benchmarks/secret_detection.py --source .venv/lib

Each set is a pair of files in questions/secrets/. Its made-up values are filled in with several
seeds, since a random value can happen to look like a word.
"""

import argparse
import hashlib
import timeit
from functools import partial
from pathlib import Path

from _secret_cases import FOLDER, read_cases

from cognix.plugin import Json, redact

DOCS = Path(__file__).parents[2] / "docs"
SEEDS = range(10)


def score(name: str, show_failures: bool) -> None:
    for half, failure in ("secrets", "missed"), ("harmless", "changed"):
        cases = [case for seed in SEEDS for case in read_cases(f"{name}-{half}", seed)]
        failed = [case for case in cases if case.is_failed_by(redact)]
        share = len(failed) / len(cases)
        print(f"{name}: {len(cases) // len(SEEDS)} {half}, {share:.1%} {failure}")
        if show_failures:
            for shown in dict.fromkeys(repr(case.value) for case in failed):
                print(f"  {shown}")


def count_changed_lines(folder: Path) -> None:
    lines = changed = 0
    for path in folder.rglob("*.py"):
        source = path.read_text(errors="replace")
        kept = set(redact(source).splitlines())
        lines += len(source.splitlines())
        changed += sum(line not in kept for line in source.splitlines())
    print(f"{folder}: {changed} of {lines} lines of Python changed")


def workloads() -> dict[str, Json]:
    manual = "".join(path.read_text() for path in sorted(DOCS.rglob("*.md")))
    issues = [
        {
            "id": number,
            "url": f"https://git.example.com/api/v1/repos/ada/notes/issues/{number}",
            "title": "Fix the login page on small screens",
            "user": {"id": 1, "login": "ada", "email": "ada@example.com"},
            "labels": [],
            "sha": hashlib.sha1(bytes(number)).hexdigest(),
            "created_at": "2024-01-01T10:00:00Z",
        }
        for number in range(70)
    ]
    return {
        "a streamed piece": "Hello, ",
        "a log line": "INFO cognix.gate: api_call GET /repos/ada/notes answered 200 in 12 ms",
        "a 20 kB JSON reply": issues,
        "1 MB of prose": (manual * (10**6 // len(manual) + 1))[: 10**6],
        "20 kB of hostile text": "key=" * 5000,
    }


def time_workloads(rounds: int) -> None:
    for name, value in workloads().items():
        timer = timeit.Timer(partial(redact, value))
        calls, _ = timer.autorange()
        print(f"{name}: {min(timer.repeat(rounds, calls)) / calls * 1000:.3g} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failures", action="store_true", help="list the cases that failed")
    parser.add_argument("--source", type=Path, help="also count the lines changed in this folder")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for path in sorted(FOLDER.glob("*-secrets.txt")):
        score(path.name.removesuffix("-secrets.txt"), arguments.failures)
    if arguments.source:
        count_changed_lines(arguments.source)
    time_workloads(arguments.rounds)
