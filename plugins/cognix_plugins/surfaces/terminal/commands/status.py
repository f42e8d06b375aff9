"""Commands about the brain and its model, how Cognix is doing, and what it costs."""

from cognix.plugin import JsonObject

from ..terminal import Terminal


async def status(term: Terminal, words: str) -> None:
    state = await term.get("/status")
    actors = state["health"]["actors"]
    ailing = [f"{name} is {health}" for name, health in actors.items() if health != "running"]
    term.screen.table(
        [
            ("Brain", brain_title(state)),
            ("Host", state["host"]["title"]),
            *([("Docs", state["docs_progress"])] if state.get("docs_progress") else []),
            ("Health", "\n".join([*ailing, *state["health"]["problems"]]) or "all running"),
            ("Version", state["version"]),
            ("Data", str(term.client.data_dir)),
        ]
    )


def _count(day: JsonObject) -> str:
    noun = "run" if "agent" in day else "turn"
    return f"{day['turns']} {noun}{'' if day['turns'] == 1 else 's'}"


async def spend(term: Terminal, words: str) -> None:
    days = (await term.get("/spend"))["days"]
    term.screen.table(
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


async def brain(term: Terminal, words: str) -> None:
    if words:
        await term.patch("/settings", {"brain": None if words == "null" else words})
        term.screen.show(f"Brain: {brain_title(await term.get('/status'))}")
        await term.post("/warm")
        return
    term.screen.hint("Asking each CLI…")
    brains = (await term.get("/brains"))["brains"]
    term.screen.table(((b["name"], b["title"], _readiness(b)) for b in brains), empty="No brains.")
    term.screen.hint("/brain NAME switches. The thread carries over.")


async def model(term: Terminal, words: str) -> None:
    if words:
        await term.patch("/settings", {"model": None if words in ("default", "null") else words})
    term.screen.show(f"Brain: {brain_title(await term.get('/status'))}")
    if not words:
        brains = (await term.get("/brains"))["brains"]
        if models := [name for b in brains if b["active"] for name in b["models"]]:
            term.screen.show(f"Models: {', '.join(models)}")
        term.screen.hint("/model NAME switches, and /model default leaves it to the brain.")


def brain_title(state: JsonObject) -> str:
    if (active := state["brain"]) is None:
        return "no brain"
    return f"{active['title']} ({active['model']})" if active["model"] else str(active["title"])


def _readiness(entry: JsonObject) -> str:
    if not entry["installed"]:
        return "not installed"
    facts = [
        "in use" if entry["active"] else "installed",
        entry["version"],
        "not signed in" if entry["signed_in"] is False else "",
        "cannot run: see `cognix brains`" if entry["problem"] else "",
        "lock proved" if entry["proven"] else "",
    ]
    return ", ".join(filter(None, facts))
