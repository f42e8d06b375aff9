"""From a concrete path to the operation that the app will take it for.

Servers disagree on how to read an odd path, so a path that could be read in two ways is refused.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote, unquote

from attrs import frozen

from cognix.plugin import Refused

from ..spec.operations import PLACEHOLDER, Operation

MAX_PATH = 2000

_UNSAFE = re.compile(r"[/\\?#;\x00-\x1f\x7f-\x9f\ufffd\ud800-\udfff]|%(?:[0-9a-fA-F]{2}|[uU])")


@frozen
class Route:
    operation: Operation
    path: str
    """As it is sent: built again from the segments that were matched."""
    values: Mapping[str, str]
    rivals: Sequence[Operation]
    """Others that fit the path just as well. The call gets the highest class among them."""


class _Template:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        segments = operation.path.split("/")[1:]
        self.exact = _pattern(operation.path)
        self.loose = _pattern("/".join(map(_loosen, segments)).rstrip("/"))
        self.precision = [
            2 if "{" not in segment else int(not PLACEHOLDER.fullmatch(segment))
            for segment in segments
            if segment
        ]

    def yields_to(self, other: "_Template") -> bool:
        pairs = zip(self.precision, other.precision, strict=True)
        return self.precision != other.precision and all(mine <= its for mine, its in pairs)


class Router:
    def __init__(self, operations: Iterable[Operation]) -> None:
        self._templates: dict[tuple[str, int], list[_Template]] = defaultdict(list)
        for template in map(_Template, operations):
            self._templates[template.operation.method, len(template.precision)].append(template)

    def find(self, method: str, path: str) -> Route:
        """The one operation that a call means. Raises `Refused` if there is none, or doubt."""
        segments = _segments(path)
        plain = "/" + "/".join(segments)
        templates = self._templates.get((method, sum(map(bool, segments))), [])
        fitting = {it: match for it in templates if (match := it.exact.fullmatch(plain))}
        best = max(fitting, key=lambda it: it.precision, default=None)

        loose = "/".join(map(_loosen, segments)).rstrip("/")
        readings = loose, re.sub(r"\.\w+$", "", loose)  # many routers drop a suffix like .json
        rivals = [
            it
            for it in templates
            if it is not best
            and (it in fitting or any(map(it.loose.fullmatch, readings)))
            and not (best and it.yields_to(best))
        ]
        for rival in rivals:
            if rival not in fitting and not (best and rival.precision == best.precision):
                raise Refused(
                    f"The app could take {method} {path} for {rival.operation}. "
                    "Spell the path exactly as api_search gives it."
                )
        if best is None:
            raise Refused(
                f"{method} {path} is not an operation of this API. Find one with api_search, "
                "and give its path with nothing in front."
            )
        names = PLACEHOLDER.findall(best.operation.path)
        return Route(
            best.operation,
            "/" + "/".join(quote(segment, safe=":@,=$") for segment in segments),
            dict(zip(names, fitting[best].groups(), strict=True)),
            [rival.operation for rival in rivals],
        )


def _segments(path: str) -> list[str]:
    if len(path) > MAX_PATH:
        raise Refused(f"The path is over {MAX_PATH} characters.")
    if not path.startswith("/") or "//" in path:
        raise Refused("The path must be like /notes/4: no scheme, host or empty part.")
    if "?" in path:
        raise Refused("The path cannot hold a query. Pass it in `query`.")
    segments = [unquote(segment) for segment in path.split("/")[1:]]
    for segment in filter(None, segments):
        if _UNSAFE.search(unicodedata.normalize("NFKC", segment)) or not _loosen(segment):
            raise Refused(
                f"The path cannot hold {segment!a}: a part may not be only dots, be encoded "
                "twice, or contain / \\ ? # ; or a control character."
            )
        if PLACEHOLDER.fullmatch(segment):
            raise Refused(f"Put a real value in place of {segment} in the path.")
    return segments


def _loosen(segment: str) -> str:
    """A segment as the most forgiving router would read it."""
    letters = unicodedata.normalize("NFKD", segment).upper().casefold()
    kept = (char for char in letters if unicodedata.category(char) not in ("Mn", "Cf"))
    return "".join(kept).strip().rstrip(". ")


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile("([^/]+)".join(map(re.escape, PLACEHOLDER.split(template)[::2])))
