from datetime import UTC, datetime

import pytest

from cognix.plugin import Allowance, Ended, Occupancy
from cognix_plugins.brains.claude.wire import ClaudeWire

DONE = {"type": "result", "subtype": "success"}
SOON = datetime(2033, 1, 1, tzinfo=UTC)


def feed(wire, *frames):
    return [signal for frame in frames for signal in wire.receive(frame)]


def reply(**usage):
    return {"type": "assistant", "message": {"usage": usage}}


def calibrated():
    sizes = {"system_prompt": 100, "memory_files": 20, "mcp_tools": 300, "free_space": 9}
    body = {"maxTokens": 9000, "categories": [{"id": k, "tokens": n} for k, n in sizes.items()]}
    response = {"request_id": "get_context_usage", "response": body}
    feed(wire := ClaudeWire([]), {"type": "control_response", "response": response})
    return wire


def test_occupancy_is_the_last_request_and_its_answer():
    list((wire := calibrated()).prompt("Hello"))
    last = reply(input_tokens=5, cache_read_input_tokens=600, output_tokens=1)
    final = {"type": "stream_event", "event": {"usage": {"output_tokens": 40}}}
    assert feed(wire, reply(cache_creation_input_tokens=500), last, final, DONE) == [
        Occupancy(used=645, window=9000, tools=300, memory=120, skills=0),
        Ended("completed"),
    ]


def test_a_turn_does_not_wait_for_the_categories():
    list((wire := ClaudeWire([])).prompt("Hello"))
    assert feed(wire, reply(input_tokens=7), DONE) == [Occupancy(used=7), Ended("completed")]


def test_after_a_compaction_the_tools_and_instructions_still_count():
    list((wire := calibrated()).compact())
    boundary = {"type": "system", "subtype": "compact_boundary"}
    boundary["compact_metadata"] = {"post_tokens": 50}
    occupancy, ended = feed(wire, boundary, DONE | {"local_command": "compact"})
    assert (occupancy.used, ended) == (470, Ended("completed"))


def test_a_compaction_that_did_not_happen_is_a_failure():
    list((wire := calibrated()).compact())
    result = DONE | {"local_command": "compact", "result": "Not enough messages"}
    assert feed(wire, result) == [Ended("failed", "Not enough messages")]


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ({"status": "allowed", "rateLimitType": "five_hour"}, []),
        ({"status": "rejected"}, []),
        ({"rateLimitType": "five_hour", "utilization": "lots"}, []),
        ({"rateLimitType": "seven_day", "utilization": 0.8}, [Allowance(name="weekly", used=0.8)]),
        (
            {"status": "rejected", "rateLimitType": "five_hour", "resetsAt": SOON.timestamp()},
            [Allowance(name="five-hour", used=1, resets_at=SOON)],
        ),
        (
            {"unifiedWindows": {"five_hour": {"utilization": 1.2}, "new_one": {"utilization": 0}}},
            [Allowance(name="five-hour", used=1), Allowance(name="new one", used=0)],
        ),
    ],
)
def test_each_limit_with_a_figure_is_an_allowance(info, expected):
    assert feed(ClaudeWire([]), {"type": "rate_limit_event", "rate_limit_info": info}) == expected
