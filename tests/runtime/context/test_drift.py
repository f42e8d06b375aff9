import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from cognix._model.marker import MARKER, MarkerFilter
from cognix.plugin import Thinking
from tests.runtime.context.sessions import measure


@given(st.text("ab [x]\n", max_size=8), st.sampled_from(["", "**", "`"]), st.data())
def test_the_marker_is_stripped_however_it_is_split(text, marks, data):
    whole, markers = f"\n{marks}{MARKER}{marks} Hello{text}.{MARKER}", MarkerFilter()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(whole)))))
    pieces = [whole[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    assert ("".join(map(markers.feed, pieces)) + markers.drain()).lstrip() == f"Hello{text}."
    assert markers.marked


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        (f"Hello there {MARKER}", False),
        ("[[x]] a[", False),
        ("**", False),
        ("`a`", False),
        (" \n", None),
    ],
)
def test_a_marker_counts_only_at_the_start(text, marked):
    markers = MarkerFilter()
    assert markers.feed(text) + markers.drain() == text.replace(MARKER, "")
    assert markers.marked is marked


async def turn(rig, *said, outcome="completed"):
    await rig.send()
    await rig.call("peek", key="lamp")
    await rig.say(*said)
    await rig.end(outcome)
    measure(rig, 5000)
    return rig.runtime.summaries.view()["drifting"]


@pytest.mark.invariant(33)
async def test_three_misses_in_a_row_warn_until_the_marker_returns(autojump_clock, rig):
    marked = [Thinking(f"Start with {MARKER}."), "[[co", "gnix]", "] Fine."]
    assert [await turn(rig, *said) for said in (["A"], ["B"], marked, ["C"], ["D"])] == [False] * 5
    assert not await turn(rig, "Oops", outcome="failed")
    assert not await turn(rig)
    stopped = await rig.send()
    await rig.say("[[cog")
    await rig.stop(stopped)
    await rig.send("stop")
    assert not rig.runtime.summaries.view()["drifting"]

    assert await turn(rig, "E")
    await rig.restart()
    assert rig.runtime.summaries.view()["drifting"]
    assert not await turn(rig, *marked)
    assert rig.said[-1] == ("assistant", "Fine.")
    assert b"[[co" not in rig.everything_stored()


@pytest.mark.parametrize("switch", ["config", "setting"])
async def test_either_switch_ends_the_instruction_and_the_warning(autojump_clock, rig, switch):
    def is_asked():
        return (
            MARKER
            in rig.runtime.brains.plan(rig.runtime.brains.catalog.require("one")).instructions
        )

    assert [await turn(rig, "A") for _ in range(3)][-1]
    assert is_asked()
    if switch == "config":
        rig.runtime.brains = evolve(rig.runtime.brains, drift_check=False)
        rig.runtime.summaries = evolve(rig.runtime.summaries, brains=rig.runtime.brains)
    else:
        await rig.set(drift_warning=False)
    assert not is_asked()
    assert not await turn(rig, "A")


async def test_a_new_persona_ends_the_session_with_its_figures_and_its_warning(autojump_clock, rig):
    assert [await turn(rig, "A") for _ in range(3)][-1]

    await rig.set(persona="Gruff")

    view = rig.runtime.summaries.view()
    assert (view["drifting"], view["advice"]) == (False, None)
    assert [view["usage"][name] for name in ("messages", "tools", "free")] == [0, 500, 8500]
