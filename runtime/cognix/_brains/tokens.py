"""The brains' tokens. Each reaches the MCP endpoint only, and dies with its session."""

import hmac
import secrets
from datetime import datetime

from attrs import define, field

from cognix._store.database import Store, new_id
from cognix.plugin import JsonObject


def new_token() -> str:
    return f"cgx_{secrets.token_urlsafe(32)}"  # a shape that `redact` knows


def matches(token: str, offered: str) -> bool:
    return hmac.compare_digest(token.encode(), offered.encode())


@define
class Principal:
    """The identity under which one session of a brain calls tools."""

    id: str
    brain: str
    patience: float
    created_at: datetime
    token: str = field(factory=new_token, repr=False)
    turn: str | None = None
    """The turn that its session is running now. With none, its calls are refused."""
    sees_images: bool = False
    characters: int = 0
    """Of its calls and their answers, since the last count of its context."""

    @property
    def name(self) -> str:
        return f"copilot:{self.id}"


class Tokens:
    """The live principals. They are kept in memory only, so no token outlives the service."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.live: dict[str, Principal] = {}

    def issue(self, brain: str, patience: float) -> Principal:
        principal = Principal(new_id("k"), brain, patience, self._store.now())
        self.live[principal.id] = principal
        self._announce(principal.id)
        return principal

    def revoke(self, principal_id: str) -> bool:
        if not (principal := self.live.pop(principal_id, None)):
            return False
        principal.turn = None
        self._announce(principal_id)
        return True

    def find(self, token: str) -> Principal | None:
        return next((p for p in self.live.values() if matches(p.token, token)), None)

    def listing(self) -> list[JsonObject]:
        return [
            {
                "id": p.id,
                "scope": "brain",
                "name": p.brain,
                "principal": p.name,
                "brain": p.brain,
                "created_at": p.created_at,
            }
            for p in self.live.values()
        ]

    def _announce(self, principal_id: str) -> None:
        self._store.write_soon(
            lambda tx: tx.emit("token.changed", {"id": principal_id}), durable=False
        )
