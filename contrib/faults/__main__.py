"""python -m contrib.faults: seeded rounds of real work under faults, then an audit."""

import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from .audit import Harm
from .plan import TILL, Kind, Round, plan, round_of
from .record import TAG
from .rounds import Result, run


@click.command()
@click.option("--seed", default=1, show_default=True)
@click.option("--rounds", default=1000, show_default=True, type=click.IntRange(1))
@click.option("--first", default=0, type=click.IntRange(0), help="The round to start from.")
@click.option(
    "--claude",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Claude Code's program, to be the brain against a scripted model.",
)
@click.option("--keep", is_flag=True, help="Keep the service's home even if all is well.")
def main(seed: int, rounds: int, first: int, claude: Path | None, keep: bool) -> None:
    """Do real work under faults, and exit with 1 if any harm came of them."""
    planned = [plan(seed, number) for number in range(first, first + rounds)]
    folder, started = Path(tempfile.mkdtemp(prefix="cognix-faults-")), time.monotonic()
    result = run(_announced(planned), folder, claude)
    print(f"Seed {seed}: {result.played} rounds in {time.monotonic() - started:.0f} s\n")
    _report(planned[: result.played], result)
    brain = f" --claude {claude}" if claude else ""
    for finding in result.findings:
        number = round_of(TAG.findall(finding.detail)[0])
        print(f"\n{finding.harm}: {finding.detail}\n  {plan(seed, number)}")
        print(f"  python -m contrib.faults --seed {seed} --first {number} --rounds 1{brain}")
    if result.findings or keep:
        print(f"\nThe database and the log are in {folder / 'home'}")
    else:
        shutil.rmtree(folder)
    sys.exit(bool(result.findings))


def _announced(planned: list[Round]) -> Iterator[Round]:
    for count, each in enumerate(planned):
        if count and not count % 50:
            print(f"{count} of {len(planned)}", file=sys.stderr)
        yield each


def _report(played: list[Round], result: Result) -> None:
    messages, actions = result.record.messages, result.record.actions
    print("Turns:", _tally(it.get("outcome") for it in messages if it["role"] == "assistant"))
    print("Actions:", _tally(it["state"] for it in actions))
    print("Plans:", _tally(it["state"] for it in actions if it.get("plan")))
    print("Their steps:", _tally(it["state"] for it in result.record.steps))
    print("Sales:", _tally(it["state"] for it in actions if it.get("host") == TILL))
    hung = [it for it in result.record.actions if "in time" in (it.get("reason") or "")]
    print("Sales that hung:", sum(it.get("host") == TILL for it in hung))
    print("Agents:", _tally(it["state"] for it in result.record.agents))
    writes = result.observed.writes
    print("Writes at the host:", _tally(it.change.verb.split()[0] for it in writes))
    print("By host:", _tally(it.host for it in writes))
    print("Notices:", result.record.told().total())
    pages = [(it.message, it.text) for it in result.observed.pages or ()]
    print("Tickets:", len(result.observed.tickets))
    print(f"Deliveries: {len(pages)} ({len(pages) - len(set(pages))} repeated)")
    print("Rounds with two faults:", sum(len(it.faults) > 1 for it in played))

    planned = Counter(fault.kind for it in played for fault in it.faults)
    print(f"\n{'Fault':28}{'planned':>9}{'struck':>9}{'mid-work':>9}")
    for kind in Kind:
        print(f"{kind:28}{planned[kind]:9}{result.struck[kind]:9}{result.mid_work[kind]:9}")
    print(f"{'All':28}{planned.total():9}{result.struck.total():9}{result.mid_work.total():9}")
    harms = Counter(finding.harm for finding in result.findings)
    print(f"\n{'Harm':28}{'count':>9}")
    for harm in Harm:
        print(f"{harm:28}{harms[harm]:9}")


def _tally(values: Iterable[object]) -> str:
    counts = Counter(values)
    parts = ", ".join(f"{count} {it}" for it, count in counts.most_common())
    return f"{counts.total()} ({parts})" if counts else "0"


main()
