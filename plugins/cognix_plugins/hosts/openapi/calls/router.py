"""From a concrete path to the operation that the app will take it for.

Servers disagree on how to read an odd path: some decode `%2F` before they route, ignore letter
case, or drop a suffix. A path is checked against each such reading. If one fits another
operation, the call is refused or gets the higher class.
"""

import contextlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import unquote

from attrs import frozen

from cognix.plugin import Misspelt

from ..spec.operations import PLACEHOLDER, Operation
from . import paths

MAX_PATH = 2000
MAX_PARTS = 64

_UNSAFE = re.compile(r"[/\\?#;\x00-\x1f\x7f-\x9f\ufffd\ud800-\udfff]|%(?:[0-9a-fA-F]{2}|[uU])")
_SUFFIX = re.compile(r"\.\w+$")
_INNER = "\0"
"""Stands for a slash inside a value while a path is matched. No path can hold it."""


@frozen
class Route:
    operation: Operation
    path: str
    """Built again from the segments that were matched, with `%2F` for a slash in a value."""
    values: Mapping[str, str]
    rivals: Sequence[Operation]
    """Others that the app might take it for. The call gets the highest class among them."""


class _Template:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.path = paths.template(operation)
        self.slots = paths.slots(operation)
        segments = self.path.split("/")[1:]
        self.literals = PLACEHOLDER.split(_loosen_all(segments))[::2]
        self.exact = _pattern(PLACEHOLDER.split(self.path)[::2])
        self.loose = _pattern(self.literals)
        self.precision = [
            2 if "{" not in segment else int(not PLACEHOLDER.fullmatch(segment))
            for segment in segments
            if segment
        ]

    def yields_to(self, other: "_Template") -> bool:
        if len(self.precision) != len(other.precision) or self.precision == other.precision:
            return False
        return all(mine <= its for mine, its in zip(self.precision, other.precision, strict=True))

    def stretched(self, other: "_Template", slashed: Sequence[int]) -> re.Pattern[str]:
        """Its pattern on a server where each placeholder that could span segments does.

        Those are its own such, and those that it shares with the `slashed` ones of `other`.
        """
        shared = [at for at in slashed if self.literals[: at + 1] == other.literals[: at + 1]]
        own = [at for at, slot in enumerate(self.slots) if slot.spans]
        return _pattern(self.literals, [*shared, *own])


class Router:
    def __init__(self, operations: Iterable[Operation]) -> None:
        self._all = [_Template(it) for it in operations]
        self._styled = [
            it
            for it in self._all
            if any(slot.parameter.style in ("label", "matrix") for slot in it.slots)
        ]
        self._templates: dict[tuple[str, int], list[_Template]] = defaultdict(list)
        for template in self._all:
            self._templates[template.operation.method, len(template.precision)].append(template)

    def find(self, method: str, path: str) -> Route:
        """The one operation that a call means. Raises `Misspelt` if there is none, or doubt."""
        segments = _segments(path)
        plain, size = "/" + "/".join(segments), sum(map(bool, segments))
        templates = self._templates.get((method, size), [])
        fitting = [it for it in templates if it.exact.fullmatch(plain)]
        best = max(fitting, key=lambda it: it.precision, default=None)

        readings = _readings(segments)
        rivals = [
            it
            for it in templates
            if it is not best
            and (it in fitting or any(map(it.loose.fullmatch, readings)))
            and not (best and it.yields_to(best))
        ]
        if not best and (method == "GET" or (method == "POST" and not rivals)):
            best = self._with_empty_value(method, plain, size)
            fitting = rivals if best else fitting
        for rival in rivals:
            if rival not in fitting and not (best and rival.precision == best.precision):
                raise Misspelt(
                    f"The app could take {method} {path} for {rival.operation}. "
                    "Spell the path exactly as api_search gives it."
                )
        if best is None:
            raise Misspelt(
                f"{method} {path} is not an operation of this API. Find one with api_search, "
                "and give its path with nothing in front."
            )
        path = _spelled(plain)
        given = paths.values(best.operation, path)
        _check_values(best, given)
        is_odd = _INNER in plain or "/." in plain  # less its suffix, `/notes/.json` is `/notes`
        if is_odd or paths.on_the_wire(best.operation, path) != path:
            rivals += self._misreadings(best, path, [value for _, value in given])
        values = {slot.name: value for slot, value in given}
        return Route(best.operation, path, values, [rival.operation for rival in rivals])

    def find_as_meant(self, method: str, path: str) -> Route:
        """Like `find`, for a path that may be written as it would be in a URL.

        Bare slashes are taken as part of a value only where that is known to span segments.
        Elsewhere they are more often a wrong path, so the refusal only offers that spelling.
        A last slash is added where the operation has one. It is never dropped: an empty id
        would then turn a call on one thing into a call on all.
        """
        path = self._unstyled(method, path)
        try:
            return self.find(method, path)
        except Misspelt as refusal:
            with contextlib.suppress(Misspelt):
                if (route := self.find(method, f"{path}/")).operation.path.endswith("/"):
                    return route
            if not (guess := self._joined(method, "/" + "/".join(_segments(path)))):
                raise
            slot, value, spelling = guess
            if slot.spans:
                return self.find(method, spelling)
            raise Misspelt(f"{refusal} If {value!r} is one value, write {spelling}") from None

    def _with_empty_value(self, method: str, plain: str, size: int) -> _Template | None:
        """The operation for `/contents/`, which is the top folder of `/contents/{path}`."""
        found = (
            it
            for it in self._templates.get((method, size + 1), [])
            if plain.endswith("/") and it.exact.fullmatch(plain + _INNER) and it.slots[-1].spans
        )
        return max(found, key=lambda it: it.precision, default=None)

    def _misreadings(self, best: _Template, path: str, values: list[str]) -> Iterator[_Template]:
        """The rivals of a path with a slash in a value, a style or a leading dot, or `Misspelt`."""
        method, sent = best.operation.method, paths.on_the_wire(best.operation, path)
        slashed = [at for at, value in enumerate(values) if "/" in value]
        decoded = unquote(sent).split("/")[1:]
        likely = _readings(decoded) if slashed else []
        if slashed and sent != path:
            likely += _readings([unquote(it).replace("/", _INNER) for it in sent.split("/")[1:]])
        careless = [
            *_readings([kept for it in decoded if (kept := it.partition(";")[0])]),
            *_readings([unquote(it).partition("/")[0] for it in path.split("/")[1:]]),
        ]
        everything = " ".join([*likely, *careless])
        for it in self._all:
            if it.literals == best.literals or not all(part in everything for part in it.literals):
                continue
            is_alike, stretched = it.operation.method == method, it.stretched(best, slashed)
            is_stretched = any(map(stretched.fullmatch, likely))
            is_careless = not it.yields_to(best) and any(map(it.loose.fullmatch, careless))
            if (
                any(map(it.loose.fullmatch, likely))
                or (is_stretched and sum(it.precision) > sum(best.precision))
                or (is_alike and is_careless and method != "GET")
            ):
                raise Misspelt(
                    f"The app could take {method} {path} for {it.operation}, so it is not sent."
                )
            if is_alike and (
                is_careless or is_stretched or any(map(stretched.fullmatch, careless))
            ):
                yield it

    def _joined(self, method: str, plain: str) -> tuple[paths.Slot, str, str] | None:
        """The likeliest placeholder to have been given bare slashes, its value, and the path."""
        found = []
        for it in self._all:
            if it.operation.method != method or not it.slots or not any(it.precision):
                continue
            literals = PLACEHOLDER.split(it.path)[::2]
            if not all(part in plain for part in literals):
                continue
            at = next((n for n, slot in enumerate(it.slots) if slot.spans), len(it.slots) - 1)
            match = _pattern(literals, [at]).fullmatch(plain)
            if match and "/" in match[at + 1] and self._may_hold_slashes(it, at):
                (start, end), value = match.span(at + 1), match[at + 1]
                spelling = _spelled(plain[:start] + value.replace("/", _INNER) + plain[end:])
                found.append(
                    (sum(it.precision), (it.slots[at], unquote(_spelled(value)), spelling))
                )
        return max(found, key=lambda it: it[0])[1] if found else None

    def _may_hold_slashes(self, template: _Template, at: int) -> bool:
        """After an item that has items of its own, more segments are a wrong path."""
        slot, shape = template.slots[at], template.literals
        is_parent = not shape[-1] and any(
            len(it.literals) > len(shape) and it.literals[: at + 1] == shape[: at + 1]
            for it in self._all
        )
        return _takes_slashes(slot) and (slot.spans or not is_parent)

    def _unstyled(self, method: str, path: str) -> str:
        """`/cars/5` for `/cars/;id=5` or `/cars/.5`, where the operation has that style."""
        for it in self._styled if len(path) <= MAX_PATH else ():
            if it.operation.method == method and (match := it.exact.fullmatch(path)):
                bare = map(_unstyled, it.slots, match.groups())
                literals = PLACEHOLDER.split(it.path)[::2]
                return "".join(map(str.__add__, literals, [*bare, ""]))
        return path


def _unstyled(slot: paths.Slot, value: str) -> str:
    style, is_exploded = slot.parameter.style, not slot.parameter.separator
    if style == "matrix" and value.startswith(";"):
        return ",".join(it.removeprefix(f"{slot.name}=") for it in value[1:].split(";"))
    if style == "label" and value.startswith("."):
        is_many = is_exploded and isinstance(paths.parsed(slot, "a=b"), list | dict)
        return value[1:].replace(".", ",") if is_many else value[1:]
    return value


def _takes_slashes(slot: paths.Slot) -> bool:
    shape = slot.parameter.schema
    is_text = {"string", "array"} & {*shape.get("type", ["string"])}
    return bool(is_text) and shape.get("format") != "uuid"


def _check_values(template: _Template, given: Sequence[tuple[paths.Slot, str]]) -> None:
    for slot, value in given:
        if slot.name.startswith("*") and value in ("*", "**"):
            raise Misspelt(f"Put a real value in place of {value} in the path.")
        if slot.parameter.style == "label" and value.startswith("."):
            raise Misspelt(f"`{slot.name}` cannot start with a dot.")
        if "/" in value and not (_takes_slashes(slot) and any(template.precision)):
            raise Misspelt(f"`{slot.name}` of {template.operation} cannot hold a slash.")
        if slot.spans and value and "" in value.split("/"):
            raise Misspelt(f"Give `{slot.name}` with no slash at either end, and none doubled.")
        if not all(_loosen(it) for it in value.split("/") if it):
            raise Misspelt(f"No part of `{slot.name}` may be only dots.")


def _segments(path: str) -> list[str]:
    if len(path) > MAX_PATH or unquote(path).count("/") > MAX_PARTS:
        raise Misspelt(f"The path is over {MAX_PATH} characters or {MAX_PARTS} parts.")
    if not path.startswith("/") or "//" in path:
        raise Misspelt("The path must be like /notes/4: no scheme, host or empty part.")
    if "?" in path:
        raise Misspelt("The path cannot hold a query. Pass it in `query`.")
    segments = [unquote(segment) for segment in path.split("/")[1:]]
    for part in filter(None, "/".join(segments).split("/")):
        if _UNSAFE.search(unicodedata.normalize("NFKC", part)) or not _loosen(part):
            raise Misspelt(
                f"The path cannot hold {part!a}: a part may not be only dots, be encoded "
                "twice, or contain \\ ? # ; or a control character."
            )
        if PLACEHOLDER.fullmatch(part) and '"' not in part:
            raise Misspelt(f"Put a real value in place of {part} in the path.")
    return [segment.replace("/", _INNER) for segment in segments]


def _spelled(plain: str) -> str:
    return "/".join(paths.encode(it.replace(_INNER, "/")) for it in plain.split("/"))


def _readings(segments: Sequence[str]) -> list[str]:
    loose = _loosen_all(segments)
    return [loose, _SUFFIX.sub("", loose).rstrip("/.")]  # many routers drop a suffix like .json


def _loosen_all(segments: Sequence[str]) -> str:
    return "/".join(map(_loosen, segments)).rstrip("/")


def _loosen(segment: str) -> str:
    """A segment as the most forgiving router would read it."""
    letters = unicodedata.normalize("NFKD", segment).upper().casefold()
    kept = (char for char in letters if unicodedata.category(char) not in ("Mn", "Cf"))
    return "".join(kept).strip().rstrip(". ")


def _pattern(literals: Sequence[str], spanning: Sequence[int] = ()) -> re.Pattern[str]:
    """What matches the literals with a value between each two."""
    gaps = ["(.+)" if at in spanning else "([^/]+)" for at in range(len(literals) - 1)]
    return re.compile(
        "".join(re.escape(it) + gap for it, gap in zip(literals, [*gaps, ""], strict=True))
    )
