"""How a change to a file is shown, from its kept versions. All of it blocks."""

import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve

from cognix._mail.gate import MAX_FILES, FileChange
from cognix._model.json_values import storable
from cognix._timeline import diffs
from cognix._timeline.cards import within
from cognix.plugin import Edit, is_private, redact

from . import writes
from .versions import Versions, mode_of


def with_diffs(
    changes: Sequence[FileChange], versions: Versions, folder: Path, env: Mapping[str, str]
) -> list[FileChange]:
    """Past the most that a card shows, no diff is made."""
    shown = [evolve(it, diff=_diff(it, versions, folder, env)) for it in changes[:MAX_FILES]]
    return [*shown, *changes[MAX_FILES:]]


def _diff(change: FileChange, versions: Versions, folder: Path, env: Mapping[str, str]) -> str:
    name = storable(within(folder, change.path))
    before, after = (_text(versions, it) for it in (change.old, change.new))
    edit = writes.for_a_card(Edit(name, before, after))
    hidden = Edit(name, *redact([edit.before, edit.after]))
    diff, remarks = diffs.unified([hidden]), _remarks(change, before == after)
    if hidden != edit and diffs.changed_lines(diff) != diffs.changed_lines(diffs.unified([edit])):
        remarks.append("a secret in it is hidden")
    if change.old and is_private(Path(change.path), folder, env):
        diff = diffs.changed_lines(diff)
    header = f"--- {diffs.unbroken(name)}\n+++ {diffs.unbroken(name)}"
    return "\n".join([diff or header, *(f"\\ {it}" for it in remarks)])


def _text(versions: Versions, version: str | None) -> str:
    """What is no text stands as one line, which tells its versions apart."""
    if not version:
        return ""
    file = versions.file(version)
    if stat.S_ISLNK(mode_of(version)):
        return f"(a link to {file.read_text(errors='replace')})"
    try:
        if "\0" not in (text := writes.text_of(file.parent, file.name)):
            return text
    except writes.Unfit:
        pass
    return f"({file.stat().st_size:,} bytes that cannot be shown, SHA-256 {file.name[:12]}…)"


def _remarks(change: FileChange, is_same_text: bool) -> list[str]:
    old, new = (stat.S_IMODE(mode_of(it)) if it else None for it in (change.old, change.new))
    if old and new and old != new:
        return [f"its mode goes from {old:o} to {new:o}"]
    if new and not old and new & stat.S_IXUSR:
        return ["it is executable"]
    return ["it is empty"] if is_same_text and not (change.old and change.new) else []
