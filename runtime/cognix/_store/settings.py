"""The owner's settings. Only those that differ from the default are stored."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path

from attrs import evolve, field, frozen

from cognix._model.clock import QuietHours, check_zone, zone_named
from cognix._model.convert import records
from cognix._model.json_values import dumps
from cognix._model.strict import Invalid, did_you_mean, parse
from cognix.plugin import JsonObject, ToolError, redact

from .database import Store, Transaction
from .schema import read_only

DEFAULT_PERSONA = (
    "You are Cognix, a calm and exact copilot. You are brief and friendly, and you skip greetings "
    "and filler."
)
MAX_PERSONA_CHARACTERS = 8000


@frozen(kw_only=True)
class Settings:
    brain: str | None = None
    model: str | None = None
    persona: str = DEFAULT_PERSONA
    language: str = "auto"
    answer_length: str = "normal"
    show_thinking: bool = True
    enabled: bool = True
    read_only: bool = False
    confirm_reversible: bool = False
    families: dict[str, bool] = field(factory=dict)
    hosts: dict[str, bool] = field(factory=dict)
    shared_hosts: tuple[tuple[str, ...], ...] = ()
    spend_cap_usd: float | None = 10
    turn_cap: int | None = None
    agent_cap_usd: float | None = 10
    timezone: str | None = None
    quiet_hours: str | None = None
    paused: bool = False
    drift_warning: bool = True
    show_face: bool = True

    @property
    def zone(self) -> tzinfo:
        return zone_named(self.timezone)

    def is_on(self, host: str) -> bool:
        return self.hosts.get(host, True)

    def may_share(self, one: str, other: str) -> bool:
        return any({one, other} == {*pair} for pair in self.shared_hosts)

    def quiet_until(self, now: datetime) -> datetime | None:
        """None outside quiet hours."""
        if self.quiet_hours is None:
            return None
        return QuietHours.parse(self.quiet_hours).end_after(now, self.zone)


def stored_settings(database: Path) -> Settings:
    """For a command that runs with or without the service."""
    with suppress(sqlite3.Error), read_only(database) as db:
        return _from_rows(db.execute("SELECT * FROM settings"))
    return Settings()


def _from_rows(rows: Iterable[tuple[str, str]]) -> Settings:
    return records.structure({key: json.loads(value) for key, value in rows}, Settings)


class SettingsTable:
    """Holds the current settings, and is the one way to change them."""

    def __init__(self, store: Store, brains: Collection[str]) -> None:
        self._store = store
        self._brains = ["none", *brains]
        self.families: list[str] = []
        self._hosts: list[str] = []
        self._adopt(_from_rows(store.query("SELECT * FROM settings")))

    def read(self) -> JsonObject:
        return self._view(self.current)

    def check(self, changes: JsonObject) -> JsonObject:
        return self._view(self._with(changes))

    def change(self, changes: JsonObject) -> None:
        settings = self._with(changes)
        with self._store.transaction() as tx:
            self._save(tx, settings)
        self._adopt(settings)

    def keep_hosts(self, names: list[str], *, sharing: set[str]) -> None:
        """These are the hosts from now on, and only those in `sharing` keep what they shared."""
        self._hosts, old = names, self.current
        kept = evolve(
            old,
            hosts={name: on for name, on in old.hosts.items() if name in names},
            shared_hosts=tuple(pair for pair in old.shared_hosts if {*pair} <= sharing),
        )
        if kept != old:
            self._adopt(kept)
            self._store.write_soon(lambda tx: self._save(tx, kept))

    def _save(self, tx: Transaction, settings: Settings) -> None:
        defaults = records.unstructure(Settings())
        tx.execute("DELETE FROM settings")
        for key, value in records.unstructure(settings).items():
            if value != defaults[key]:
                tx.execute("INSERT INTO settings VALUES (?, ?)", key, dumps(value))
        tx.emit("settings.changed", self._view(settings))

    def _adopt(self, settings: Settings) -> None:
        self.current = settings
        self._store.zone = settings.zone if settings.timezone else None

    def _view(self, settings: Settings) -> JsonObject:
        families = {name: settings.families.get(name, True) for name in self.families}
        hosts = {name: settings.is_on(name) for name in self._hosts}
        return {**records.unstructure(settings), "families": families, "hosts": hosts}

    def _with(self, changes: JsonObject) -> Settings:
        merged = {**records.unstructure(self.current), **changes}
        if merged["persona"] is None:
            del merged["persona"]
        if merged["brain"] != self.current.brain and "model" not in changes:
            merged["model"] = None
        try:
            settings = parse(merged, Settings)
            self._validate(settings, changes)
        except Invalid as error:
            raise ToolError(str(error)) from None
        hours = settings.quiet_hours and str(QuietHours.parse(settings.quiet_hours))
        return evolve(
            settings,
            quiet_hours=hours,
            families={**self.current.families, **settings.families},
            hosts={**self.current.hosts, **settings.hosts},
        )

    def _validate(self, new: Settings, changes: JsonObject) -> None:
        if changes.get("brain") is not None and new.brain not in self._brains:
            raise Invalid(f"`brain` is not known. {did_you_mean(new.brain or '', self._brains)}")
        for name in changes.get("families", ()):
            if name not in self.families:
                raise Invalid(
                    f"`families.{name}` is not known. {did_you_mean(name, self.families)}"
                )
        if any(len({*pair}) != 2 or len(pair) != 2 for pair in new.shared_hosts):
            raise Invalid('`shared_hosts` must be pairs of two hosts, as in [["main", "shop"]].')
        for name in (*changes.get("hosts", ()), *sum(new.shared_hosts, ())):
            if name not in self._hosts:
                raise Invalid(f"There is no host `{name}`. {did_you_mean(name, self._hosts)}")
        if new.model is not None and not re.fullmatch(r"\w[\w.:/@+\[\]-]{0,199}", new.model):
            raise Invalid("`model` must be a model's id, with no spaces, or null.")
        if not re.fullmatch(r"auto|[a-z]{2,3}(-[A-Za-z0-9]{2,4}){0,2}", new.language):
            raise Invalid("`language` must be `auto` or a language tag, such as `en` or `pt-BR`.")
        if new.answer_length not in ("short", "normal", "long"):
            raise Invalid("`answer_length` must be `short`, `normal` or `long`.")
        if len(new.persona) > MAX_PERSONA_CHARACTERS:
            raise Invalid(f"`persona` is over the limit of {MAX_PERSONA_CHARACTERS} characters.")
        for key in ("spend_cap_usd", "turn_cap", "agent_cap_usd"):
            if (cap := getattr(new, key)) is not None and not 0 <= cap <= 10**9:
                raise Invalid(f"`{key}` must be from 0 to a billion, or null for no cap.")
        if new.timezone is not None and new.timezone != self.current.timezone:
            check_zone(new.timezone)
        if new.quiet_hours is not None:
            QuietHours.parse(new.quiet_hours)
        if redact(changes, doubtful=False) != changes:
            raise Invalid("That looks like a secret, and secrets do not belong in the settings.")
