"""Turns what the owner or a brain wrote into a watch, or says what is wrong with it."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from attrs import frozen

from cognix._model.clock import spoken
from cognix._model.strict import Invalid, did_you_mean, parse, schema_problem
from cognix._store.settings import Settings
from cognix._store.watches import Schedule
from cognix.plugin import JsonObject, WatchKind, parameters

from . import schedule, time_phrases

TIMES = ("when", "at", "cron", "every_minutes")
MAX_MINUTES = 366 * 24 * 60
LONGEST_REMINDER = 900
RUNS_PER_HOUR, MOST_PER_HOUR = 6, 60
_JUST_MISSED = timedelta(minutes=1)
_LAST_YEAR = 2200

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
    timezone: str | None = None


def common_of(given: JsonObject, channels: Collection[str]) -> Common:
    common = parse(given, Common)
    for name in common.channels or ():
        if name not in channels:
            hint = did_you_mean(name, list(channels)) if channels else "None is set up."
            raise Invalid(f"`channels` names one that is not known. {hint}")
    if common.every_minutes is not None and not 1 <= common.every_minutes <= MAX_MINUTES:
        raise Invalid("`every_minutes` must be from 1 to a year's worth.")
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


def schedule_of(common: Common, kind: str, now: datetime, settings: Settings) -> Schedule:
    given = [name for name in TIMES if getattr(common, name) is not None]
    if kind == "summary" and not given:
        return Schedule(cron="0 18 * * *", timezone=common.timezone)
    if len(given) != 1:
        raise Invalid(
            f"Say when, with exactly one of `when` (such as {time_phrases.EXAMPLES}), `at`, "
            "`cron` and `every_minutes`."
        )
    zone = schedule.zone_of(Schedule(timezone=common.timezone), settings)
    said = Schedule(cron=common.cron, every_minutes=common.every_minutes)
    if common.when is not None:
        said = time_phrases.understand(common.when, now, zone)
    elif common.at is not None:
        try:
            at = datetime.fromisoformat(common.at.strip().upper())
            said = Schedule(at=(at if at.tzinfo else at.replace(tzinfo=zone)).astimezone(UTC))
        except (ValueError, OverflowError):
            raise Invalid("`at` must be a time such as `2030-01-31T09:00:00-03:00`.") from None
    if (said.at and said.at.year >= _LAST_YEAR) or (said.every_minutes or 0) > MAX_MINUTES:
        raise Invalid("That is too far ahead.")
    return Schedule(
        at=said.at and said.at.replace(microsecond=said.at.microsecond // 1000 * 1000),
        cron=said.cron,
        every_minutes=said.every_minutes,
        timezone=common.timezone,
    )


def first_time(new: Schedule, now: datetime, settings: Settings) -> datetime:
    zone = schedule.zone_of(new, settings)
    if (at := schedule.first(new, now, zone)) < now - _JUST_MISSED:
        named = spoken(at, zone, now) if at.year > 1970 else "That time"
        raise Invalid(f"{named} has passed.")
    return at
