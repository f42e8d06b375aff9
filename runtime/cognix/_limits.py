"""The owner's switch and daily caps, which every run of a brain must get past."""

from cognix._model.errors import RequestError
from cognix._store import spend
from cognix._store.database import Store
from cognix._store.settings import Settings


def obstacle(store: Store, settings: Settings, brain: str | None) -> RequestError | None:
    """Why no run may start now. `brain` is None for an answer that needs no model."""
    if not settings.enabled:
        return RequestError("off", "Cognix is switched off. Switch it on in the settings.")
    if brain is None:
        return None
    lines = spend.today(store)
    cap, usd = settings.spend_cap_usd, spend.total_usd(lines)
    if cap is not None and usd >= cap:
        return RequestError(
            "spend_cap",
            f"Today's spend, ${usd:.2f}, has reached the cap of ${cap:g}. "
            "Raise the daily spend cap, or wait until tomorrow.",
        )
    unpriced = sum(line.turns for line in lines if not line.usd)
    priced = any(line.usd for line in lines if line.brain == brain)
    if settings.turn_cap is not None and unpriced >= settings.turn_cap and not priced:
        return RequestError(
            "spend_cap",
            f"This brain reports no cost, so turns are counted, and today's have reached the cap "
            f"of {settings.turn_cap}. Raise the daily turn cap, or wait until tomorrow.",
        )
    return None
