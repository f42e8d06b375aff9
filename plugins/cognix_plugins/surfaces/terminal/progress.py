"""A running plan: its one line of progress, and stopping it."""

import asyncio
import signal
import sys
from contextlib import aclosing, suppress

from cognix.client import Card, Mirror
from cognix.plugin import Json

from .screen import Screen, one_line
from .terminal import PROBLEMS, Terminal


def progress_lines(mirror: Mirror, key: str, *, stopping: bool = False) -> list[str]:
    """The card of an Undo runs together with its plan, and one line tells of both."""
    plans = [plan for plan in mirror.plans.values() if plan.undoes not in mirror.plans]
    how = "Stopping" if stopping else f"{key} to stop"
    return [f"{plan.progress} · {how} · {one_line(plan.title, 40)}" for plan in plans]


async def carry_out(term: Terminal, card: Card, decision: str, **fields: Json) -> Card:
    """Confirm or undo. In the shell, a plan shows its progress meanwhile, and Ctrl-C stops it."""
    if term.in_chat or not card.steps:
        return await term.decide(card.id, decision, **fields)
    mirror, screen, loop = Mirror(), Screen(sys.stderr), asyncio.get_running_loop()
    mirror.load(await term.thread())
    pressed, running = asyncio.Event(), asyncio.Event()

    def draw() -> None:
        screen.live(" · ".join(progress_lines(mirror, "Ctrl-C", stopping=pressed.is_set())))

    async def follow() -> None:
        async with aclosing(term.client.events(mirror.cursor)) as events:
            async for event in events:
                mirror.apply(event)
                if card.id in mirror.plans:
                    running.set()
                draw()

    async def stop() -> None:
        await pressed.wait()
        loop.remove_signal_handler(signal.SIGINT)  # a second one leaves
        draw()
        await running.wait()
        with suppress(*PROBLEMS):  # the decision's own request reports it
            await term.stop_plan(card.id)

    loop.add_signal_handler(signal.SIGINT, pressed.set)
    helpers = [asyncio.create_task(follow()), asyncio.create_task(stop())]
    try:
        return await term.decide(card.id, decision, **fields)
    finally:
        for task in helpers:
            task.cancel()
        await asyncio.gather(*helpers, return_exceptions=True)
        loop.remove_signal_handler(signal.SIGINT)
        screen.live("")
