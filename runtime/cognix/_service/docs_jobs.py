"""The copies of docs that the hosts need: how each stands, and how it is refreshed."""

import time
from collections.abc import Callable

from attrs import evolve, frozen

from cognix._docs.copies import Copy, State
from cognix._home.folders import stamp
from cognix._hosts.hosts import Hosts, OpenHost
from cognix._model.errors import describe
from cognix._store.settings import Settings
from cognix.plugin import ConfigError, JsonObject, redact


@frozen
class CopyJob:
    opened: OpenHost
    address: str | None
    """None for the host's own descriptions."""
    copy: Copy

    @property
    def made_from(self) -> str:
        return "" if self.address else stamp(self.opened.host.described_in)

    def is_due(self, *, is_asked: bool = False) -> bool:
        """When the owner asks, one that failed is tried again, unless the site is to rest."""
        state, now = self.copy.state(), time.time()
        is_retried = is_asked and bool(state.problem) and now >= state.rests_until
        return is_retried or state.is_due(now, self.made_from)

    def view(self) -> JsonObject:
        state = self.copy.state()
        status = "failed" if state.problem else "ok" if state.is_complete else "fetching"
        return {
            "host": self.opened.name,
            "address": self.address,
            "status": status,
            "done": state.done,
            "known": state.known,
            "problem": state.problem,
        }

    def warning(self) -> str | None:
        """Only while the owner's questions go without these docs."""
        state = self.copy.state()
        if state.finished or not state.problem:
            return None
        return f"The docs at {self.address} could not be fetched: {state.problem}."

    def fail(self, problem: str) -> None:
        state = self.copy.state().failing(time.time(), redact(problem).rstrip("."))
        self.copy.save_state(evolve(state, made_from=self.made_from))

    def run(
        self, seconds: float | None = None, report: Callable[[State], None] = lambda state: None
    ) -> None:
        """Refresh it here, so never in the service. Raises `Busy`."""
        try:
            if self.address:
                self._fetch(self.address, seconds, report)
            else:
                self._describe()
        except ConfigError as error:
            self.fail(str(error))
        except OSError as error:
            self.fail(describe(error))

    def _fetch(self, address: str, seconds: float | None, report: Callable[[State], None]) -> None:
        from cognix._docs.fetching import crawl
        from cognix._docs.fetching.scope import absolute, origin_of

        ours, theirs = absolute(self.opened.config.url or ""), absolute(address)
        is_own = ours and theirs and origin_of(ours) == origin_of(theirs)
        crawl.refresh(
            self.copy,
            address,
            credentials=self.opened.host.docs_headers if is_own else list,
            seconds=seconds or crawl.MAX_SECONDS,
            report=report,
        )

    def _describe(self) -> None:
        from cognix._docs import markdown
        from cognix._docs.text import without_controls

        assert self.opened.host.describe
        with self.copy.locked():
            made_from = self.made_from
            pages = {
                name: self.copy.add(markdown.outline(without_controls(text)))
                for name, text in self.opened.host.describe().items()
            }
            self.copy.write("pages", pages)
            self.copy.save_state(State(finished=time.time(), made_from=made_from))
            self.copy.keep_only({*pages.values()})


def copy_jobs(hosts: Hosts, settings: Settings | None = None) -> list[CopyJob]:
    """With `settings`, only for the hosts that are on."""
    return [
        CopyJob(opened, address, Copy(folder))
        for name, opened in hosts.items()
        if not settings or settings.is_on(name)
        for address, folder in hosts.copies(name).items()
    ]
