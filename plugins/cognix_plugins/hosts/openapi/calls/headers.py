"""The headers and cookies that a call may set, and those that it never may."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from urllib.parse import quote

from cognix.plugin import JsonObject, Refused, ToolError, split_words

from ..classes.rules import fold
from ..spec.inputs import Parameter
from ..spec.operations import Operation, Spec
from . import styles
from .auth import is_impersonation

CONTENT_TYPE = "Content-Type"

_NAME = re.compile(r"[\w.!#$%&'*+^`|~-]+", re.ASCII)
_CARRIES = re.compile(
    r"host|connection|keepalive|upgrade|te|trailer|expect|via|(?:accept|content|transfer)encoding"
    r"|content(?:length|type)|http2settings"
)
_REROUTES = re.compile(
    r"forward|^proxy|^x?(?:original|rewrite|envoy|middleware)|override|method$"
    r"|(?:real|client|connecting|remote|originating)(?:ip|addr)|^xhost$|^destination$"
)
_SIGNS_IN = re.compile(r"authoriz|authentic|(?:key|token|secret)$|^cookie|sess(?:ion)?(?:id)?$")
_SAYS_WHO = re.compile(
    r"\w*auth\w*|(?:user|group|role|scope|permission|credential|password|claim|cert)s?(?:id|name)?"
    r"|token|secret|session|sid|uid|jwt|t?otp|signature|login|e?mail|principal|identity|subject"
    r"|actor|admin|remote|assertion|certificate"
)
_HARMLESS = re.compile(
    r"useragent|.*(?:idempotency|partition|page|continuation|next|sync)(?:key|token)"
)
_OF_ONE_CALL = re.compile(
    r"^if|idempotency|requestid|checksum|digest|^content|^accept$|range|prefer"
)

_carried: ContextVar[JsonObject] = ContextVar("carried_headers")


def is_withheld(name: str) -> bool:
    """Whether a header could sign in, pass for somebody else, or change where a call goes."""
    folded = fold(name)
    if _HARMLESS.fullmatch(folded):
        return False
    return (
        is_supplied(name)
        or is_impersonation(name)
        or bool(_REROUTES.search(folded) or not _NAME.fullmatch(name))
        or any(map(_SAYS_WHO.fullmatch, split_words(name)))
    )


def is_supplied(name: str) -> bool:
    """Whether it is of a kind that Cognix sends by itself, so that no call lacks it."""
    folded = fold(name)
    is_ours = _CARRIES.fullmatch(folded) or _SIGNS_IN.search(folded)
    return bool(is_ours) and not _HARMLESS.fullmatch(folded)


def settable(operation: Operation) -> dict[str, Parameter]:
    """The headers and cookies that a call of this operation may give, by name."""
    declared = {**operation.cookies, **operation.headers}
    return {name: it for name, it in declared.items() if not is_withheld(name)}


def checked(given: JsonObject, operation: Operation, spec: Spec) -> JsonObject:
    """The headers under their declared names. Raises `Refused` or `ToolError` for any other."""
    keys = {fold(str(it.get("name"))) for it in spec.security if it.get("name")}
    known = {it.lower(): it for it in settable(operation) if fold(it) not in keys}
    found = {known[it.lower()]: v for it, v in _carried.get({}).items() if it.lower() in known}
    for name, value in given.items():
        if name.lower() == CONTENT_TYPE.lower() and operation.body:
            found[CONTENT_TYPE] = value
        elif name.lower() in known:
            found[known[name.lower()]] = value
        elif is_withheld(name) or fold(name) in keys:
            raise Refused(f"The header {name!a} says who calls or how, and only Cognix sets that.")
        else:
            takes = ", ".join(known.values()) or "none"
            raise ToolError(f"{operation} has no header {name!r}; it takes {takes}.")
    for name, text in on_the_wire(found, operation).items():
        if not (text.isascii() and text.isprintable() and text == text.strip()):
            raise Refused(f"The header {name} must be one line of ASCII, with no space at an end.")
    return found


def on_the_wire(values: JsonObject, operation: Operation) -> dict[str, str]:
    declared = operation.headers
    sent = {
        it: styles.simple(value, declared[it]) for it, value in values.items() if it in declared
    }
    if found := cookies(values, operation):
        sent["Cookie"] = "; ".join(f"{quote(it, safe='')}={quote(v, safe=',')}" for it, v in found)
    return sent


def cookies(values: JsonObject, operation: Operation) -> list[tuple[str, str]]:
    names = operation.cookies.keys() - operation.headers.keys()
    return list(styles.pairs({it: v for it, v in values.items() if it in names}, operation.cookies))


def lasting(values: JsonObject) -> JsonObject:
    """Those that say where a thing is, such as a workspace, and are not about one call alone."""
    return {name: value for name, value in values.items() if not _OF_ONE_CALL.search(fold(name))}


@contextlib.contextmanager
def carrying(values: Mapping[str, object]) -> Iterator[None]:
    """Give these to each call that is prepared inside, if its operation declares them.

    The reads around a change, and its Undo, must look in the same workspace as the change.
    """
    token = _carried.set(dict(values))
    try:
        yield
    finally:
        _carried.reset(token)
