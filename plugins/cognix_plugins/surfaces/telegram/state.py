"""What the channel remembers across a crash."""

from attrs import asdict, evolve, field, frozen

from cognix.plugin import Json, JsonObject, Link

_UPDATES_KEPT = 100  # the most that one poll gives, so the most that can come again
_POSTS_KEPT = 100
_RUNS_KEPT = 50


@frozen(kw_only=True)
class Saved:
    bot: str = ""
    owner: int | None = None
    handled: list[int] = field(factory=list)
    """The latest updates. Not an offset: after a quiet week their ids start anywhere."""
    posts: dict[str, int] = field(factory=dict)
    """The Telegram message that shows a receipt, a notice or the preview. The latest are kept."""
    cards: dict[str, int] = field(factory=dict)
    """The one that shows each open card. It is kept until the card closes, however long."""
    left_out: dict[str, list[int]] = field(factory=dict)
    """By its id, the steps to skip of each plan whose steps are being chosen."""
    card_parts: dict[str, list[int]] = field(factory=dict)
    """All the messages of each open card of an agent. They are deleted when it closes."""
    runs: dict[str, JsonObject] = field(factory=dict)
    """By its id, the `agent` and `edits` of each of the latest runs, and its `messages`. The first
    of those is the one that is edited."""
    sending: str = ""
    sent: int = 0
    """How many of the messages that make up `sending` have gone out."""
    turn: str | None = None
    """The turn of the owner's last message."""
    asked_here: bool = False
    spoken_in: str | None = None


class State:
    """Holds the `Saved` record, and saves each change to it at once."""

    def __init__(self, link: Link, bot: str, owner_id: int | None) -> None:
        self._link = link
        self.now = Saved(**link.load() or {})
        owner = owner_id or self.now.owner
        if (bot, owner) != (self.now.bot, self.now.owner):
            self.now = Saved(bot=bot, owner=owner)

    def change(self, **changes: Json) -> None:
        self.now = evolve(self.now, **changes)
        self._link.save(asdict(self.now))

    def pair(self, owner: int, update: int) -> None:
        if owner != self.now.owner:
            self.now = Saved(bot=self.now.bot, owner=owner, handled=self.now.handled)
        self.mark_handled(update)

    def mark_handled(self, *updates: int) -> None:
        self.change(handled=[*self.now.handled, *updates][-_UPDATES_KEPT:])

    def remember(self, key: str, message: int) -> None:
        self.change(posts=dict([*self.now.posts.items(), (key, message)][-_POSTS_KEPT:]))

    def forget(self, key: str) -> None:
        self.change(posts={it: message for it, message in self.now.posts.items() if it != key})

    def open_card(self, action: str, message: int) -> None:
        self.change(cards={**self.now.cards, action: message})

    def add_card_part(self, action: str, message: int) -> None:
        parts = self.now.card_parts
        self.change(card_parts={**parts, action: [*parts.get(action, ()), message]})

    def note_run(self, run: str, **facts: Json) -> None:
        runs = {**self.now.runs, run: self.now.runs.get(run, {"messages": []}) | facts}
        if runs != self.now.runs:
            self.change(runs=dict([*runs.items()][-_RUNS_KEPT:]))

    def agent_at(self, message: int | None) -> str | None:
        """The agent whose run that message tells of."""
        return next(
            (it["agent"] for it in self.now.runs.values() if message in it["messages"]), None
        )

    def leave_out(self, action: str, steps: set[int]) -> None:
        self.change(left_out={**self.now.left_out, action: sorted(steps)})

    def close_card(self, action: str) -> None:
        self.change(
            cards={it: message for it, message in self.now.cards.items() if it != action},
            left_out={it: steps for it, steps in self.now.left_out.items() if it != action},
            card_parts={it: parts for it, parts in self.now.card_parts.items() if it != action},
        )
