"""Commands about the brain and its model."""

from cognix.plugin import JsonObject

from ..desk import Desk


async def brain(desk: Desk, words: str) -> None:
    if words:
        await desk.patch("/settings", {"brain": None if words == "null" else words})
        desk.screen.show(f"Brain: {brain_title(await desk.get('/status'))}")
        await desk.post("/warm")
        return
    desk.screen.hint("Asking each CLI…")
    brains = (await desk.get("/brains"))["brains"]
    desk.screen.table(((b["name"], b["title"], _readiness(b)) for b in brains), empty="No brains.")
    desk.screen.hint("/brain NAME switches. The thread carries over.")


async def model(desk: Desk, words: str) -> None:
    if words:
        await desk.patch("/settings", {"model": None if words in ("default", "null") else words})
    desk.screen.show(f"Brain: {brain_title(await desk.get('/status'))}")
    if not words:
        brains = (await desk.get("/brains"))["brains"]
        if models := [name for b in brains if b["active"] for name in b["models"]]:
            desk.screen.show(f"Models: {', '.join(models)}")
        desk.screen.hint("/model NAME switches, and /model default leaves it to the brain.")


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
