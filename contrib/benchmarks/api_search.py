"""How often `api_search` finds the right operation, and how fast.

    python contrib/benchmarks/api_search.py gitea=swagger.v1.json docker=docker.yaml.gz

Each argument names a file in questions/api_search/ and the spec that it was written for; README.md
says where to get the specs. The time is that of the ranking, once the spec is indexed.
"""

import argparse
import csv
import gzip
import statistics
import time
from pathlib import Path

from attrs import frozen

from cognix_plugins.hosts.openapi.search.index import Index
from cognix_plugins.hosts.openapi.spec.operations import Spec, read_spec

REQUESTS = Path(__file__).parent / "questions/api_search"


@frozen
class Answer:
    request: str
    found: list[str]
    right: set[str]
    milliseconds: float

    def is_in_top(self, count: int) -> bool:
        return not self.right.isdisjoint(self.found[:count])


def load(path: Path) -> Spec:
    data = path.read_bytes()
    return read_spec(gzip.decompress(data) if path.suffix == ".gz" else data, path.name)


def ask(name: str, spec: Spec) -> list[Answer]:
    """What the search finds for each request of a file in questions/api_search/."""
    index, answers = Index(spec.operations), []
    with (REQUESTS / f"{name}.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            right = set(row["operations"].split(" | "))
            if missing := right - set(map(str, spec.operations)):
                raise SystemExit(f"{name} has no {', '.join(missing)}: it is another version.")
            start = time.perf_counter()
            found = [str(it) for it in index.search(row["request"], 10)]
            answers.append(
                Answer(row["request"], found, right, (time.perf_counter() - start) * 1e3)
            )
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", metavar="NAME=SPEC")
    parser.add_argument("--misses", action="store_true", help="list the requests that missed")
    arguments = parser.parse_args()
    for pair in arguments.specs:
        name, _, path = pair.partition("=")
        answers = ask(name, load(Path(path)))
        for answer in answers:
            if arguments.misses and not answer.is_in_top(5):
                print(f"  missed: {answer.request} -> {', '.join(answer.found[:3])}")
        first, five, ten = (sum(it.is_in_top(count) for it in answers) for count in (1, 5, 10))
        times = [it.milliseconds for it in answers]
        print(
            f"{name}: of {len(answers)}, first {first}, top five {five}, top ten {ten}; "
            f"median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms"
        )


if __name__ == "__main__":
    main()
