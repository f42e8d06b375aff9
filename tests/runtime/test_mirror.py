"""The client's records, and its mirror of the thread."""

from datetime import UTC, datetime

from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix._model.convert import records
from cognix.client import Card, Event, Message, Mirror, QueueEntry, Snapshot, Step, as_record
from tests.support.records import card, message

NAMES = st.sampled_from(["a", "b"])
HAPPENINGS = st.one_of(
    st.tuples(st.sampled_from(["text", "thinking"]), st.text("xé😀\n", min_size=1, max_size=4)),
    st.tuples(st.sampled_from(["step", "card", "queue", "turn"]), NAMES),
    st.tuples(st.sampled_from(["save", "finish"]), st.just("")),
)


class Thread:
    """Changes as the service's thread does, and logs the events that a reader would get."""

    def __init__(self):
        self.reply, self.cards, self.now = message(id="m0"), {}, Snapshot(cursor=1)
        self.unsaved, self.events = [], []

    def snapshot(self):
        return evolve(self.now, messages=(self.reply,)), list(self.cards.values())

    def emit(self, name, data):
        self.now = evolve(self.now, cursor=self.now.cursor + 1)
        self.events.append(Event(name, records.unstructure(data), self.now.cursor))

    def happen(self, kind, word):
        reply = self.reply
        match kind:
            case "text" | "thinking":
                before = getattr(reply, kind)
                piece = {"message": reply.id, "field": kind, "offset": len(before), "text": word}
                self.reply = evolve(reply, **{kind: before + word})
                self.unsaved.append(piece)
                self.events.append(Event("message.text", piece, self.now.cursor))
            case "save":
                while self.unsaved:
                    self.emit("message.text", self.unsaved.pop(0))
            case "step":
                step = Step(id=word, tool="t", label=str(self.now.cursor))
                steps = [step if it.id == word else it for it in reply.steps]
                self.reply = evolve(reply, steps=(*steps,) if step in steps else (*steps, step))
                self.emit("message.step", {"message": reply.id, "step": step})
            case "finish":
                self.happen("save", "")
                self.emit("message.finished", evolve(reply, outcome="completed"))
                self.reply = message(id=f"m{self.now.cursor}")
                self.emit("message.added", self.reply)
            case "card" if self.cards.pop(word, None):
                self.emit("action.changed", card(id=word, state="denied"))
            case "card":
                self.emit("action.changed", self.cards.setdefault(word, card(id=word)))
            case "queue" if self.now.queue:
                self.emit("queue.removed", {"id": self.now.queue[0].id})
                self.now = evolve(self.now, queue=())
            case "queue":
                self.now = evolve(self.now, queue=(QueueEntry(id=word, turn=word, text=word),))
                self.emit("queue.added", self.now.queue[0])
            case _:
                self.now = evolve(self.now, state="working", turn=word)
                self.emit("turn.changed", {"state": "working", "turn": word})


def mirror_of(thread):
    mirror = Mirror()
    mirror.load(*thread.snapshot())
    return mirror


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(HAPPENINGS, max_size=10), st.lists(HAPPENINGS, max_size=20))
def test_any_snapshot_and_all_the_events_give_the_last_snapshot(before, after):
    thread = Thread()
    for happening in before:
        thread.happen(*happening)
    mirror = mirror_of(thread)
    for happening in after:
        thread.happen(*happening)

    for event in thread.events:
        mirror.apply(event)

    assert vars(mirror) == vars(mirror_of(thread))
    assert [mirror.apply(event) for event in thread.events] == [None] * len(thread.events)


def test_text_past_a_gap_waits_for_its_saved_copy():
    mirror = mirror_of(Thread())

    def piece(offset, text):
        data = {"message": "m0", "field": "text", "offset": offset, "text": text}
        return mirror.apply(Event("message.text", data, 1))

    assert piece(0, "fir").text == "fir"
    assert piece(6, "second") is None
    assert piece(0, "first second").text == "first second"


def test_a_reset_takes_the_cursor_back():
    mirror = mirror_of(Thread())

    assert mirror.apply(Event("reset", {"cursor": 0}, 0)) is None
    assert mirror.cursor == 0


def test_unknown_fields_words_and_events_are_tolerated():
    step = {"id": "s", "tool": "t", "label": "", "state": "dreaming", "colour": "red"}
    note = message(kind="poem", steps=[step], colour="red")

    assert (note.kind, note.steps[0].state) == ("poem", "dreaming")
    assert Event("weather.changed", {"sky": "blue"}, 2).record is None
    assert Mirror().apply(Event("weather.changed", {"sky": "blue"}, 2)) is None


def test_a_record_comes_back_from_the_wire_as_it_went():
    link = {"name": "n", "title": "t", "url": "u"}
    line = {"subject": "s", "text": "t", "at": "2030-01-15T12:30:00Z", "link": link}
    sent, notice = card(link=link), message(notice={"kind": "digest", "lines": [line]})
    wire = records.unstructure(sent)

    assert (wire["class"], "risk" in wire) == (2, False)
    assert as_record(Card, wire) == sent
    assert as_record(Message, records.unstructure(notice)) == notice
    assert notice.notice.lines[0].at == datetime(2030, 1, 15, 12, 30, tzinfo=UTC)
