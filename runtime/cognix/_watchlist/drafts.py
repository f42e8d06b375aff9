"""Turns what the owner or a brain wrote into a watch, or says what is wrong with it."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from attrs import evolve, frozen

from cognix._model.clock import end_of_day, spoken
from cognix._model.strict import Invalid, did_you_mean, parse, schema_problem
from cognix._store.settings import Settings
from cognix._store.watches import Schedule, Watch
from cognix.plugin import JsonObject, WatchKind, parameters

from . import schedule, time_phrases
from .languages import LANGUAGES, language_of
from .languages.tables import Language
from .time_grammar import TIME_SLOTS, read

TIMES = ("when", "at", "cron", "every_minutes", "every_months")
MAX_MINUTES = 366 * 24 * 60
LONGEST_REMINDER = 900
RUNS_PER_HOUR, MOST_PER_HOUR = 6, 60
_JUST_MISSED = timedelta(minutes=1)
_FIRST_YEAR, _LAST_YEAR = 1970, 2200
_MAX_MONTHS = 120

SCHEDULED = {
    kind.name: kind
    for kind in (
        WatchKind(
            name="reminder",
            description="Tells you a text, once or again and again.",
            title=lambda fields: f"Reminder: {fields['text']}",
            parameters=parameters(
                text={"type": "string", "pattern": r"\S", "maxLength": LONGEST_REMINDER}
            ),
        ),
        WatchKind(
            name="automation",
            description="Gives the brain a prompt at its time or when a watch fires, for one turn.",
            title=lambda fields: f"Automation: {fields['text']}",
            parameters=parameters(
                text={"type": "string", "pattern": r"\S", "maxLength": 4000},
                on={"type": "string", "description": "The id of a watch, in place of a time"},
                max_per_hour={"type": "integer", "minimum": 1, "maximum": MOST_PER_HOUR},
                optional=["on", "max_per_hour"],
            ),
        ),
        WatchKind(
            name="summary",
            label="Daily summary",
            description="The brain sums up the last day's notices; at 18:00 unless you say when.",
            title=lambda fields: "Daily summary",
        ),
    )
}
SCHEDULE_FIELDS: JsonObject = {
    "when": {"type": "string", "description": f"Such as {time_phrases.EXAMPLES}"},
    "at": {"type": "string", "description": "RFC 3339; with no offset, in your time zone"},
    "cron": {"type": "string", "description": "Minute, hour, day, month and weekday"},
    "every_minutes": {"type": "integer", "minimum": 1},
    "until": {"type": "string", "description": "A repeat's last day"},
    "times": {"type": "integer", "minimum": 1, "description": "How often a repeat fires in all"},
    "timezone": {"type": "string", "description": "An IANA zone, if not your own"},
}


@frozen(kw_only=True)
class Common:
    """The fields that do not depend on the kind."""

    urgent: bool = False
    paused: bool = False
    channels: tuple[str, ...] | None = None
    when: str | None = None
    at: str | None = None
    cron: str | None = None
    every_minutes: int | None = None
    every_months: int | None = None
    starts: str | None = None
    until: str | None = None
    times: int | None = None
    timezone: str | None = None
    language: str | None = None


def common_of(given: JsonObject, channels: Collection[str]) -> Common:
    common = parse(given, Common)
    for name in common.channels or ():
        if name not in channels:
            hint = did_you_mean(name, list(channels)) if channels else "None is set up."
            raise Invalid(f"`channels` names one that is not known. {hint}")
    if common.every_minutes is not None and not 1 <= common.every_minutes <= MAX_MINUTES:
        raise Invalid("`every_minutes` must be from 1 to a year's worth.")
    for name in ("times", "every_months"):
        if (count := getattr(common, name)) is not None and not 1 <= count <= MAX_MINUTES:
            raise Invalid(f"`{name}` must be from 1 to {MAX_MINUTES:,}.")
    if common.language is not None and common.language not in LANGUAGES:
        raise Invalid(f"`language` is not known. {did_you_mean(common.language, list(LANGUAGES))}")
    return common


def check_fields(given: JsonObject, kind: WatchKind, common: Sequence[str]) -> None:
    known = [*kind.parameters["properties"], *common]
    for name in sorted(given.keys() - known):
        hint = did_you_mean(name, known)
        raise Invalid(f"`{name}` is not a field of `{kind.name}`. {hint}")
    for name in kind.parameters.get("required", ()):
        if name not in given:
            raise Invalid(f"`{name}` is missing.")
    if problem := schema_problem(given, kind.parameters):
        raise Invalid(f"Wrong fields {problem}.")


def language_for(common: Common, text: str) -> Language:
    """The one that is named, or else that of the time's words or of the text, if not English."""
    if common.language:
        return LANGUAGES[common.language]
    written_in = language_of(text)
    phrase = read(common.when, written_in) if common.when else None
    said_in = phrase.language if phrase else language_of(common.when or "")
    return written_in if said_in.code == "en" else said_in


def schedule_of(
    common: Common, watch: Watch, old: Schedule | None, now: datetime, settings: Settings
) -> Schedule:
    zone = schedule.zone_of(Schedule(timezone=common.timezone), settings)
    said = _times_of(common, watch, now, zone)
    until, times = _last_moment(common.until, now, zone) if common.until else None, common.times
    if old and (said.at or said.until or said.times):  # a new time's own end replaces the old end
        until, times = (
            (None if until == old.until else until),
            (None if times == old.times else times),
        )
    starts = _instant("starts", common.starts, zone) if common.starts is not None else said.starts
    if said.at and (until or times or starts):
        raise Invalid("`until`, `times` and `starts` are for a repeat, and this happens once.")
    until, starts = until or said.until, starts or (now if said.every_months else None)
    is_far = any(it and it.year >= _LAST_YEAR for it in (said.at, starts, until))
    if is_far or (said.every_minutes or 0) > MAX_MINUTES or (said.every_months or 0) > _MAX_MONTHS:
        raise Invalid("That is too far ahead.")
    return evolve(
        said,
        at=_as_stored(said.at),
        starts=_as_stored(starts),
        until=_as_stored(until),
        times=times or said.times,
        timezone=common.timezone,
    )


def _times_of(common: Common, watch: Watch, now: datetime, zone: tzinfo) -> Schedule:
    given = [name for name in TIMES if getattr(common, name) is not None]
    if watch.kind == "summary" and not given:
        return Schedule(cron="0 18 * * *")
    if len(given) != 1:
        raise Invalid(
            f"Say when, with exactly one of `when` (such as {time_phrases.EXAMPLES}), `at`, "
            "`cron` and `every_minutes`."
        )
    if common.when is not None:
        text, language = watch.fields.get("text", ""), LANGUAGES[watch.language]
        return time_phrases.understand(common.when, now, zone, text, language).schedule
    if common.at is not None:
        return Schedule(at=_instant("at", common.at, zone))
    return Schedule(
        cron=common.cron, every_minutes=common.every_minutes, every_months=common.every_months
    )


def _instant(name: str, text: str, zone: tzinfo) -> datetime:
    try:
        at = datetime.fromisoformat(text.strip().upper())
        at = (at if at.tzinfo else at.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"`{name}` must be a time such as `2030-01-31T09:00:00-03:00`.") from None
    if name == "starts" and at.year < _FIRST_YEAR:
        raise Invalid("`starts` is too long ago.")
    return at


def _last_moment(text: str, now: datetime, zone: tzinfo) -> datetime:
    """A day counts whole."""
    if re.match(r"\s*\d{4}-\d\d-\d\d[Tt ]\d", text):
        return _instant("until", text, zone)
    try:
        at = time_phrases.understand(text, now, zone).schedule.at
    except Invalid as error:  # its choices would be taken for those of `when`
        raise Invalid(f"`until` must be a day, such as `2030-01-31`. {error}") from None
    if not at or not (phrase := read(text)):
        raise Invalid("`until` must be a day, such as `2030-01-31`.")
    has_hour = phrase.said.slots & TIME_SLOTS or (phrase.said.after and phrase.said.after.seconds)
    return at if has_hour else end_of_day(at.astimezone(zone).date(), zone)


def _as_stored(at: datetime | None) -> datetime | None:
    return at and at.replace(microsecond=at.microsecond // 1000 * 1000)


def timed(watch: Watch, new: Schedule, old: Watch | None, now: datetime, zone: tzinfo) -> Watch:
    """The watch with its schedule and its next time. A new end alone keeps its place and count."""
    if old and old.schedule and evolve(old.schedule, until=new.until, times=new.times) == new:
        fired = old.fired if old.schedule.times else 0
        is_over = new.until and old.next_at and new.until < old.next_at
        if is_over or (new.times and new.times <= fired):
            raise Invalid("It would end before its next time. Delete it, or end it later.")
        return evolve(watch, schedule=new, next_at=old.next_at, zone=old.zone, fired=fired)
    if (at := schedule.first(new, now, zone)) < now - _JUST_MISSED:
        language = LANGUAGES[watch.language]
        named = spoken(at, zone, now, language.calendar) if at.year > _FIRST_YEAR else "That time"
        raise Invalid(language.says.has_passed.format(at=named))
    return evolve(watch, schedule=new, next_at=at, zone=str(zone))
