import json
import types
from typing import Literal, Union, get_args, get_origin

import attrs
import pytest
from hypothesis import strategies as st

from cognix.plugin import BrainError, Ended, Permission, Ready, Send, Text
from tests.fuzz.transcripts import PERMIT, PROMPT, STOP, TRANSCRIPTS, notice, update
from tests.support.fuzzing import ODD_TEXTS, ODD_VALUES, fuzz, interleaved, mutated

pytestmark = pytest.mark.parametrize("name", TRANSCRIPTS)

NEWS = st.one_of(
    st.sampled_from(ODD_TEXTS),
    *(
        st.sampled_from(ODD_VALUES).map(frame)
        for frame in (
            lambda odd: {"type": "a_later_kind", "message": odd},
            lambda odd: {"id": "nobody asked", "result": odd},
            lambda odd: notice("_a/later_method", update=odd),
            lambda odd: update("a_later_update", content=odd),
        )
    ),
)
"""What a later version of a CLI might add."""


def play(name, steps):
    """The signals of a conversation. As in the runtime, a prompt waits for the run before it."""
    wire = TRANSCRIPTS[name][0]()
    signals, idle = list(wire.open()), False
    for step in steps:
        asked = [it.id for it in signals if isinstance(it, Permission)]
        if step == PROMPT and idle:
            new, idle = list(wire.prompt("Hi")), False
        elif step == PERMIT and asked:
            new = list(wire.permit(asked[-1], True))
        elif step == STOP and not idle:
            new = list(wire.interrupt())
        elif isinstance(step, dict):
            new = list(wire.receive(step))
        else:
            new = list(wire.overhear(step)) if isinstance(step, str) else []
        for signal in new:
            assert not (idle and isinstance(signal, Ended)), "a run ended twice"
            idle |= isinstance(signal, Ready | Ended)
        signals += new
    return signals


def fits(value, kind):
    """Whether a value has its declared type, and is one that SQLite and JSON can hold."""
    if get_origin(kind) in (Union, types.UnionType):
        return any(fits(value, it) for it in get_args(kind))
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if get_origin(kind) is tuple:
        return type(value) is tuple and all(fits(item, get_args(kind)[0]) for item in value)
    if attrs.has(kind):
        fields = attrs.fields(kind)
        return isinstance(value, kind) and all(
            fits(getattr(value, it.name), it.type) for it in fields
        )
    if kind in (int, float):
        return type(value) in (int, kind) and 0 <= value < 2**63
    return isinstance(value, get_origin(kind) or kind)


def test_the_conversation_is_understood(name):
    signals = play(name, TRANSCRIPTS[name][1])

    assert "".join(it.text for it in signals if isinstance(it, Text)) == "Hello"
    outcomes = [it.outcome for it in signals if isinstance(it, Ended)]
    assert outcomes == ["completed", "limit", "interrupted"]


@fuzz(60, st.data())
def test_damaged_frames_give_sound_signals_or_a_named_failure(name, example):
    steps = example.draw(mutated(TRANSCRIPTS[name][1], most=4))
    try:
        signals = play(name, steps)
    except BrainError:
        return

    assert [it for it in signals if not fits(it, type(it))] == []
    json.dumps([it.frame for it in signals if isinstance(it, Send)])


@fuzz(12, st.data())
def test_frames_of_unknown_kinds_change_nothing(name, example):
    first, *steps = TRANSCRIPTS[name][1]

    assert play(name, [first, *example.draw(interleaved(steps, NEWS))]) == play(
        name, [first, *steps]
    )
