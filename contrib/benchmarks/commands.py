"""How long commands take, beside those of another install, such as the last release's.

    python contrib/benchmarks/commands.py OTHER/.venv/bin/cognix

Each install has a home and a running service of its own, every CLI of `--path` on its PATH, and
Claude Code signed in to a scripted model. The two take turns, with their output in a pipe.
"""

import contextlib
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import _harness as harness

GOALS = {
    "memory": 0.5,
    "search backup": 0.5,
    "settings": 0.5,
    "activity": 0.5,
    "watch": 0.5,
    "service status": 0.5,
    "ask Hello": None,
    "--help": None,
    "doctor": 0.2,
}
"""The most of the other install's time that each may take."""


@contextlib.contextmanager
def install(program: list[str], owner: harness.Owner, name: str) -> Iterator[Callable[[str], None]]:
    (home := owner.folder / name).mkdir()
    (home / "config.toml").write_text("port = 0\n")
    env = owner.env | {"COGNIX_HOME": str(home), "COGNIX_SEARCH_MODEL": "off"}

    def run(words: str) -> None:
        argv = [*program, *shlex.split(words)]
        done = subprocess.run(argv, env=env, cwd=home, input="", capture_output=True, text=True)
        if done.returncode:
            raise harness.Failure(f"`cognix {words}` failed: {done.stdout}{done.stderr}")

    try:
        run("ask Hello")
        yield run
    finally:
        run("service stop")


def main() -> None:
    parser = harness.parser(__doc__, rounds=7, clis=True)
    parser.add_argument("other", type=Path, help="the other install's `cognix`")
    options = parser.parse_args()
    print(harness.machine())
    with (
        harness.new_owner(harness.BRAINS["claude"], options.path) as owner,
        install([sys.executable, "-m", "cognix"], owner, "this") as this,
        install([str(options.other.absolute())], owner, "other") as other,
    ):

        def row(words: str, goal: float | None) -> list[str]:
            rounds = [
                (harness.timed(lambda: this(words)), harness.timed(lambda: other(words)))
                for _ in range(options.rounds)
            ]
            ours, theirs = map(median, zip(*rounds, strict=True))
            met = harness.verdict(goal and ours <= goal * theirs)
            return [words, f"{ours:.0f} ms", f"{theirs:.0f} ms", f"{ours / theirs:.2f}", met]

        header = ["Command", "This", "Other", "Ratio", "Goal"]
        harness.print_table(header, map(row, GOALS, GOALS.values()))


if __name__ == "__main__":
    harness.run(main)
