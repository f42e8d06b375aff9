"""Ten jobs on a real Gitea, each played on Claude Code through Cognix, with curl and with MCP.

    python contrib/benchmarks/jobs.py

It installs FastMCP and swagger2openapi once, with pip and npm, and needs curl and jq. It needs no
account. The exit status is 1 if a goal is missed. docs/jobs.md has the method.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import _harness as harness

sys.path.append(str(harness.CHECKOUT))  # for the tests' Gitea

from _jobs import report, ways
from _jobs.catalogue import JOBS, Job, rows_of
from _jobs.tracker import State, Tracker

from tests.support.gitea import Gitea, running_gitea

ISSUES = 1000


def parse() -> argparse.Namespace:
    parser = harness.parser(__doc__, rounds=1, clis=True)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), help="default: all")
    parser.add_argument(
        "--prefix",
        type=Path,
        default=harness.CHECKOUT / ".tools/peers",
        help="where to install; default: .tools/peers",
    )
    return parser.parse_args()


def play(way: ways.Way, job: Job, tracker: Tracker, start: State) -> report.Score:
    """Play a job, check its result, undo it if the way can, and leave Gitea as it was."""
    with way(job) as played:
        now = tracker.read() if job.change else start
        is_right = (
            now == job.end_state(start)
            and played.answer == job.answer(start)
            and (played.table and rows_of(played.table)) == (job.table and job.table(start))
        )
        presses = None
        if job.change and played.undo:
            pressed, now = played.undo(), tracker.read()
            presses = pressed if now == start else None
    if job.change:
        tracker.restore(now, start)
    return report.Score.of(played, is_right=is_right, undo_presses=presses)


def measure(gitea: Gitea, start: State, options: argparse.Namespace) -> report.Scores:
    tracker, scores = Tracker(gitea.api), report.Scores()
    with ways.mcp_server(gitea, options.prefix.resolve()) as url:
        contenders = {
            report.COGNIX: partial(ways.cognix, gitea, options.path),
            "curl": partial(ways.shell, gitea, options.path),
            "MCP": partial(ways.mcp, url, options.path),
        }
        for job in map(JOBS.get, options.jobs):
            for name, way in contenders.items():
                rounds = [play(way, job, tracker, start) for _ in range(options.rounds)]
                score = scores.setdefault(job, {})[name] = report.typical(rounds)
                harness.progress(f"{job.name}, {name}: {score}")
    return scores


def main() -> int:
    options, machine = parse(), harness.machine()
    with harness.new_owner(harness.BRAINS["claude"], options.path) as owner:
        print(f"Claude Code {owner.version()}, {ways.FASTMCP}, {machine}\n")
    with running_gitea() as gitea:
        harness.progress(f"Writing {ISSUES:,} issues")
        (tracker := Tracker(gitea.api)).seed(ISSUES)
        scores = measure(gitea, tracker.read(), options)
    report.show(scores)
    return int(any(report.missed(job, row) for job, row in scores.items()))


if __name__ == "__main__":
    harness.run(main)
