"""Turns a script's values into JSON. A small value can stand for a huge one, so this counts."""

import math
from collections.abc import Callable
from datetime import date

from attrs import define, field

from cognix.plugin import Json, ToolError

_MAX_DEPTH = 32
_MAX_BITS = 1000


@define
class Budget:
    """Converts values until they add up to `limit` characters."""

    _limit: int
    _subject: str
    _advice: str
    _used: int = field(init=False, default=0)

    def exact(self, value: object) -> Json:
        """For a call, where a value that JSON lacks is a mistake."""
        return self._convert(value, _MAX_DEPTH, _refuse)

    def shown(self, value: object) -> Json:
        return self._convert(value, _MAX_DEPTH, _in_words)

    def _convert(self, value: object, depth: int, other: Callable[[object], str]) -> Json:
        if depth < 0:
            raise ToolError(f"{self._subject} nested more than {_MAX_DEPTH} deep.")
        self._spend(1)
        match value:
            case dict():
                return {
                    self._key(key, depth, other): self._convert(item, depth - 1, other)
                    for key, item in value.items()
                }
            case list() | tuple() | set() | frozenset():
                return [self._convert(item, depth - 1, other) for item in value]
            case int() if value.bit_length() > _MAX_BITS:
                raise ToolError(f"{self._subject} holding a number that is too large.")
            case float() if not math.isfinite(value):
                value = other(value)
            case None | str() | int() | float():
                pass
            case date():
                value = value.isoformat()
            case _:
                value = other(value)
        self._spend(len(str(value)) + 2 * isinstance(value, str))
        return value

    def _key(self, key: object, depth: int, other: Callable[[object], str]) -> str:
        return str(self._convert(key, depth - 1, other))

    def _spend(self, characters: int) -> None:
        self._used += characters
        if self._used > self._limit:
            raise ToolError(f"{self._subject} over {self._limit:,} characters. {self._advice}")


def _refuse(value: object) -> str:
    hint = " Call .decode() on it." * isinstance(value, bytes)
    raise ToolError(f"A call takes JSON values, and not this {type(value).__name__}.{hint}")


def _in_words(value: object) -> str:
    return repr(value) if isinstance(value, bytes | float) else f"({type(value).__name__})"
