"""Waits at their full length, on the mock clock."""

from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import httpx2
import pytest
import trio

from cognix_plugins.surfaces.telegram.api import Bot, TelegramError
from cognix_plugins.surfaces.telegram.chat import Chat
from cognix_plugins.surfaces.telegram.pairing import Pairing
from cognix_plugins.surfaces.telegram.post import posts
from tests.support.telegram import BLOCKED, OWNER, TOKEN, flood

[POST] = posts("Hello")


@pytest.fixture
async def line(autojump_clock):
    """A chat whose calls get the refusals in `faults` first, and are timed in `times`."""
    line = SimpleNamespace(faults=[], times=[])

    def answer(request):
        line.times.append(trio.current_time())
        body = line.faults.pop(0).body if line.faults else {"ok": True, "result": {"message_id": 1}}
        return httpx2.Response(body.get("error_code", 200), json=body)

    async with httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as http:
        line.chat = Chat(Bot(http, "http://bot.test", TOKEN), Mock(now=Mock(owner=OWNER)), Mock())
        line.deliver = partial(line.chat.retry, partial(line.chat.send, POST))
        yield line


async def test_after_a_short_burst_there_is_one_write_a_second(autojump_clock, line):
    for _ in range(3):
        await line.chat.send(POST)
        await line.chat.edit(1, POST)
    assert line.times == [0, 0, 0, 1, 2, 3]


async def test_a_long_flood_wait_is_kept_in_full_by_every_writer(autojump_clock, line, nursery):
    line.faults += [flood(120), flood(120)]
    with pytest.raises(TelegramError):
        await line.chat.edit(1, POST)
    await line.chat.show_typing()

    async def keep_writing():
        for _ in range(30):
            await trio.sleep(10)
            line.chat.heard_from_owner()

    nursery.start_soon(keep_writing)
    assert await line.deliver() == 1
    assert line.times == [0, 120, 240]


async def test_a_blocked_bot_backs_off_and_goes_on_when_the_owner_writes(autojump_clock, line):
    line.faults += [BLOCKED] * 8
    async with trio.open_nursery() as tasks:
        tasks.start_soon(line.deliver)
        await trio.sleep(100)
        line.chat.heard_from_owner()
    assert line.times == [0, 1, 3, 7, 15, 31, 61, 91, 100]


async def test_a_code_works_once_as_people_type_it():
    pairing = Pairing()
    assert pairing.admits(f" {pairing.code.lower()}\n", "Ada")
    assert not pairing.admits(f"/start {pairing.code}", "Eve")
    assert (pairing.state, pairing.paired_with) == ("paired", "Ada")


async def test_a_code_lasts_five_minutes(autojump_clock):
    pairing = Pairing()
    await trio.sleep(299)
    assert pairing.state == "waiting"
    await trio.sleep(1)
    assert not pairing.admits(pairing.code, "Ada")
    assert pairing.state == "expired"


async def test_five_wrong_codes_end_a_code_and_chatter_does_not():
    pairing = Pairing()
    for text in ["Hello", "/start", "çççççççççç"] * 5 + ["/start 0000000000"] * 4:
        assert not pairing.admits(text, "Eve")
    assert pairing.state == "waiting"
    assert not pairing.admits("1111111111", "Mallory")
    assert not pairing.admits(pairing.code, "Ada")
    assert pairing.state == "guessed"


async def test_nothing_moves_under_a_finger_that_may_tap_again(autojump_clock, line, nursery):
    line.chat.hold_still()
    nursery.start_soon(line.chat.remove_buttons, 1)
    await trio.sleep(0.2)
    line.chat.hold_still()

    await line.deliver()

    assert line.times == [1, 1]
