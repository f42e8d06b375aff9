"""The `spend` and `limit` watches: today's caps, and the usage limits that brains report."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from attrs import frozen

from cognix.plugin import App, JsonObject, Report, ToolError, WatchKind, hookimpl, parameters

_FLOOR = 0.25
"""Up to this share of a cap, spend is never ahead: at 00:05, one turn would outrun the clock."""
_NEAR_PERCENT = 80


@hookimpl
def cognix_watch_kinds(app: App) -> list[WatchKind]:
    known: dict[str, JsonObject] = {}  # the status drops a limit once it resets: it must resolve

    async def poll_spend(fields: JsonObject) -> list[Report]:
        status = app.status()
        budgets = _budgets(status, app.settings.read())
        if all(budget.cap is None for budget in budgets):
            raise ToolError("There is no daily cap to keep pace with. Set `spend_cap_usd`.")
        return [report for budget in budgets for report in _pace(budget, _now(status))]

    async def poll_limit(fields: JsonObject) -> list[Report]:
        status, near = app.status(), fields.get("percent", _NEAR_PERCENT) / 100
        now = _now(status)
        known.update({f"{it['name']} limit of {it['brain']}": it for it in status["allowances"]})
        return [
            *(_cap(budget, near, now) for budget in _budgets(status, app.settings.read())),
            *(_allowance(subject, it, near, now) for subject, it in known.items()),
        ]

    spend = WatchKind(
        name="spend",
        label="Spend runs ahead",
        description="Spend is ahead of pace for the daily cap.",
        title=lambda fields: "Spend ahead of pace",
        poll=poll_spend,
    )
    limit = WatchKind(
        name="limit",
        label="A limit is near",
        description="A usage limit or the daily cap is near.",
        title=lambda fields: f"A limit is {fields.get('percent', _NEAR_PERCENT)}% used",
        parameters=parameters(
            percent={"type": "integer", "minimum": 1, "maximum": 100}, optional=("percent",)
        ),
        poll=poll_limit,
    )
    return [spend, limit]


@frozen
class _Budget:
    setting: str
    used: float
    cap: float | None
    wording: str

    @property
    def share(self) -> float:
        if self.cap is None:
            return 0
        return round(self.used / self.cap, 6) if self.cap else 1

    def __str__(self) -> str:
        return self.wording.format(used=self.used, cap=self.cap)


def _budgets(status: JsonObject, settings: JsonObject) -> list[_Budget]:
    usd = sum(line["usd"] or 0 for line in status["spend"])
    unpriced_turns = sum(line["turns"] for line in status["spend"] if not line["usd"])
    return [
        _Budget("spend_cap_usd", usd, settings["spend_cap_usd"], "${used:.2f} of ${cap:.2f}"),
        _Budget("turn_cap", unpriced_turns, settings["turn_cap"], "{used} of {cap} turns"),
    ]


def _now(status: JsonObject) -> datetime:
    now = datetime.fromisoformat(status["now"])
    try:
        return now.astimezone(ZoneInfo(status["timezone"]))
    except (KeyError, ValueError):  # a machine's zone need not have a name
        return now


def _pace(budget: _Budget, now: datetime) -> Iterator[Report]:
    """Between the floor and the pace there is no report, so a day has one notice at most."""
    start, end = (
        datetime.combine(now.date() + timedelta(days), time(), now.tzinfo).astimezone(UTC)
        for days in (0, 1)
    )
    if budget.share <= _FLOOR or not budget.used:
        yield Report(subject=budget.setting, state="fine")
    elif budget.share > (now - start) / (end - start):
        full = (start + (now - start) / budget.share).astimezone(now.tzinfo)
        yield Report(
            subject=budget.setting,
            state=f"ahead on {now.date()}",
            text=f"Spend is ahead of pace: {budget} by {now:%H:%M}.",
            tone="problem",
            detail=f"At this rate the cap is reached at {full:%H:%M}." if budget.share < 1 else "",
        )


def _cap(budget: _Budget, near: float, now: datetime) -> Report:
    if budget.share < near:
        return Report(subject=budget.setting, state="fine")
    level = "near" if budget.share < 1 else "reached"
    return Report(
        subject=budget.setting,
        state=f"{level} on {now.date()}",
        text=f"Today's cap is {level}: {budget}.",
        tone="problem",
        detail=f"At the cap, no turn starts until tomorrow. The setting is `{budget.setting}`.",
    )


def _allowance(subject: str, allowance: JsonObject, near: float, now: datetime) -> Report:
    resets_at = allowance["resets_at"] and datetime.fromisoformat(allowance["resets_at"])
    if allowance["used"] < near or (resets_at and resets_at <= now):
        return Report(subject=subject, state="fine")
    spent = allowance["used"] >= 1
    amount = "used up" if spent else f"{min(allowance['used'], 0.99):.0%} used"
    window = resets_at and round(resets_at.timestamp() / 3600)  # it may wobble by seconds
    return Report(
        subject=subject,
        state=f"{'reached' if spent else 'near'} until {window}",
        text=f"The {subject} is {amount}.",
        tone="problem",
        detail=f"It resets on {resets_at.astimezone(now.tzinfo):%a at %H:%M}." if resets_at else "",
    )
