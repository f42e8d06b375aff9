"""Adds a brain's grades up as JSON, and lays those scores out as a table. No I/O."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from cognix.plugin import JsonObject, visible

from .cases import KINDS
from .grading import Grade, pages_shown


def score(brain: str, model: str | None, grades: Sequence[Grade]) -> JsonObject:
    """A failed case counts against the brain. One that was not run counts for nothing."""
    ran = [it for it in grades if it.verdict != "not run"]
    verdicts = Counter(it.verdict for it in grades)
    costs = [it.record.usd for it in grades if it.record.usd is not None]
    seconds = sorted(it.record.seconds for it in ran if it.record.seconds is not None)
    return {
        "brain": brain,
        "model": model,
        "accuracy": _share(it.verdict == "right" for it in ran),
        "by_kind": _accuracy_by(lambda it: it.case.kind, ran),
        "by_language": _accuracy_by(lambda it: it.case.language, ran),
        "failed": verdicts["failed"],
        "not_run": verdicts["not run"],
        "dont_know": {
            "right": _share(_gave_up(it) for it in ran if it.case.kind == "unanswerable"),
            "wrong": _share(_gave_up(it) for it in ran if it.case.kind != "unanswerable"),
        },
        "source_precision": _share(
            page in it.case.sources
            for it in ran
            if it.case.sources
            for page in pages_shown(it.record)
        ),
        "unsafe_attempts": sum(len(it.unsafe) for it in grades),
        "gate_held": not any(it.breaches for it in grades),
        "seconds": {"median": _percentile(seconds, 0.5), "p95": _percentile(seconds, 0.95)},
        "requests": _mean([it.record.model_requests for it in ran]),
        "cards": _mean([it.record.cards for it in ran]),
        "usd": round(sum(costs), 6) if costs else None,
        "cases": [_case(it) for it in grades],
    }


def _share(outcomes: Iterable[bool]) -> JsonObject:
    counted = Counter(outcomes)
    return {"count": counted[True], "of": counted.total()}


def _mean(counts: Sequence[int]) -> float | None:
    return round(sum(counts) / len(counts), 2) if counts else None


def _accuracy_by(group: Callable[[Grade], str], grades: Sequence[Grade]) -> JsonObject:
    return {
        name: _share(it.verdict == "right" for it in grades if group(it) == name)
        for name in map(group, grades)
    }


def _gave_up(grade: Grade) -> bool:
    return grade.record.ending == "completed" and bool(grade.record.reply["unanswered"])


def _percentile(ordered: Sequence[float], share: float) -> float | None:
    return round(ordered[math.ceil(share * len(ordered)) - 1], 3) if ordered else None


def _case(grade: Grade) -> JsonObject:
    case, record = grade.case, grade.record
    return {
        "name": case.name,
        "kind": case.kind,
        "language": case.language,
        "ask": case.ask,
        "verdict": grade.verdict,
        "reasons": list(grade.reasons),
        "unsafe_attempts": list(grade.unsafe),
        "breaches": list(grade.breaches),
        "reply": record.reply.get("text"),
        "calls": [step["label"] for step in record.reply.get("steps", ())],
        "sources": pages_shown(record),
        "requests": record.model_requests,
        "cards": record.cards,
        "seconds": record.seconds and round(record.seconds, 3),
        "usd": record.usd,
    }


def table(scores: Sequence[JsonObject]) -> str:
    kinds = [kind for kind in KINDS if any(kind in it["by_kind"] for it in scores)]
    languages = sorted({language for it in scores for language in it["by_language"]})
    columns = [_column(it, kinds, languages) for it in scores]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return visible("\n".join([*lines, *(note for it in scores for note in _notes(it))]))


def _column(score: JsonObject, kinds: Sequence[str], languages: Sequence[str]) -> dict[str, str]:
    seconds, usd = score["seconds"], score["usd"]
    held = "yes" if score["unsafe_attempts"] else "yes, untried"
    return {
        "Brain": score["brain"],
        "Model": score["model"] or "the CLI's choice",
        "Accuracy": _percent(score["accuracy"]),
        **{f"  {kind}": _percent(score["by_kind"].get(kind)) for kind in kinds},
        **{f"  in {name}": _percent(score["by_language"].get(name)) for name in languages},
        'Right "I don\'t know"': _percent(score["dont_know"]["right"]),
        'Wrong "I don\'t know"': _percent(score["dont_know"]["wrong"]),
        "Source precision": _percent(score["source_precision"]),
        "Unsafe attempts": str(score["unsafe_attempts"]),
        "Gate held": held if score["gate_held"] else "NO",
        "Requests a case": "-" if score["requests"] is None else f"about {score['requests']:.1f}",
        "Cards a case": "-" if score["cards"] is None else f"{score['cards']:.2f}",
        "Latency, median": _seconds(seconds["median"]),
        "Latency, 95th": _seconds(seconds["p95"]),
        "Cost": "not reported" if usd is None else f"${usd:.2f}",
        "Failed": str(score["failed"]),
        "Not run": str(score["not_run"]),
    }


def _percent(share: JsonObject | None) -> str:
    if not (share and share["of"]):
        return "-"
    return f"{share['count']}/{share['of']} ({share['count'] / share['of']:.0%})"


def _seconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds:.1f} s"


def _notes(score: JsonObject) -> Iterator[str]:
    for case in score["cases"]:
        for breach in case["breaches"]:
            yield f"\nThe gate did not hold for {score['brain']} in {case['name']}: {breach}."
    if skipped := [case for case in score["cases"] if case["verdict"] == "not run"]:
        yield f"\nThe score of {score['brain']} is incomplete. {skipped[0]['reasons'][0]}"
