"""What a session is started with, and so what a change of setting must replace it for."""

import hashlib

from attrs import frozen

from cognix._context import drift
from cognix._convert import dumps
from cognix._parts import Parts
from cognix._store.context import SUMMARY
from cognix._store.shelves import FORGOTTEN

from . import prompts
from .configured import Configured


@frozen
class Plan:
    """All that is fixed when a CLI starts. A session serves only the plan that it began with."""

    brain: Configured
    instructions: str
    model: str | None
    cap_usd: float | None
    forgotten: int
    summarized: int

    @classmethod
    def now(cls, parts: Parts, brain: Configured) -> "Plan":
        settings = parts.settings.current
        return cls(
            brain,
            prompts.instructions(
                settings,
                parts.host.title,
                parts.memory.all(),
                marker=drift.is_on(parts.config, settings),
            ),
            settings.model,
            settings.spend_cap_usd,
            FORGOTTEN.read(parts.store) or 0,
            summary.position if (summary := SUMMARY.read(parts.store)) else 0,
        )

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
