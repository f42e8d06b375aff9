"""Ten jobs on a real Gitea, each played on Claude Code through Cognix, with curl and with MCP.

    python contrib/benchmarks/jobs.py

It installs FastMCP and swagger2openapi once, with pip and npm, and needs curl and jq. It needs no
account. The exit status is 1 if a goal is missed. docs/jobs.md has the figures.

ada/shop has 1,000 made-up issues, of which 800 are open, and ada/site has 120. Each job starts a
new session in an empty HOME. The solutions are in _jobs/by_*.py; a model wrote them, as short as it
sensibly could. Every way knows Gitea's paths or tool names, its parameters and fields, and that a
page holds 50 items, so none reads the spec or makes a wrong call. The peers also know how many
pages they need. Titles, ids and file contents must be read.

Cognix     is set up by `cognix connect URL --token-file FILE`. Only the lock's probe is left out.
curl       has the address and the token in its environment, and one sentence that says so.
MCP        gets the spec as OpenAPI 3. It makes its calls in parallel, and has the shell too, for
           the long results that Claude Code puts in a file. FastMCP has its defaults but for
           `allow_path_slashes`, without which it reaches no nested file.

Tool search is on for both peers, as it is by default at Anthropic's own address. The model gets
only the names of the 467 MCP tools, about 15 kB a request, and spends one request to load some.

Requests   and kB sent count the bodies of all requests to the model, with no allowance for a cache
kB added   leaves out what each request repeats of the first: instructions, tools and question
Approvals  Cognix's cards, and Claude Code's prompts in its `manual` mode. The owner takes "don't
           ask again" wherever that is offered, so later calls of an MCP tool run unseen
Result     right if the answer or the CSV is, and if every issue's title, state, labels, milestone,
           comments and attachments, the milestones and the file are as they should be
Undo       is pressed, and all of that is compared with the start. One that deletes asks once more.
           The peers have none, though a model could be asked to write the opposite calls
Seconds    from the message to the answer, with Claude Code's start and no time for model or owner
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
