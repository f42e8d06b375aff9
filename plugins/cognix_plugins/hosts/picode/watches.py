"""Watches on what the daemon counts: the spend of all its agents, and updates."""

import contextlib

from cognix.plugin import JsonObject, Report, Screen, ToolError, WatchKind, parameters

from .daemon import Daemon
from .screens import screens

_SPANS = {"today": "today", "7d": "in 7 days", "30d": "in 30 days"}


def watch_kinds(daemon: Daemon) -> list[WatchKind]:
    async def poll_spend(fields: JsonObject) -> list[Report]:
        span = fields.get("range", "today")
        cost = (await daemon.get("/api/sessions/stats", range=span))["current"]["cost"]
        if cost <= fields["usd"]:
            return [Report(subject="spend", state="under")]
        text = f"PiCode's agents have spent ${cost:.2f} {_SPANS[span]}, over ${fields['usd']:.2f}."
        return [Report(subject="spend", state="over", text=text, tone="problem")]

    async def poll_updates(fields: JsonObject) -> list[Report]:
        link = screens(daemon.address)["clis"]
        version = (await daemon.get("/api/version"))["version"]
        reports = [Report(subject="picode", state=version, text=f"PiCode is now {version}.")]
        for cli in (await daemon.get("/api/clis"))["clis"]:
            check = cli.get("diagnostic") or {}
            latest = f"{cli['name']} {check.get('latest', '')}".strip()
            reports.append(
                _updates(cli["id"], [latest] if check.get("updateAvailable") else [], link)
            )
        with contextlib.suppress(ToolError):  # the daemon asks npm just now, and may be offline
            packages = (await daemon.get("/api/packages/updates")).get("updates") or ()
            behind = sorted(f"{it['source']} {it['latest']}" for it in packages)
            reports.append(_updates("packages", behind, link))
        return reports

    spend = WatchKind(
        name="picode.spend",
        label="PiCode spends too much",
        description="PiCode's agents together have spent more than an amount; by default, today.",
        title=lambda it: f"PiCode spend over ${it['usd']:.2f} {_SPANS[it.get('range', 'today')]}",
        parameters=parameters(
            usd={"type": "number", "minimum": 0, "title": "Dollars"},
            range={"type": "string", "enum": list(_SPANS), "title": "Period"},
            optional=["range"],
        ),
        poll=poll_spend,
    )
    updates = WatchKind(
        name="picode.updates",
        label="PiCode has updates",
        description="PiCode knows of a newer CLI or Pi package, or was itself updated.",
        title=lambda fields: "Updates in PiCode",
        poll=poll_updates,
        every_minutes=6 * 60,
    )
    return [spend, updates]


def _updates(subject: str, behind: list[str], link: Screen) -> Report:
    if not (names := ", ".join(behind)):
        return Report(subject=subject, state="current")
    text = f"PiCode can update to {names}."
    return Report(subject=subject, state=names, text=text, tone="problem", link=link)
