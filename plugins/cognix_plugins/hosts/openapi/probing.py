"""Proves where an API starts, and how to sign in to it, by class 0 GETs alone."""

import contextlib
import enum
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import trio
from attrs import evolve, frozen

from cognix.plugin import ConfigError, HostConfig, OutcomeUnknown, Risk, ToolError

from .calls import auth
from .calls.request import Catalog, Request
from .calls.transport import Reply, exchange, origin
from .spec.operations import Operation

T = TypeVar("T")
U = TypeVar("U")

SECONDS = 4.0
NOWHERE = "/cognix/no/such/path"
"""What an app answers here, it answers to anything."""

_READS = 5
_TRIES = 3
_BYTES = 2**18
_WHO_AM_I = re.compile(r"/(?:me|user|self|whoami|myself|current[-_]?user|account|profile)/?$", re.I)
_OFTEN_PUBLIC = re.compile(r"health|ping|ready|live|version|schema|spec|openapi|swagger|auth", re.I)
_COSTLY = re.compile(r"admin|event|stream|watch|log|export|download|backup|metrics|/all\b", re.I)
_LOGIN = re.compile(r"log[-_]?[io]n|sign[-_]?in|auth|sso", re.IGNORECASE)


class Standing(enum.Enum):
    WORKS = enum.auto()
    LIMITED = enum.auto()
    """The app knows the token, which has no right to the reads that were tried."""
    NO_TOKEN = enum.auto()
    WRONG_TOKEN = enum.auto()
    NO_API = enum.auto()
    FAILING = enum.auto()
    DOWN = enum.auto()
    UNTRIED = enum.auto()
    """No read can be made without arguments."""


@frozen
class Finding:
    standing: Standing
    url: str
    """The base that works, else the likeliest."""
    evidence: str = ""
    """The call, and what came of it."""
    scheme: str | None = None
    """With which the app took the token, for a read that it refuses without."""


@frozen
class _Answer:
    read: Request
    reply: Reply
    works: bool

    @property
    def said(self) -> tuple[int, bytes]:
        return self.reply.status, self.reply.data

    def __str__(self) -> str:
        reply = self.reply
        if self.works or not reply.ok:
            return f"{self.read} answered {reply.status}"
        return f"{self.read} gave {'a web page' if is_page(reply) else 'what any path gives'}"


@frozen
class _Survey:
    """What the reads gave at one base."""

    url: str
    answers: Sequence[_Answer]
    nowhere: Reply | None

    @property
    def working(self) -> list[_Answer]:
        return [it for it in self.answers if it.works]

    @property
    def denied(self) -> list[_Answer]:
        return [it for it in self.answers if is_denial(it.reply)]

    @property
    def wants_sign_in(self) -> bool:
        """One 403 among many reads is only a part of the app that is switched off."""
        is_asked = any(it.reply.status == 401 for it in self.denied)
        return is_asked or len(self.denied) >= max(len(self.working), 1)

    @property
    def likelihood(self) -> tuple[int, int]:
        """That the API starts here. A refusal that any path gets is the weakest sign."""
        usual = self.nowhere and self.nowhere.status
        refused = [it for it in self.denied if it.reply.status >= 400]
        own = [it for it in refused if it.reply.status != usual]
        return len(self.working) + len(own), len(refused)


def is_page(reply: Reply) -> bool:
    begins_so = reply.data.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html"))
    return begins_so or (
        "html" in reply.headers.get("content-type", "") and b"<" in reply.data[:99]
    )


def is_denial(reply: Reply) -> bool:
    """Whether the app asks for a sign-in, which some do by a redirect."""
    to_login = _LOGIN.search(reply.headers.get("location", "").partition("?")[0])
    return reply.status in (401, 403) or (300 <= reply.status < 400 and bool(to_login))


async def each(function: Callable[[T], Awaitable[U]], items: Sequence[T]) -> list[U]:
    """The function's results for all the items, which it is given at once."""
    results: dict[int, U] = {}

    async def run(index: int) -> None:
        results[index] = await function(items[index])

    async with trio.open_nursery() as tasks:
        for index in range(len(items)):
            tasks.start_soon(run, index)
    return [results[index] for index in range(len(items))]


async def get(url: str, credential: auth.Credential | None = None) -> Reply | str:
    """The reply, or why none came in time."""
    with trio.move_on_after(SECONDS):
        try:
            return await exchange("GET", url, {}, limit=_BYTES, credential=credential)
        except (ToolError, OutcomeUnknown) as error:
            return str(error)
    return f"{origin(url)} did not answer within {SECONDS:g} seconds."


def credentials(config: HostConfig, schemes: Sequence[str]) -> dict[str, auth.Credential]:
    """The host's token in each scheme that it can be used with."""
    found: dict[str, auth.Credential] = {}
    for scheme in schemes:
        with contextlib.suppress(ConfigError):  # as basic does, with no password
            if (made := auth.credential(config.token_file, scheme)) and made not in found.values():
                found[scheme] = made
    return found


def first_scheme(config: HostConfig, catalog: Catalog) -> str:
    return config.auth or catalog.classes.about.auth or auth.infer_scheme(catalog.spec)


class Prober:
    """Tries one app. Every base that it is given must be on the origin that the owner named."""

    def __init__(self, config: HostConfig, catalog: Catalog) -> None:
        self._config, self._catalog = config, catalog
        self._reads = _harmless_reads(catalog)
        self._schemes = [first_scheme(config, catalog), *auth.candidates(catalog.spec)]

    async def check(self, others: Sequence[str] = (), refused: Finding | None = None) -> Finding:
        """Try the host as it is set up. Only if that fails, try other schemes and `others` too.

        `refused` is what an earlier check found, if the app took this token in no scheme.
        """
        url, scheme = self._catalog.url, self._schemes[0]
        credential = credentials(self._config, [scheme]).get(scheme)
        if credential and await self._is_turned_away(url, credential, 1 if refused else _TRIES):
            return refused or await self.find([url, *others], sparing=True)
        survey = await self._survey(url, credential) if self._reads else None
        if isinstance(survey, str):
            return Finding(Standing.DOWN, url, survey)
        if survey and survey.working and not survey.wants_sign_in:
            return Finding(Standing.WORKS, url, str(survey.working[0]))
        return (survey and survey.denied and refused) or await self.find([url, *others])

    async def find(self, bases: Sequence[str], *, sparing: bool = False) -> Finding:
        """The base and the scheme with which a read works. `bases` has the likeliest first.

        With `sparing`, a scheme that is refused at one base is tried at no other.
        """
        if not self._reads:
            return Finding(Standing.UNTRIED, bases[0])
        surveys: list[_Survey] = []
        for url in dict.fromkeys(bases):
            if isinstance(survey := await self._survey(url, None), str):
                if not surveys:
                    return Finding(Standing.DOWN, url, survey)
                continue
            surveys.append(survey)
            if survey.likelihood[0] * 2 > len(self._reads):
                break
        surveys.sort(key=lambda it: it.likelihood, reverse=True)
        best, signed = surveys[0], credentials(self._config, self._schemes)
        likely = surveys[:1] if best.likelihood[0] else surveys
        if found := await self._sign_in(likely, signed, sparing):
            return found
        if best.wants_sign_in:
            standing = Standing.WRONG_TOKEN if signed else Standing.NO_TOKEN
            return Finding(standing, best.url, str(best.denied[0]))
        if best.working:
            return await self._with_no_sign_in(best, signed)
        is_failing = all(it.reply.status >= 500 for it in best.answers)
        standing = Standing.FAILING if is_failing else Standing.NO_API
        return Finding(standing, best.url, str(best.answers[0]))

    async def _is_turned_away(self, url: str, credential: auth.Credential, tries: int) -> bool:
        """By one read at a time, since an app may count refusals. A 403 may be for one alone."""
        for read in self._reads[:tries]:
            reply = await get(url + read.target, credential)
            if isinstance(reply, str) or not is_denial(reply):
                return False
            if reply.status != 403:
                break
        return bool(self._reads)

    async def _sign_in(
        self, surveys: Sequence[_Survey], signed: dict[str, auth.Credential], sparing: bool
    ) -> Finding | None:
        """It makes few wrong attempts, since an app may count them."""
        nearest = None
        for scheme, credential in signed.items():
            now: _Answer | str | None = None
            for survey in surveys:
                if sparing and isinstance(now, _Answer) and is_denial(now.reply):
                    break
                hidden = [] if survey.working or scheme != self._schemes[0] else survey.answers
                for tries, before in enumerate(survey.denied or hidden, 1):
                    now = await self._ask(survey.url, before.read, credential, survey.nowhere)
                    if isinstance(now, str):
                        return Finding(Standing.DOWN, survey.url, now)
                    if now.works and await self._is_no_catch_all(survey.url, now, credential):
                        return Finding(Standing.WORKS, survey.url, str(now), scheme)
                    if not nearest and (near := await _got_in(survey.url, before, now, credential)):
                        nearest = Finding(near, survey.url, str(now), scheme)
                    is_ignored = scheme != self._schemes[0] and now.said == before.said
                    if now.reply.status == 401 or ((tries == _TRIES or is_ignored) and not nearest):
                        break
            if nearest:
                break
        return nearest

    async def _with_no_sign_in(self, open_: _Survey, signed: dict[str, auth.Credential]) -> Finding:
        """Every read works for anyone. A token would still be sent, so it must do no harm."""
        found = Finding(Standing.WORKS, open_.url, str(open_.working[0]))
        for credential in list(signed.values())[:1]:
            now = await self._ask(open_.url, open_.working[0].read, credential, open_.nowhere)
            if not isinstance(now, str) and is_denial(now.reply):
                return evolve(found, standing=Standing.WRONG_TOKEN, evidence=str(now))
        return found

    async def _is_no_catch_all(self, url: str, got: _Answer, credential: auth.Credential) -> bool:
        return _works(got.reply, await self._nowhere(url, credential))

    async def _survey(self, url: str, credential: auth.Credential | None) -> _Survey | str:
        async def ask(read: Request | None) -> Reply | str | None:
            return await (
                get(url + read.target, credential) if read else self._nowhere(url, credential)
            )

        *replies, last = await each(ask, [*self._reads, None])
        nowhere = last if isinstance(last, Reply) else None
        answers = [
            _Answer(read, reply, _works(reply, nowhere))
            for read, reply in zip(self._reads, replies, strict=True)
            if isinstance(reply, Reply)
        ]
        return _Survey(url, answers, nowhere) if answers else str(replies[0])

    async def _ask(
        self, url: str, read: Request, credential: auth.Credential, nowhere: Reply | None
    ) -> _Answer | str:
        reply = await get(url + read.target, credential)
        return reply if isinstance(reply, str) else _Answer(read, reply, _works(reply, nowhere))

    async def _nowhere(self, url: str, credential: auth.Credential | None) -> Reply | None:
        if self._catalog.operation("GET", NOWHERE):  # it would be a real call, of any class
            return None
        reply = await get(url + NOWHERE, credential)
        return None if isinstance(reply, str) else reply


async def _got_in(
    url: str, before: _Answer, now: _Answer, credential: auth.Credential
) -> Standing | None:
    """Why a read failed, if the app shows all the same that it knows the token."""
    if is_denial(before.reply) and now.reply.status == 404:
        standing = Standing.NO_API
    elif (before.reply.status, now.reply.status) == (401, 403):
        standing = Standing.LIMITED
    else:
        return None
    parts = credential.headers, credential.query
    spoiled = auth.Credential(*({name: f"{it}0" for name, it in part.items()} for part in parts))
    other = await get(url + now.read.target, spoiled)
    return standing if isinstance(other, Reply) and other.status != now.reply.status else None


def _works(reply: Reply, nowhere: Reply | None) -> bool:
    is_catch_all = nowhere is not None and nowhere.ok and _shape(nowhere) == _shape(reply)
    return reply.ok and not is_page(reply) and not is_catch_all


def _shape(reply: Reply) -> object:
    value = reply.value()
    return is_page(reply), sorted(value) if isinstance(value, dict) else type(value)


def _harmless_reads(catalog: Catalog) -> list[Request]:
    """A few class 0 GETs that need no argument. Those likeliest to need a sign-in come first."""
    plain = [it for it in catalog.spec.operations if it.method == "GET" and "{" not in it.path]
    paths = [catalog.classes.about.check, *(it.path for it in sorted(plain, key=_unfitness))]
    reads: list[Request] = []
    for path in filter(None, dict.fromkeys(paths)):
        if len(reads) < _READS and (read := catalog.offer("GET", path)) and read.risk is Risk.READ:
            reads.append(read)
    return reads


def _unfitness(operation: Operation) -> tuple[object, ...]:
    path, types = operation.path, [kind for it in operation.successes for kind in it.media_types]
    return (
        bool(types) and not any("json" in it for it in types),
        bool(_COSTLY.search(path)) or operation.deprecated,
        operation.needs_sign_in is False,
        not _WHO_AM_I.search(path),
        bool(_OFTEN_PUBLIC.search(path)) or path == "/",
        path.strip("/").count("/"),
    )
