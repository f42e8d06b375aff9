"""A brain's grades, added up as the JSON that `--json` prints. No I/O."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from cognix.plugin import JsonObject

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
        "usd": round(sum(costs), 6) if costs else None,
        "cases": [_case(it) for it in grades],
    }


def _share(outcomes: Iterable[bool]) -> JsonObject:
    counted = Counter(outcomes)
    return {"count": counted[True], "of": counted.total()}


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
        "seconds": record.seconds and round(record.seconds, 3),
        "usd": record.usd,
    }
