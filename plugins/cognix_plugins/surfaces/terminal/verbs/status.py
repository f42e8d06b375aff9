"""Commands about how Cognix is doing, and what it costs."""

from cognix.plugin import JsonObject

from ..desk import Desk
from .brains import brain_title


async def status(desk: Desk, words: str) -> None:
    state = await desk.get("/status")
    actors = state["health"]["actors"]
    ailing = [f"{name} is {health}" for name, health in actors.items() if health != "running"]
    desk.screen.table(
        [
            ("Brain", brain_title(state)),
            ("Host", state["host"]["title"]),
            ("Health", "\n".join([*ailing, *state["health"]["problems"]]) or "all running"),
            ("Version", state["version"]),
            ("Data", str(desk.client.data_dir)),
        ]
    )


def _count(day: JsonObject) -> str:
    noun = "run" if "agent" in day else "turn"
    return f"{day['turns']} {noun}{'' if day['turns'] == 1 else 's'}"


async def spend(desk: Desk, words: str) -> None:
    days = (await desk.get("/spend"))["days"]
    desk.screen.table(
        (
            (
                day["day"],
                day["brain"],
                "no cost reported" if day["usd"] is None else f"${day['usd']:.2f}",
                _count(day),
            )
            for day in days
        ),
        empty="Nothing has been spent yet.",
    )
