"""A surface's copy of what is going on in the thread."""

from collections.abc import Iterable

from attrs import evolve

from cognix._model.cards import Card
from cognix._model.json_values import JsonObject
from cognix._model.messages import Message, Step
from cognix._model.thread import Agent, QueueEntry, Snapshot, TurnStatus

from ._records import Event, Record, as_record


class Mirror:
    """Folds a snapshot and the events after it into the thread's present state. It does no I/O.

    Text that comes twice is added once, and an event that a snapshot already holds changes nothing.
    """

    def __init__(self) -> None:
        self.status = TurnStatus()
        self.queue: dict[str, QueueEntry] = {}
        self.cards: dict[str, Card] = {}
        """The cards that wait for the owner."""
        self.plans: dict[str, Card] = {}
        """The plans that run or are being undone, each as far as it has got."""
        self.running: dict[str, Message] = {}
        """The replies and agents' runs that are being written, each as far as it has got."""
        self.question: Message | None = None
        """The owner's latest message."""
        self.cursor = 0

    def load(self, snapshot: Snapshot, cards: Iterable[Card] = ()) -> None:
        """Start from a snapshot, the pending cards and the running plans, as after `reset`."""
        self.status = TurnStatus(
            state=snapshot.state,
            turn=snapshot.turn,
            started_at=snapshot.started_at,
            activity=snapshot.activity,
        )
        self.queue = {entry.id: entry for entry in snapshot.queue}
        self.cards, self.plans, self.running = {}, {}, {}
        for card in cards:
            self._add_card(card)
        self.cursor = snapshot.cursor
        for message in snapshot.messages:
            self.add(message)

    def add(self, message: Message) -> Message:
        """Take in one whole message, such as an agent's run that began before the snapshot's."""
        if message.is_running:
            self.running[message.id] = message
        else:
            self.running.pop(message.id, None)
        if message.role == "owner":
            self.question = message
        return message

    def apply(self, event: Event) -> Record | None:
        """Return the record that the event changed, as it now stands, or None if there is none."""
        is_new, data = event.cursor > self.cursor, event.data
        self.cursor = event.cursor if is_new or event.name == "reset" else self.cursor
        if event.name == "message.text":  # unsaved text has no cursor of its own
            return self._add_text(data["message"], data["field"], data["offset"], data["text"])
        if not is_new:
            return None
        match record := event.record:
            case Message():
                self.add(record)
            case TurnStatus():
                self.status = record
            case QueueEntry():
                self.queue[record.id] = record
            case Card():
                self._add_card(record)
            case None if event.name == "action.step":
                return self._move_plan(data)
            case None if event.name == "queue.removed":
                self.queue.pop(data["id"], None)
            case None if event.name == "message.step":
                return self._add_step(data["message"], as_record(Step, data["step"]))
            case Agent() | None:
                pass
        return record

    def _add_card(self, card: Card) -> None:
        for held, belongs in (self.cards, card.state == "pending"), (self.plans, card.progress):
            if belongs:
                held[card.id] = card
            else:
                held.pop(card.id, None)

    def _add_text(self, message_id: str, field: str, offset: int, piece: str) -> Message | None:
        """A piece that starts past the end is dropped, since its saved copy will follow."""
        if not (message := self.running.get(message_id)) or field not in ("text", "thinking"):
            return None
        text = getattr(message, field)
        if not offset <= len(text) < offset + len(piece):
            return None
        return self.add(evolve(message, **{field: text + piece[len(text) - offset :]}))

    def _move_plan(self, data: JsonObject) -> Card | None:
        if not (plan := self.plans.get(data["id"])):
            return None
        steps = list(plan.steps)
        steps[data["step"]] = evolve(
            steps[data["step"]], state=data["state"], reason=data["reason"]
        )
        self.plans[plan.id] = evolve(plan, steps=tuple(steps), progress=data["progress"])
        return self.plans[plan.id]

    def _add_step(self, message_id: str, step: Step) -> Message | None:
        if not (message := self.running.get(message_id)):
            return None
        steps = {each.id: each for each in (*message.steps, step)}
        return self.add(evolve(message, steps=tuple(steps.values())))
