"""The list of watches."""

import contextlib
import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime

import trio
from attrs import evolve, fields_dict

from cognix._home.host_config import MAIN
from cognix._model.clock import check_zone, spoken
from cognix._model.convert import records
from cognix._model.errors import RequestError, describe
from cognix._model.json_values import dumps, storable
from cognix._model.strict import Invalid, did_you_mean
from cognix._model.text import legible
from cognix._store import messages, queue, subjects, tracked, watches
from cognix._store.database import Store, Transaction, new_id
from cognix._store.settings import SettingsTable
from cognix._store.watches import Run, Watch
from cognix.plugin import JsonObject, ToolError, WatchKind, redact

from . import drafts, ready, schedule
from .drafts import SCHEDULED, TIMES, Common
from .languages import LANGUAGES
from .time_moments import AmbiguousTimeError

MAX_WATCHES = 2000
MAX_FIELD_BYTES = 16 * 1024
_CHECK_SECONDS = 25.0
_RUNS_SHOWN = 5
_SNOOZE = "in 10 minutes"
_DERIVED = (
    "id",
    "title",
    "created_at",
    "next_at",
    "schedule",
    "problem",
    "held",
    "example",
    "runs",
    "has_hook",
)
"""Shown with a watch, and ignored if they come back with it."""


class WhichTimeError(ToolError):
    """A watch's `when` has several meanings. Each choice is a `label` and a `when`."""

    def __init__(self, doubt: AmbiguousTimeError) -> None:
        super().__init__(str(doubt))
        self.choices = [{"label": when, "when": when} for when in doubt.choices]


def feed_health_key(host: str) -> str:
    return "host/health" if host == MAIN else f"host.{host}/health"


def health_key(watch_id: str) -> str:
    return f"{watch_id}/health"


class WatchList:
    """Holds the watches, and is the one way to add, change or delete one."""

    def __init__(
        self, store: Store, settings: SettingsTable, origin_of: Callable[[Watch], str | None]
    ) -> None:
        self._store = store
        self._origin_of = origin_of
        self._settings = settings
        self.channels: Collection[str] = ()
        self.feeds: Collection[str] = ()
        """The hosts that have a change feed."""
        self.declared: dict[str, WatchKind] = dict(SCHEDULED)
        self.current: dict[str, Watch] = {}
        self._fed: dict[tuple[str, str], list[Watch]] | None = None
        self.reload()

    def declare(self, kinds: Sequence[WatchKind]) -> None:
        """Replace the kinds that can be watched. Of two with one name, the first counts."""
        self.declared = dict(SCHEDULED)
        for kind in kinds:
            self.declared.setdefault(kind.name, kind)

    def reload(self) -> None:
        self.current, self._fed = watches.load(self._store), None

    def remember(self, saved: Mapping[str, Watch | None]) -> None:
        """Call it once these changes are committed."""
        for watch_id, watch in saved.items():
            if watch:
                self.current[watch_id] = watch
            else:
                del self.current[watch_id]
        self._fed = None

    def active(self) -> list[Watch]:
        return [watch for watch in self.current.values() if not watch.paused]

    @property
    def has_fed(self) -> bool:
        return bool(self._index())

    def wanting(self, kind: str, name: str) -> list[Watch]:
        index = self._index()
        named = index.get((kind, name.casefold()), []) if name else []
        return [*named, *index.get((kind, ""), ())]

    def fed_by(self, watch: Watch) -> list[str]:
        """The hosts whose feeds a watch with no poll listens to."""
        return [host for host in self.feeds if watch.fields.get("host", host) == host]

    def kinds(self) -> list[JsonObject]:
        described = []
        for kind in self.declared.values():
            more = drafts.SCHEDULE_FIELDS if kind.name in SCHEDULED else {}
            if kind.is_polled:
                more = {"every_minutes": {"type": "integer", "default": kind.every_minutes}}
            schema = {**kind.parameters, "properties": {**kind.parameters["properties"], **more}}
            described.append(
                {
                    "name": kind.name,
                    "label": kind.label or re.sub(r"[_.]", " ", kind.name).capitalize(),
                    "description": kind.description,
                    "parameters": schema,
                    "ready": ready.described(kind),
                }
            )
        return described

    def all(self) -> list[JsonObject]:
        return list(self.each())

    def each(self) -> Iterator[JsonObject]:
        """The list may change meanwhile."""
        holding = subjects.holding(self._store)
        return (self._view(watch, holding) for watch in list(self.current.values()))

    def get(self, watch_id: str) -> JsonObject | None:
        return self._view(self.current[watch_id]) if watch_id in self.current else None

    def preview(self, fields: JsonObject, watch_id: str | None = None) -> JsonObject:
        """When it would fire. A form asks while the owner types, so `text` may be missing."""
        old = self.current.get(watch_id or "")
        given = {"kind": "reminder"} | _edited(old, fields)
        if given["kind"] in ("reminder", "automation") and not str(given.get("text", "")).strip():
            given["text"] = "…"
        with _refusing():
            watch, _ = self._read(given, watch_id or "", old, self._store.now())
        view, settings = self._view(watch), self._settings.current
        zone = schedule.zone_of(watch.schedule, settings) if watch.schedule else settings.zone
        return {
            "schedule": view["schedule"],
            "next_at": view["next_at"],
            "repeats": bool(watch.schedule and not watch.schedule.at),
            "timezone": str(zone),
            "quiet": self.quiet(watch),
        }

    def quiet(self, watch: Watch) -> str | None:
        """A warning, if quiet hours will hold a reminder's next notice."""
        settings = self._settings.current
        if watch.kind != "reminder" or watch.urgent or not (watch.schedule and watch.next_at):
            return None
        if not (end := settings.quiet_until(watch.next_at)):
            return None
        zone, language = schedule.zone_of(watch.schedule, settings), LANGUAGES[watch.language]
        until = spoken(end, zone, self._store.now(), language.calendar)
        return language.says.quiet.format(end=until)

    async def snooze(self, message_id: str, when: str | None) -> JsonObject:
        """Set the reminder of a notice again, once. A repeat keeps its own times."""
        message = messages.get(self._store, message_id)
        if not (message and (notice := message.notice)):
            raise RequestError("not_found", "There is no notice with that id.")
        if not notice.can_snooze:
            raise RequestError("conflict", "Only a reminder's notice can be snoozed.")
        line = notice.lines[0]
        fields = {
            "kind": "reminder",
            "text": line.text.partition(": ")[2][: drafts.LONGEST_REMINDER],
            "when": _SNOOZE if when is None else when,
            "urgent": notice.urgent,
            "paused": False,
            "language": line.language,
            "channels": None if line.channels is None else [*{*line.channels} & {*self.channels}],
        }
        draft = await self._draft(fields, None, self._store.now())
        if not (draft.schedule and draft.schedule.at):
            raise ToolError("A snooze takes one time, and not a repeat.")
        view = await self.put(fields, watches.id_for_snooze(message_id))
        return view | {"quiet": self.quiet(draft)}

    async def check(self, fields: JsonObject, watch_id: str | None = None) -> JsonObject:
        watch = await self._draft(fields, watch_id, self._store.now())
        example, _ = await self._first_look(watch, self.current.get(watch.id))
        return self._view(watch) | ({"example": example} if example else {})

    async def put(
        self, fields: JsonObject, watch_id: str | None = None, *, asked_at: datetime | None = None
    ) -> JsonObject:
        old = self.current.get(watch_id or "")
        watch = await self._draft(fields, watch_id, asked_at or self._store.now())
        if old and old.paused and not watch.paused and watch.schedule:  # missed times are no debt
            zone = schedule.zone_of(watch.schedule, self._settings.current)
            with _refusing():
                next_at = schedule.first(watch.schedule, self._store.now(), zone)
            watch = evolve(watch, next_at=next_at)
        example, written = await self._first_look(watch, old)
        if self.current.get(watch.id) != old:
            raise ToolError("That watch fired, or was changed, in the meantime. Look at it again.")
        if not old and len(self.current) >= MAX_WATCHES:
            raise ToolError(f"There are {MAX_WATCHES:,} watches, which is the limit. Delete one.")
        with self._store.transaction() as tx:
            has_new_source = old and not self._reads_alike(old, watch) and not watch.schedule
            if old and (watch.paused or old.is_spent or has_new_source):
                self._forget(tx, watch.id)
            watches.save(tx, watch)
            tracked.save(tx, watch.id, written)
        self.remember({watch.id: watch})
        return self._view(watch) | ({"example": example} if example else {})

    def set_hook(self, watch_id: str, secret: str | None) -> None:
        watch = evolve(self.current[watch_id], hook=secret and _digest(secret))
        with self._store.transaction() as tx:
            watches.save(tx, watch)
        self.remember({watch.id: watch})

    def with_hook(self, secret: str) -> Watch | None:
        digest = _digest(secret)
        return next((it for it in self.current.values() if it.hook == digest), None)

    def _reads_alike(self, old: Watch, new: Watch) -> bool:
        """A watch that tracks keeps its notes under a new name, so that it misses nothing."""
        kind = self.declared.get(new.kind)
        unnamed = {"name": None} if kind and kind.track else {}
        return old.fields | unnamed == new.fields | unnamed

    async def _first_look(
        self, watch: Watch, old: Watch | None
    ) -> tuple[str | None, dict[str, str]]:
        """What a source that tracks would say of its latest item, and its notes on all that is
        there already. Nothing of that is news, and all that comes after it is."""
        track = kind.track if (kind := self.declared.get(watch.kind)) else None
        is_same = old and self._reads_alike(old, watch)
        if not track or watch.paused or (old and is_same and not old.paused):
            return None, {}
        notes = tracked.Notes(self._store, None)
        try:
            with trio.fail_after(_CHECK_SECONDS):
                found = await track(dict(watch.fields), notes)
        except Exception as error:
            if is_same:  # it is resumed while its app is down; its first poll will look
                return None, {}
            raise ToolError(describe(error)) from None
        await self._store.writable()
        return _one_line(redact(found[0].text)) if found else None, notes.written

    def delete(self, watch_id: str) -> bool:
        if watch_id not in self.current:
            return False
        with self._store.transaction() as tx:
            watches.remove(tx, watch_id)
            self._forget(tx, watch_id)
        self.remember({watch_id: None})
        return True

    def _forget(self, tx: Transaction, watch_id: str) -> None:
        subjects.forget(self._store, tx, watch_id)
        tracked.forget(tx, watch_id)
        queue.withdraw(self._store, tx, [watch_id])

    def _index(self) -> Mapping[tuple[str, str], Sequence[Watch]]:
        if self._fed is None:
            self._fed = defaultdict(list)
            for watch in self.active():
                if watch.is_fed:
                    self._fed[
                        watch.kind, str(watch.fields.get("name", "")).strip().casefold()
                    ].append(watch)
        return self._fed

    async def _draft(self, changes: JsonObject, watch_id: str | None, now: datetime) -> Watch:
        old = self.current.get(watch_id or "")
        if old and changes.get("kind", old.kind) != old.kind:
            raise ToolError("A watch's `kind` cannot change. Delete it, and add another.")
        if old and changes.keys() == {"paused"} and isinstance(changes["paused"], bool):
            return evolve(old, paused=changes["paused"], is_spent=False)  # its source may be gone
        with _refusing():
            watch, kind = self._read(_edited(old, changes), watch_id or new_id("w"), old, now)
            if not old or old.fields != watch.fields:
                with trio.fail_after(_CHECK_SECONDS):
                    await kind.check(dict(watch.fields))
            title = _title(kind, watch)
        origin = old.origin if old and old.fields == watch.fields else self._origin_of(watch)
        watch = evolve(watch, hook=old.hook, runs=old.runs) if old else watch
        return evolve(watch, title=title, origin=origin)

    def _read(
        self, given: JsonObject, watch_id: str, old: Watch | None, now: datetime
    ) -> tuple[Watch, WatchKind]:
        name = given.pop("kind", "")
        if not (isinstance(name, str) and (kind := self.declared.get(name))):
            raise Invalid(f"`kind` is not known. {did_you_mean(str(name), list(self.declared))}")
        given = ready.filled_in(given, kind)
        if len(dumps(given).encode()) > MAX_FIELD_BYTES:
            raise Invalid("The watch is over the limit of 16 KiB.")
        if redact(given, doubtful=False) != given:
            raise Invalid("That looks like a secret, and secrets do not belong in a watch.")
        ours = ["urgent", "paused", "channels", *(["every_minutes"] if kind.is_polled else [])]
        ours = list(fields_dict(Common)) if name in SCHEDULED else ours
        channels = [*self.channels, *((old and old.channels) or ())]
        common = drafts.common_of({key: given.pop(key) for key in ours if key in given}, channels)
        if host := kind.parameters["properties"].get("host", {}).get("default"):
            given.setdefault("host", host)  # so that it stays that host's when another is added
        drafts.check_fields(given, kind, ours)
        settings = self._settings.current
        watch = Watch(
            id=watch_id,
            kind=name,
            title="",
            created_at=old.created_at if old else now,
            fields=given,
            urgent=common.urgent,
            paused=common.paused,
            channels=common.channels,
            poll_minutes=(common.every_minutes or kind.every_minutes) if kind.is_polled else None,
        )
        if name not in SCHEDULED:
            return watch, kind
        if name != "reminder" and (common.urgent or common.channels is not None):
            raise Invalid("An automation takes no `urgent` or `channels`: its reply is no notice.")
        if "on" in given or "max_per_hour" in given:
            self._check_trigger(given, common)
            return watch, kind
        stored_zone = old.schedule.timezone if old and old.schedule else None
        if common.timezone and common.timezone != stored_zone:
            check_zone(common.timezone)
        if name == "reminder":
            watch = evolve(watch, language=drafts.language_for(common, given["text"]).code)
        times = drafts.schedule_of(common, watch, old.schedule if old else None, now, settings)
        return drafts.timed(watch, times, old, now, schedule.zone_of(times, settings)), kind

    def _check_trigger(self, fields: JsonObject, common: Common) -> None:
        if (
            any(getattr(common, name) is not None for name in (*TIMES, "starts", "until", "times"))
            or "on" not in fields
        ):
            raise Invalid("Give a time, or else `on`. Only `on` goes with `max_per_hour`.")
        source = self.current.get(fields["on"])
        if not source or source.kind in SCHEDULED:
            raise Invalid("`on` must be the id of a watch, and not of a reminder or an automation.")

    def title_now(self, watch: Watch) -> str:
        """A host's watch names its host once there are several, however old it is."""
        kind = self.declared.get(watch.kind)
        if kind and "host" in kind.parameters["properties"]:
            with contextlib.suppress(Exception):  # its host is gone, or its plugin has changed
                return _title(kind, watch)
        return watch.title

    def _held(self, watch: Watch) -> str:
        settings, now = self._settings.current, self._store.now()
        language = LANGUAGES[watch.language]
        if settings.paused or not (end := settings.quiet_until(now)):
            return language.says.held_paused
        return language.says.held_quiet.format(
            end=spoken(end, settings.zone, now, language.calendar)
        )

    def _view(self, watch: Watch, holding: Collection[str] | None = None) -> JsonObject:
        holding = subjects.holding(self._store) if holding is None else holding
        in_words = None
        if watch.schedule and watch.next_at:
            zone = schedule.zone_of(watch.schedule, self._settings.current)
            now, language = self._store.now(), LANGUAGES[watch.language]
            in_words = schedule.in_words(
                watch.schedule, watch.next_at, now, zone, language, watch.fired
            )
        problem = None
        if watch.is_triggered:
            source = self.current.get(watch.fields["on"])
            most = watch.fields.get("max_per_hour", drafts.RUNS_PER_HOUR)
            if source:
                in_words = f"at each notice of “{self.title_now(source)}”, up to {most} an hour"
            else:
                problem = "The watch that starts it was deleted."
        keys = map(feed_health_key, self.fed_by(watch)) if watch.is_fed else [health_key(watch.id)]
        troubled = (it for key in keys if (it := subjects.get(self._store, key)) and it.problem)
        return {
            "id": watch.id,
            **_settable(watch),
            "title": self.title_now(watch),
            "schedule": in_words,
            "created_at": records.unstructure(watch.created_at),
            "next_at": records.unstructure(watch.next_at),
            "problem": next((health.detail for health in troubled), problem),
            "held": self._held(watch) if watch.id in holding else None,
            "has_hook": bool(watch.hook),
            "runs": [self._run_view(run) for run in watch.runs[:_RUNS_SHOWN]],
        }

    def _run_view(self, run: Run) -> JsonObject:
        """Its reply is the message after its question."""
        asked = messages.position(self._store, run.question)
        reply = next(iter(messages.earliest(self._store, 1, after=asked)), None) if asked else None
        is_queued = not reply and any(it.id == run.question for it in queue.entries(self._store))
        return {
            "at": records.unstructure(run.at),
            "turn": run.turn,
            "cause": run.cause,
            "outcome": (reply.outcome or "running")
            if reply
            else "queued"
            if is_queued
            else "dropped",
            "message": reply and reply.id,
        }


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    """Whatever goes wrong with a draft is a `ToolError`."""
    try:
        yield
    except AmbiguousTimeError as doubt:
        raise WhichTimeError(doubt) from None
    except Invalid as error:
        raise ToolError(str(error)) from None
    except Exception as error:
        raise error if isinstance(error, ToolError) else ToolError(describe(error)) from None


def _edited(old: Watch | None, changes: JsonObject) -> JsonObject:
    """A watch's fields after the changes. A new time replaces the old, of whatever form."""
    given = _settable(old) if old else {}
    starts = (*TIMES, "on")
    if old and old.kind in SCHEDULED and any(changes.get(it) is not None for it in starts):
        replaced = [*starts, *(("until", "times") if changes.get("on") else ["max_per_hour"])]
        if any(changes.get(it) is not None and it not in given for it in starts):
            replaced.append("starts")
        given = {name: value for name, value in given.items() if name not in replaced}
    return {k: v for k, v in (given | changes).items() if v is not None and k not in _DERIVED}


def _title(kind: WatchKind, watch: Watch) -> str:
    if watch.kind == "reminder":
        return _one_line(LANGUAGES[watch.language].says.title.format(text=watch.fields["text"]))
    return _one_line(kind.title(dict(watch.fields)))


def _one_line(text: str) -> str:
    return legible(" ".join(storable(text).split()))


def _digest(secret: str) -> str:
    return hashlib.sha256(storable(secret).encode()).hexdigest()


def _settable(watch: Watch) -> JsonObject:
    times = records.unstructure(watch.schedule) or {"every_minutes": watch.poll_minutes}
    return {
        "kind": watch.kind,
        **watch.fields,
        **{name: value for name, value in times.items() if value is not None},
        **({} if watch.language == "en" else {"language": watch.language}),
        "urgent": watch.urgent,
        "paused": watch.paused,
        "channels": None if watch.channels is None else list(watch.channels),
    }
