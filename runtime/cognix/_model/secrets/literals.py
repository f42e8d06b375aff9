"""Reads one value out of a text: where it ends, and whether it is a program's expression."""

import re
from collections.abc import Iterator

from .names import Kind
from .patterns import pattern
from .spans import REDACTED, Span
from .values import JUDGED, SCHEME, Look, Tie, is_secret, look_of

QUOTE = r"""(?:\\{0,7}+["'`]|&quot;|%22)"""
"""A quote, also as it is escaped inside another string."""

_QUOTED = pattern(
    rf"""[bfru@]?(?P<quote>"{{3}}|{QUOTE}|[“‘])"""
    rf"{SCHEME}(?P<value>(?:(?!(?P=quote)|[“”‘’])(?:\\.|[^\n]))*+)"
)
# The quote may have closed a string that holds the name, as in `"token: " + token`.
_BETWEEN_STRINGS = pattern(r"[\s,;)\]}]|[+.].*[+.]$|\.\w+\(")

_CHARACTER = r"""(?:[^\s"'`<\\]|(?<=\w)["'`](?=\w)|<(?!/|br)|\\(?![nrt"'\\]))"""
_BARE = pattern(
    rf"(?:\*\*(?!\*))?{SCHEME}(?P<value>(?:<[\w -]{{1,60}}>|{_CHARACTER}){{1,{JUDGED}}}+)"
)
_REST = pattern(f"(?:(?![&;]){_CHARACTER})*+")
_NEXT_FIELD = pattern(r"(?:[&,;]|&amp;)[A-Za-z_][\w.-]{1,40}[=:]|;[A-Z][a-z]+$|%26")

_ELEMENT_TEXT = pattern(r"\s*+(?:<!\[CDATA\[)?(?P<value>[^<>]*?[^\s<>])(?:\]\]>)?\s*+</")
_EXPRESSION = pattern(
    r"[&*!$@(\[{-]*+(?P<head>[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+)"
    r"(?:(?P<call>!?[(\[<{]|[)\]]++[.\[])[^!@#^~]*+|[)\]}?!,;:].*+)?"
)


def secret_at(text: str, position: int, kind: Kind, tie: Tie) -> Iterator[Span]:
    """The span of the value, quoted or not, that begins at a position, if it is a secret."""
    if span := quoted_at(text, position):
        if is_secret(text[slice(*span)], kind, tie):
            yield span
    elif (span := bare_at(text, position)) and is_secret(text[slice(*span)], kind, tie):
        yield to_its_end(text, span)


def secret_in_element(text: str, position: int, kind: Kind) -> Iterator[Span]:
    """The span of the text between a position and a closing tag, if it is a secret."""
    found = _ELEMENT_TEXT.match(text, position)
    if found and is_secret(found["value"], kind, Tie.ASSIGNED):
        yield found.span("value")


def quoted_at(text: str, position: int) -> Span | None:
    """The inside of the string that begins at a position."""
    if not (found := _QUOTED.match(text, position)):
        return None
    start, end = found.span("value")
    is_closing = _BETWEEN_STRINGS.match(text, start, min(end, start + JUDGED))
    return (start, start) if is_closing else (start, end)


def bare_at(text: str, position: int, *, in_query: bool = False) -> Span | None:
    """The unquoted word that begins at a position, without the next field or punctuation.

    Only as much is read as is judged, so a long word that holds many names is not read many times.
    """
    found = _BARE.match(text, position)
    if not found or found["value"].startswith(REDACTED):
        return None
    start, value = found.start("value"), found["value"]
    if len(value) >= JUDGED and not (in_query and "&" in value) and not _NEXT_FIELD.search(value):
        return found.span("value")
    value = value.partition("&")[0] if in_query else _NEXT_FIELD.split(value, maxsplit=1)[0]
    value = value.rstrip(".,;:?").removesuffix("**")
    for opening, closing in "{}", "[]", "()", "<>":
        if opening not in value:
            value = value.rstrip(closing + ".,;")
    return (start, start + len(value)) if value else None


def to_its_end(text: str, span: Span) -> Span:
    """The whole of a word that `bare_at` read the start of."""
    start, end = span
    rest = _REST.match(text, end) if end - start >= JUDGED else None
    return start, rest.end() if rest else end


def is_expression(value: str) -> bool:
    """Whether an unquoted value is a call, a subscript or an attribute."""
    if value.startswith(("(", "[")):  # the start of a tuple, a list or some parameters
        return (
            len(value) < 8 or look_of(value[1:]) < Look.MIXED or is_expression(value.lstrip("(["))
        )
    found = _EXPRESSION.fullmatch(value)
    if not found or re.search(r"[)\]]\w", value):
        return False
    is_attribute = not found["head"].isidentifier()
    if is_attribute and value.endswith(")"):
        return True
    return bool(found["call"] or is_attribute) and all(
        look_of(part) < Look.SCRAMBLED for part in re.findall(r"\w{8,}", value[:JUDGED])
    )
