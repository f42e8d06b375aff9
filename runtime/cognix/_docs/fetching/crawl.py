"""Bring the copy of a site up to date. What the site cannot give just now stays as it was."""

import contextlib
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

import attrs

from cognix.plugin import redact

from ..copies import REFRESH_SECONDS, Copy, State
from ..outline import Outline
from ..text import Unusable, printable
from .reading import read
from .scope import Scope, absolute, origin_of
from .site import MAX_BYTES, Forbidden, Halt, OutOfTime, Site, Unavailable, open_site

MAX_PAGES = 5000
MAX_SECONDS = 3600.0

_MAX_LISTS = 200
_MAX_FAILURES_IN_A_ROW = 10
_SAVE_SECONDS = 2.0
_MARKDOWN_ENDING = re.compile(r"(?:(?<=/)index(?:\.html)?)?\.mdx?$")

Credentials = Callable[[], Sequence[Mapping[str, str]]]
"""Gives the headers that may sign a request in, best first."""


@attrs.frozen(kw_only=True)
class _Visit:
    """What one address gave, kept so that it need not be sent again."""

    url: str
    """Where it led."""
    refresh: float
    """When the refresh that last saw it began."""
    digest: str | None = None
    links: list[str] = attrs.Factory(list)
    lists: list[str] = attrs.Factory(list)
    is_list: bool = False
    problem: str | None = None
    conditions: dict[str, str] = attrs.Factory(dict)


def refresh(
    copy: Copy,
    address: str,
    *,
    credentials: Credentials = list,
    seconds: float = MAX_SECONDS,
    report: Callable[[State], None] = lambda state: None,
    sleep: Callable[[float], None] = time.sleep,
) -> None:
    """Go on with a refresh that was cut short, or begin one. Raises `Busy`."""
    with copy.locked():
        if not (first := absolute(address)):
            copy.save_state(copy.state().failing(time.time(), "it is not a web address"))
            return
        with open_site(first, seconds, sleep) as site:
            _Crawl(copy, first, site, report).run(credentials, is_brief=seconds < MAX_SECONDS)


class _Crawl:
    def __init__(self, copy: Copy, first: str, site: Site, report: Callable[[State], None]) -> None:
        self._copy, self._first, self._site, self._report = copy, first, site, report
        self._scope = Scope.around(first)
        self._state = copy.state()
        if not self._state.is_unfinished:
            self._state = attrs.evolve(self._state, started=time.time())
        self._visits = _saved_visits(copy)
        self._old_pages = copy.read("pages")
        self._pages: dict[str, str] = {}
        self._queue = deque[str]()
        self._known = {first}
        self._names: set[str] = set()
        self._skipped: dict[str, str] = {}
        self._follows_links = False
        self._page_ending: str | None = None
        self._lists = self._failures = 0
        self._next_save = time.monotonic() + _SAVE_SECONDS

    def run(self, credentials: Credentials, *, is_brief: bool) -> None:
        try:
            self._begin(credentials)
            self._state = attrs.evolve(self._state, problem=None)
            self._work_off_the_queue()
        except OutOfTime:
            if not is_brief:
                why = "it takes more than an hour, and goes on tomorrow"
                self._state = self._state.failing(time.time(), why, REFRESH_SECONDS)
            self._save()
        except (Halt, Unavailable, Unusable) as error:
            rest = error.seconds if isinstance(error, Halt) else 0
            self._state = self._state.failing(time.time(), printable(str(error)), rest)
            self._save()
        else:
            self._visits = {url: it for url, it in self._visits.items() if url in self._known}
            self._old_pages, self._state = {}, self._state.ending(time.time())
            self._save()
            self._copy.keep_only({it.digest for it in self._visits.values() if it.digest})

    def _begin(self, credentials: Credentials) -> None:
        visit = self._first_visit(credentials)
        self._follows_links = not visit.is_list
        inner = Scope(f"{self._first}/")  # `/docs` may be a page in `/`, or the folder `/docs/`
        is_folder = self._scope.is_whole_site or (
            inner.holds(visit.url) and visit.url != self._first
        )
        if is_folder and any(
            it.startswith(inner.folder) and it != inner.folder for it in visit.links
        ):
            self._scope = inner
        if self._site.credential and self._follows_links and self._scope.is_whole_site:
            raise Halt("it needs the token, and is the whole app. Name the folder of its docs")
        self._names.add(self._scope.name(self._first))
        self._take(self._first, visit)
        if self._follows_links and visit.links and not self._queue and not visit.problem:
            self._skipped["its links"] = f"none leads to a page under {self._scope.folder}"

    def _first_visit(self, credentials: Credentials) -> _Visit:
        """The token is tried only if the docs cannot be had without it."""
        try:
            return self._visit(self._first)
        except Forbidden:
            raise
        except (Unusable, Unavailable):
            for self._site.credential in credentials():
                with contextlib.suppress(Unusable, Unavailable):
                    return self._visit(self._first)
            raise

    def _work_off_the_queue(self) -> None:
        while self._queue:
            if self._site.received > MAX_BYTES:
                raise Halt(f"it has sent more than {MAX_BYTES >> 20} MiB", REFRESH_SECONDS)
            url = self._queue.popleft()
            try:
                self._take(url, self._visit_or_keep(url))
            except Unusable as reason:
                self._visits[url] = _Visit(
                    url=url, refresh=self._state.started, problem=str(reason)
                )
                self._skipped[url] = str(reason)
            if time.monotonic() >= self._next_save:
                self._save()
        if not self._pages:
            url, why = next(iter(self._skipped.items()), (self._first, "it lists nothing"))
            self._state = attrs.evolve(self._state, started=self._state.finished)
            raise Halt(f"it gave no page. {url}: {why}")

    def _visit_or_keep(self, url: str) -> _Visit:
        old = self._visits.get(url)
        if old and old.refresh == self._state.started:
            return old
        try:
            visit = self._visit(url)
        except Unavailable as error:
            self._failures += 1
            if self._failures >= _MAX_FAILURES_IN_A_ROW and not self._first_still_answers():
                raise Halt(str(error)) from None
            kept = ", so the earlier copy stays" if old and old.digest else ""
            self._skipped[url] = f"{error}{kept}"
            return old or _Visit(url=url, refresh=0)
        self._failures = 0
        return visit

    def _first_still_answers(self) -> bool:
        """Tells a broken corner of the site from a site that has gone down."""
        self._failures = 0
        with contextlib.suppress(Unusable, Unavailable):
            return bool(self._site.get(self._first, Scope.around(self._first), {}))
        return False

    def _visit(self, url: str) -> _Visit:
        old = self._visits.get(url)
        reply = self._site.get(url, self._scope, old.conditions if old else {})
        if old and reply.status == 304:
            visit = attrs.evolve(old, refresh=self._state.started)
        else:
            found = read(reply)
            links = found.links if found.is_list else filter(self._scope.may_be_page, found.links)
            tags = {"If-None-Match": "etag", "If-Modified-Since": "last-modified"}
            conditions = {name: reply.headers.get(tag, "") for name, tag in tags.items()}
            visit = _Visit(
                url=reply.url,
                refresh=self._state.started,
                digest=self._store(found.outline, reply.url) if found.outline else None,
                links=[sys.intern(it) for it in links],  # every page repeats the menu
                lists=found.lists,
                is_list=found.is_list,
                problem=found.problem,
                conditions={name: it for name, it in conditions.items() if it and it.isascii()},
            )
        if url == self._first and old and old.links and not (visit.links or visit.lists):
            raise Halt("it no longer leads to any page")
        self._visits[url] = visit
        return visit

    def _store(self, outline: Outline, url: str) -> str:
        if self._site.credential:
            sections = [attrs.evolve(it, text=redact(it.text)) for it in outline.sections]
            outline = attrs.evolve(outline, sections=sections)
        return self._copy.add(attrs.evolve(outline, url=self._for_people(url)))

    def _for_people(self, url: str) -> str:
        """A Markdown file is mostly the twin of a page. The first twin shows how they are named."""
        if (stem := _MARKDOWN_ENDING.sub("", url)) == url:
            return url
        if stem.endswith(("/", ".html")):
            return stem
        for ending in ("", ".html") if self._page_ending is None else ():
            with contextlib.suppress(Unusable, Unavailable):
                if self._site.get(stem + ending, self._scope, {}).kind == "text/html":
                    self._page_ending = ending
                    break
        if self._page_ending is None:
            self._page_ending = ".md"
        return url if self._page_ending == ".md" else stem + self._page_ending

    def _take(self, url: str, visit: _Visit) -> None:
        name = self._scope.name(visit.url)
        if visit.problem:
            self._skipped[url] = visit.problem
        if visit.digest:
            self._pages.setdefault(name, visit.digest)
            self._names.add(name)
        for link in visit.lists:
            if self._scope.holds(link) and link not in self._known and self._lists < _MAX_LISTS:
                self._lists += 1
                self._known.add(link)
                self._queue.appendleft(link)
            elif link not in self._known:
                self._skipped[link] = f"outside {self._scope.folder}, or past {_MAX_LISTS} lists"
        if visit.is_list or self._follows_links:
            self._add(visit.links, are_listed=visit.is_list)

    def _add(self, links: Sequence[str], *, are_listed: bool) -> None:
        scope = self._scope
        names = {link: scope.name(link) for link in links if scope.may_be_page(link)}
        every = self._names | {*names.values()}
        for link in links:
            if link not in names:
                if are_listed and not scope.holds(link):
                    self._skipped[link] = f"outside {scope.folder}"
            elif names[link] in self._names:
                continue
            elif scope.is_other_edition(link, every):
                self._skipped[link] = "a translation or another version"
            elif len(self._known) - self._lists >= MAX_PAGES + (not self._follows_links):
                self._skipped[link] = f"past the limit of {MAX_PAGES:,} pages"
            else:
                self._names.add(names[link])
                self._known.add(link)
                self._queue.append(link)

    def _save(self) -> None:
        began = time.monotonic()
        self._state = attrs.evolve(
            self._state,
            done=len(self._known) - len(self._queue),
            known=len(self._known),
            skipped=_summary(self._skipped, origin_of(self._first)),
        )
        self._copy.write("visits", _packed(self._visits))
        self._copy.write("pages", self._old_pages | self._pages)
        self._copy.save_state(self._state)
        self._report(self._state)
        self._next_save = time.monotonic() + max(_SAVE_SECONDS, 20 * (time.monotonic() - began))


def _packed(visits: Mapping[str, _Visit]) -> dict[str, object]:
    """Each link is stored once, and a visit has the numbers of its own."""
    numbers: dict[str, int] = {}
    rows = {
        url: attrs.asdict(visit, recurse=False)
        | {"links": [numbers.setdefault(it, len(numbers)) for it in visit.links]}
        for url, visit in visits.items()
    }
    return {"links": list(numbers), "visits": rows}


def _saved_visits(copy: Copy) -> dict[str, _Visit]:
    """One whose page has been lost is forgotten, so that the page is fetched again."""
    saved = copy.read("visits")
    return {
        url: _Visit(**row | {"links": [saved["links"][number] for number in row["links"]]})
        for url, row in saved.get("visits", {}).items()
        if not row["digest"] or copy.file(row["digest"]).exists()
    }


def _summary(skipped: Mapping[str, str], origin: str) -> list[str]:
    """A line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for url, reason in skipped.items():
        by_reason.setdefault(reason, []).append(url.removeprefix(origin)[:200])
    return [
        printable(f"{first}{f' and {len(more):,} more' if more else ''}: {reason}")
        for reason, (first, *more) in list(by_reason.items())[:50]
    ]
