"""Which brain answers now, and what a session of it is started with."""

import hashlib
from collections.abc import Callable

from attrs import frozen

from cognix._model.json_values import dumps
from cognix._store.context import SUMMARY
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix._store.texts import FORGOTTEN, Memory
from cognix.plugin import Json

from .catalog import Catalog
from .configured import ConfiguredBrain
from .instructions import instructions
from .saved import SavedSession, saved_slot


@frozen
class SessionPlan:
    """All that is fixed when a CLI starts. A session serves only the plan that it began with."""

    brain: ConfiguredBrain
    instructions: str
    tools: str
    """Their listing, which a CLI reads only when it starts."""
    model: str | None
    cap_usd: float | None
    forgotten: int
    summarized: int

    def digest(self) -> str:
        """What a conversation must have in common with this plan to be resumed under it."""
        key = [
            self.brain.declared.command,
            self.instructions,
            self.model,
            self.forgotten,
            self.summarized,
        ]
        return hashlib.sha256(dumps(key).encode()).hexdigest()


@frozen
class BrainChoice:
    """The catalog of brains, seen through the owner's settings as they are now."""

    catalog: Catalog
    _store: Store
    _settings: SettingsTable
    _memory: Memory
    _host_title: Callable[[], str]
    _tool_listing: Callable[[], Json]
    _drift_check: bool

    @property
    def name(self) -> str | None:
        """The brain that answers now; None if no model does."""
        return self.catalog.choose(self._settings.current.brain)

    async def settle_default(self) -> None:
        """Pass over a default brain that is signed out, and tell all who follow the settings."""
        before = self.name
        await self.catalog.ask_for_sign_ins(self._settings.current.brain)
        if self.name != before:
            self._store.write_soon(lambda tx: tx.emit("settings.changed", self._settings.read()))

    @property
    def checks_drift(self) -> bool:
        """One answer for the instruction, the count and the warning, so they cannot disagree."""
        return self._drift_check and self._settings.current.drift_warning

    def saved(self, brain: str) -> SavedSession:
        return saved_slot(brain).read(self._store) or SavedSession()

    @property
    def has_session(self) -> bool:
        """Whether the next message goes on with a session. A failed turn or a new plan ends one."""
        if not (brain := self.catalog.brains.get(self.name or "")):
            return False
        saved = self.saved(brain.name)
        return bool(saved.seen) and saved.digest == self.plan(brain).digest()

    def plan(self, brain: ConfiguredBrain) -> SessionPlan:
        settings, summary = self._settings.current, SUMMARY.read(self._store)
        return SessionPlan(
            brain,
            instructions(
                settings, self._host_title(), self._memory.all(), marker=self.checks_drift
            ),
            dumps(self._tool_listing()),
            settings.model,
            settings.spend_cap_usd,
            FORGOTTEN.read(self._store) or 0,
            summary.position if summary else 0,
        )
