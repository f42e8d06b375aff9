from functools import partial

import pytest
import trio
import trio.testing
from attrs import frozen

from cognix._actors import Mailbox, Request, Supervisor
from cognix._model.errors import RequestError


@frozen
class Divide(Request[float]):
    by: int


async def divider(mailbox, seen):
    async for message in mailbox:
        seen.append(message.by)
        message.reply.give(1 / message.by)


@pytest.mark.invariant(5)
async def test_an_urgent_message_overtakes_a_full_mailbox(nursery):
    mailbox = Mailbox(capacity=2)
    for number in range(3):
        nursery.start_soon(mailbox.send, number)
        await trio.testing.wait_all_tasks_blocked()

    mailbox.overtake("stop")

    assert [await anext(mailbox) for _ in range(4)] == ["stop", 0, 1, 2]


@pytest.mark.invariant(22)
async def test_a_crash_fails_the_request_and_is_not_replayed(autojump_clock, nursery):
    supervisor, mailbox, seen = Supervisor(), Mailbox(), []
    nursery.start_soon(supervisor.supervise, "divider", mailbox, partial(divider, mailbox, seen))

    with pytest.raises(RequestError, match="divider failed: division by zero"):
        await Divide(0).ask(mailbox)

    assert supervisor.states == {"divider": "restarting"}
    assert await Divide(2).ask(mailbox) == 0.5
    assert seen == [0, 2]


@pytest.mark.invariant(22)
async def test_one_that_keeps_crashing_is_down_while_the_rest_go_on(autojump_clock, nursery):
    supervisor, sick, well, starts = Supervisor(), Mailbox(), Mailbox(), []

    async def needs_the_disk():
        starts.append(trio.current_time())
        if trio.current_time() < 100:
            raise OSError("disk full")
        await divider(sick, [])

    nursery.start_soon(supervisor.supervise, "sick", sick, needs_the_disk)
    nursery.start_soon(supervisor.supervise, "well", well, partial(divider, well, []))
    await trio.sleep(10)

    assert starts[:5] == pytest.approx([0, 0.1, 0.3, 0.7, 1.5])
    assert supervisor.states == {"sick": "down", "well": "running"}
    assert await Divide(1).ask(well) == 1
    with pytest.raises(RequestError, match="disk full"):
        await Divide(1).ask(sick)

    await trio.sleep(120)
    assert await Divide(1).ask(sick) == 1


async def test_posts_keep_their_order_past_the_capacity_and_nudges_merge():
    mailbox = Mailbox(capacity=1)

    for message in "raised", "settled":
        mailbox.post(message)
        mailbox.nudge("look")
    mailbox.post("last")

    assert [await anext(mailbox) for _ in range(4)] == ["raised", "look", "settled", "last"]
