"""Holds an agent's request to write against the real files. The functions block.

A CLI may describe an edit by a fragment, by a text that it has garbled, or as if the file were
new, and it may write over whatever was saved since it asked. So Cognix reads the files itself.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import trio
from attrs import asdict, evolve

from cognix._mail.gate import Writing
from cognix._model.json_values import storable
from cognix._timeline.cards import within
from cognix._timeline.diffs import common_start
from cognix.plugin import Edit, NotTextError, Permission, decode_text, is_private

_READ_BYTES = 16 * 2**20
_REPLACED_CHARACTERS = 200_000
_MARGIN_LINES = 200
"""Kept around a change, so that a secret of many lines beside it is still recognised."""
_UNSHOWN = "(all that the file holds now)"


class Unfit(Exception):
    """No true card can be drawn for the request."""


def checked(request: Permission, folder: Path, env: Mapping[str, str]) -> Writing:
    """The request with the files' own texts, or with the reason why it cannot be allowed."""
    names = tuple(dict.fromkeys([*(edit.path for edit in request.edits), *request.writes]))
    digests = {name: _digest(folder / name) for name in names}
    writing = Writing(
        **asdict(evolve(request, writes=names), recurse=False),
        private=any(is_private(folder / name, folder, env) for name in names),
        staleness=partial(trio.to_thread.run_sync, _staleness, folder, digests),
    )
    if writing.private and request.edits:  # a CLI's arguments may quote the neighbouring lines
        writing = evolve(writing, arguments={"paths": list(names)})
    try:
        return evolve(writing, edits=tuple(map(for_a_card, _real_edits(request, folder))))
    except (Unfit, OSError, ValueError) as error:
        return evolve(writing, edits=(), refusal=storable(str(error)))


def without_carriage_returns(edit: Edit) -> Edit:
    """Line endings are shown only if the edit changes them, or if they are mixed."""
    if _is_crlf(edit.before) and _is_crlf(edit.after):
        return evolve(edit, before=_with_lf(edit.before), after=_with_lf(edit.after))
    return edit


def _digest(path: Path) -> tuple[str, bytes] | None:
    """Where the path leads, and what is there."""
    try:
        real = os.path.realpath(path)
        if not path.is_file():
            return real, b"other" if path.exists() else b"absent"
        with path.open("rb") as file:
            return real, hashlib.file_digest(file, "sha256").digest()
    except (OSError, ValueError):
        return None


def _staleness(folder: Path, digests: Mapping[str, object]) -> str | None:
    changed = [within(folder, name) for name in digests if _digest(folder / name) != digests[name]]
    return storable(f"{', '.join(changed)} changed after the card was drawn.") if changed else None


def _real_edits(request: Permission, folder: Path) -> Iterator[Edit]:
    by_file: dict[str, list[Edit]] = {}
    for edit in request.edits:
        before, after = (it.removeprefix("\ufeff") for it in (edit.before, edit.after))
        by_file.setdefault(edit.path, []).append(evolve(edit, before=before, after=after))
    others = {name: text_of(folder, name) for name in request.writes if name not in by_file}
    for name, edits in by_file.items():
        if not edits[-1].before:
            yield _overwriting(folder, edits[-1])
        elif (real := _applied(edits, text_of(folder, name))) is not None:
            yield from real
        elif moved := next(filter(None, (_applied(edits, it) for it in others.values())), None):
            yield from (_overwriting(folder, Edit(name, "", "")), *moved)
        else:
            raise Unfit(f"{within(folder, name)} does not hold the text that the edit replaces.")


def text_of(folder: Path, name: str) -> str:
    """With the file's own line endings. It is empty if there is no file."""
    path, shown = folder / name, within(folder, name)
    if not path.is_file():
        return ""
    if path.stat().st_size > _READ_BYTES:
        raise Unfit(f"{shown} is over the limit of 16 MiB, too large to check.")
    data = path.read_bytes()
    try:
        decode_text(data, shown)
    except NotTextError as error:
        raise Unfit(f"The edit could damage the file. {error}") from None
    return data.decode(json.detect_encoding(data))


def _overwriting(folder: Path, edit: Edit) -> Edit:
    try:
        old = text_of(folder, edit.path)
    except Unfit:
        if "\ufffd" in edit.after:  # it would write back what it could not read
            raise
        old = _UNSHOWN
    is_inside = Path(os.path.realpath(folder / edit.path)).is_relative_to(folder)
    is_shown = not old or (is_inside and len(old) <= _REPLACED_CHARACTERS)
    return evolve(edit, before=old if is_shown else _UNSHOWN)


def _applied(edits: Sequence[Edit], old: str) -> Sequence[Edit] | None:
    """One edit of the whole text, or None if the text does not hold what the edits replace.

    If a fragment stands in several places, only the CLI knows which it means, so the fragments
    are given back as they are.
    """
    if not any("\r" in edit.before + edit.after for edit in edits):
        old = _with_lf(old)  # a CLI that describes a file so keeps its endings
    new, is_placed = old, True
    for edit in edits:
        before, after = edit.before, edit.after
        if edit.takes_line_break and f"{before}\n" in old:
            before += "\n"
        if before not in old and old.endswith(before.removesuffix("\n")):
            before = before.removesuffix("\n")  # a patch ends even the last line
        if not before or before not in old:
            return None
        is_placed &= edit.everywhere or new.count(before) == 1
        new = new.replace(before, after)
    return [Edit(edits[0].path, old, new)] if is_placed else edits


def for_a_card(edit: Edit) -> Edit:
    """Lines far from any change are dropped, or left blank where they keep the numbering."""
    edit = without_carriage_returns(edit)
    old, new = edit.before.split("\n"), edit.after.split("\n")
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    head, tail = max(head - _MARGIN_LINES, 0), max(tail - _MARGIN_LINES, 0)
    before, after = ("\n" * head + "\n".join(it[head : len(it) - tail]) for it in (old, new))
    return evolve(edit, before=before, after=after)


def _is_crlf(text: str) -> bool:
    return text.count("\n") == text.count("\r\n")


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")
