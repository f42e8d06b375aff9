"""The engine's child tasks, which read the sources so that its mailbox loop never waits."""

import json
import logging
from collections.abc import Sequence

import trio

from cognix._actors import Mailbox
from cognix._hosts.hosts import OpenHost
from cognix._mail.watch import Fed, FeedDown, WatchMail
from cognix._model.errors import describe
from cognix._store.database import Store
from cognix._store.subjects import CURSOR
from cognix._store.watches import Watch
from cognix.plugin import Feed, Json, Notebook, Report, ToolError, WatchKind

log = logging.getLogger(__name__)

POLL_SECONDS = 60.0
FEED_GRACE = 30.0
"""A feed that is back within this time was only restarted."""
_LONGEST_PAUSE = 60.0


def source_of(watch: Watch, kind: WatchKind | None) -> str:
    """The same for watches that are polled together."""
    if not (kind and kind.shared_by):
        return watch.id
    named = [watch.fields.get(name) for name in kind.shared_by]
    return json.dumps([watch.kind, watch.poll_minutes, named], sort_keys=True)


async def read(
    watch: Watch, kind: WatchKind | None, origin: str | None, notebook: Notebook
) -> Sequence[Report] | str:
    """One poll: what it found, or why it could not."""
    if not (kind and kind.is_polled):
        return f"No installed plugin or host provides `{watch.kind}` now."
    if watch.origin and origin and watch.origin != origin:
        moved = f"It was set on {watch.origin}, and its host is now {origin}."
        return f"{moved} If that is the same app, delete the watch and add it again."
    with trio.move_on_after(POLL_SECONDS):
        try:
            if kind.track:
                return _checked(await kind.track(dict(watch.fields), notebook))
            assert kind.poll
            return _checked(await kind.poll(dict(watch.fields)))
        except Exception as error:
            if not isinstance(error, ToolError):
                log.exception("The source of `%s` failed", watch.kind)
            return describe(error)
    return f"It did not answer within {POLL_SECONDS:g} seconds."


async def follow(feed: Feed, host: OpenHost, store: Store, engine: Mailbox[WatchMail]) -> None:
    failing_since: float | None = None

    async def publish(reports: Sequence[Report], cursor: Json) -> None:
        nonlocal failing_since
        await Fed(host.name, _checked(reports), cursor).ask(engine)
        failing_since = None

    while True:
        saved = CURSOR.read(store) or {}
        try:
            await feed(saved.get(host.key), publish)
            reason = "It ended."
        except Exception as error:
            reason = describe(error)
        if failing_since is None:
            failing_since = trio.current_time()
        failed_for = trio.current_time() - failing_since
        if failed_for >= FEED_GRACE:
            await engine.send(FeedDown(host.name, reason))
        await trio.sleep(min(max(failed_for, 1), _LONGEST_PAUSE))


def _checked(reports: Sequence[Report]) -> list[Report]:
    """A source's slip must fail that source, and not the engine."""
    for report in (found := list(reports)):
        texts = report.subject, report.state, report.text, report.detail, report.kind, report.name
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a report's fields must be texts")
        if report.tone not in ("problem", "recovery", "news"):
            raise TypeError("a report's tone must be `problem`, `recovery` or `news`")
    return found
