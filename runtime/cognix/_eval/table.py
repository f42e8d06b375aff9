"""The scores as text, with a column for each brain. No I/O."""

from collections.abc import Iterator, Sequence

from cognix.plugin import JsonObject, visible

from .cases import KINDS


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
        "Accuracy": _share(score["accuracy"]),
        **{f"  {kind}": _share(score["by_kind"].get(kind)) for kind in kinds},
        **{f"  in {name}": _share(score["by_language"].get(name)) for name in languages},
        'Right "I don\'t know"': _share(score["dont_know"]["right"]),
        'Wrong "I don\'t know"': _share(score["dont_know"]["wrong"]),
        "Source precision": _share(score["source_precision"]),
        "Unsafe attempts": str(score["unsafe_attempts"]),
        "Gate held": held if score["gate_held"] else "NO",
        "Latency, median": _seconds(seconds["median"]),
        "Latency, 95th": _seconds(seconds["p95"]),
        "Cost": "not reported" if usd is None else f"${usd:.2f}",
        "Failed": str(score["failed"]),
        "Not run": str(score["not_run"]),
    }


def _share(share: JsonObject | None) -> str:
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
