import pytest
from attrs import evolve
from click.testing import CliRunner

from contrib.faults import soak
from contrib.faults.listeners import Habit, Listener

STEADY = soak.Sample(megabytes=100, files=120, threads=1)


def events(*numbers, name="turn.changed"):
    return "".join(f"id: {it}\nevent: {name}\ndata: {{}}\n\n" for it in numbers).encode()


def test_a_tiny_soak_is_flat_and_every_client_hears_everything():
    result = CliRunner().invoke(soak.main, ["--turns", "20", "--clients", "6"])

    assert result.exit_code == 0, result.output
    assert "20 turns completed" in result.output
    assert "2 stalled clients" in result.output


def test_growth_while_warming_up_is_allowed():
    assert list(soak.growth([evolve(STEADY, megabytes=50)] * 2 + [STEADY] * 8)) == []


@pytest.mark.parametrize("leak", [{"megabytes": 102.5}, {"files": 131}, {"threads": 4}], ids=str)
def test_later_growth_is_not_flat_even_if_it_passes(leak):
    [problem] = soak.growth([*[STEADY] * 8, evolve(STEADY, **leak), STEADY])
    assert next(iter(leak)) in problem


def test_a_listener_counts_an_event_only_once_it_is_whole():
    listener, data = Listener(Habit.LIVE, cursor=4), events(5, 6)
    listener.hear(data[:-1])
    assert not listener.has_all(6)
    listener.hear(data[-1:])
    assert listener.has_all(6)


@pytest.mark.parametrize("numbers", [(5, 7), (5, 6, 6, 7), (6, 5, 7)], ids=str)
def test_an_event_that_is_missed_doubled_or_out_of_order_is_noticed(numbers):
    listener = Listener(Habit.LIVE, cursor=4)
    listener.hear(events(*numbers))
    assert not listener.has_all(7)


@pytest.mark.parametrize("habit", Habit)
def test_only_a_stalled_listener_may_be_reset(habit):
    listener = Listener(habit, cursor=4)
    listener.hear(events(90, name="reset"))
    assert listener.has_all(90) == (habit is Habit.STALLED)
