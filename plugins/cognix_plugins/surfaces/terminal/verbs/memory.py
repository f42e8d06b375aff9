"""/memory: the facts that Cognix keeps."""

from ..._shared.records import item
from ..desk import Desk
from ..dialogs import edit
from ..mistakes import Mistake
from ..words import split_word


async def memory(desk: Desk, words: str) -> None:
    match split_word(words):
        case "", _:
            facts = (await desk.get("/memory"))["memory"]
            desk.screen.table(
                ((fact["id"], fact["text"]) for fact in facts),
                empty=f"Cognix remembers nothing yet. {desk.prefix}memory add TEXT adds a fact.",
            )
        case "add", text if text:
            fact = await desk.post("/memory", {"text": text})
            desk.screen.show(f"Remembered as {fact['id']}.")
        case "edit", rest if rest:
            await _edit_fact(desk, *split_word(rest))
        case "delete", fact_id if fact_id:
            await desk.delete(item("memory", fact_id))
            desk.screen.show("Deleted.")
        case _:
            raise desk.misuse("memory")


async def _edit_fact(desk: Desk, fact_id: str, text: str) -> None:
    async def save(text: str) -> None:
        if text:
            await desk.patch(item("memory", fact_id), {"text": text})
        desk.screen.show("Saved." if text else "The fact is unchanged.")

    if text:
        await save(text)
        return
    facts = {fact["id"]: fact["text"] for fact in (await desk.get("/memory"))["memory"]}
    if fact_id not in facts:
        raise Mistake(f"There is no fact {fact_id}. {desk.prefix}memory lists them.")
    if not desk.interactive:
        raise Mistake(f"Give the new text: {desk.prefix}memory edit {fact_id} TEXT")
    if not await edit(desk, facts[fact_id], save):
        desk.screen.show("The fact is unchanged.")
