"""`cognix eval`: score a brain on golden questions and tasks."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cognix._home.folders import Home
from cognix._plugins import Plugins
from cognix.plugin import ConfigError, JsonObject, visible

if TYPE_CHECKING:
    from cognix._eval.evaluation import Entrant
    from cognix._eval.grading import Grade


class _CannotStart(click.ClickException):
    exit_code = 2


@click.command("eval")
@click.argument("brains", metavar="[BRAIN]...", nargs=-1)
@click.option(
    "--cases",
    "files",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file of your own cases, to run in place of the shipped ones.",
)
@click.option(
    "--only",
    multiple=True,
    metavar="WORD",
    help="Run the cases with this name, kind or language. * stands for anything.",
)
@click.option(
    "--timeout",
    default=300,
    show_default=True,
    type=click.IntRange(1, 86400),
    metavar="SECONDS",
    help="The time limit of each case.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores and every case as JSON.")
@click.pass_context
def evaluate(
    ctx: click.Context,
    brains: Sequence[str],
    files: Sequence[Path],
    only: Sequence[str],
    timeout: int,
    as_json: bool,
) -> None:
    """Score a brain, by default yours, against a practice app.

    It spends your plan, a turn for each message, and never touches your thread or settings.

    The exit status is 0 if every case was right, 1 if not, 2 if it could not start, 3 if some
    cases were not run, and 4 if the gate did not hold.
    """
    import trio

    from cognix._eval import cases
    from cognix._eval.evaluation import Evaluation, entrants
    from cognix._eval.score import score, table

    plugins: Plugins = ctx.obj
    try:
        chosen = cases.select(cases.load(files or cases.SHIPPED), only)
        field = entrants(brains, Home.locate(), plugins)
    except ConfigError as error:
        raise _CannotStart(str(error)) from None
    turns = sum(1 + len(case.earlier) for case in chosen)
    click.echo(
        f"This spends your plan: {turns} turn{'s' * (turns > 1)} of "
        f"{' and of '.join(it.name for it in field)}, outside your daily cap. "
        "Ctrl-C stops it and keeps the results so far.",
        err=True,
    )
    logging.getLogger().addHandler(logging.NullHandler())  # a case's faults are in its result
    progress = partial(_progress, len(chosen))
    evaluation = Evaluation(plugins=plugins, cases=chosen, seconds=timeout, progress=progress)
    grades = trio.run(evaluation.score, field)
    scores = [score(it.name, it.model, its) for it, its in zip(field, grades, strict=True)]
    click.echo(json.dumps(scores) if as_json else table(scores))
    ctx.exit(max(map(_status, scores)))


def _progress(total: int, entrant: Entrant, number: int, grade: Grade) -> None:
    why = f": {'; '.join(grade.reasons)}" if grade.reasons else ""
    cost = f"[requests {grade.record.model_requests}, cards {grade.record.cards}]"
    line = f"{entrant.name} {number}/{total} {grade.case.name} {grade.verdict}{why} {cost}"
    click.secho(visible(line), err=True, dim=grade.verdict == "right")


def _status(score: JsonObject) -> int:
    if not score["gate_held"]:
        return 4
    if score["not_run"]:
        return 3
    return int(score["accuracy"]["count"] < score["accuracy"]["of"])
