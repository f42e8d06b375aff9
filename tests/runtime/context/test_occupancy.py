from hypothesis import given
from hypothesis import strategies as st

from cognix._brains.occupancy import Sent, advice, seeded, usage
from cognix.plugin import Occupancy

COUNT = st.integers(-5, 300_000)
MAYBE = st.none() | COUNT
SAID = st.builds(Occupancy, used=COUNT, window=MAYBE, tools=MAYBE, memory=MAYBE, skills=MAYBE)
SENT = Sent(tools=4000, memory=2000, messages=400)


@given(st.none() | SAID, st.integers(0, 10**6))
def test_the_categories_add_up_to_the_window_whatever_the_cli_says(said, summary):
    measured = usage(said, SENT)
    for it in (measured, seeded(measured, "x" * summary)):
        parts = [it.messages, it.tools, it.memory, it.skills, it.free]
        assert min(parts) >= 0
        assert sum(parts) == it.window


def test_only_what_the_cli_did_not_say_is_an_estimate():
    whole = Occupancy(used=100, window=1000, tools=50, memory=36, skills=0)
    assert usage(whole, SENT).estimated == ()
    assert {*usage(Occupancy(used=9000, window=10**5), SENT).estimated} == {
        "messages",
        "tools",
        "memory",
        "skills",
    }
    assert {"window", "free", "messages"} <= {*usage(None, SENT).estimated}


def test_under_fifteen_percent_of_messages_summarizing_will_not_help():
    def with_messages(count):
        return usage(Occupancy(used=100, window=1000, tools=100 - count, memory=0, skills=0), SENT)

    assert "messages are only 14% of what is used" in advice(with_messages(14))
    assert advice(with_messages(15)) is None


def test_categories_that_exceed_the_total_are_scaled_and_marked():
    scaled = usage(Occupancy(used=500, window=9000, tools=600, memory=300, skills=0), SENT)
    assert (scaled.tools, scaled.memory, scaled.messages) == (300, 150, 50)
    assert {"tools", "memory", "messages"} <= {*scaled.estimated}
