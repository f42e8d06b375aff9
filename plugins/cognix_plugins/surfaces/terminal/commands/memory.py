"""/memory: the facts that Cognix keeps."""

from ..._shared.api import item
from ..dialogs import edit
from ..errors import CommandError
from ..terminal import Terminal
from ..words import split_word


async def memory(term: Terminal, words: str) -> None:
    match split_word(words):
        case "", _:
            facts = (await term.get("/memory"))["memory"]
            term.screen.table(
                ((fact["id"], fact["text"]) for fact in facts),
                empty=f"Cognix remembers nothing yet. {term.prefix}memory add TEXT adds a fact.",
            )
        case "add", text if text:
            fact = await term.post("/memory", {"text": text})
            term.screen.show(f"Remembered as {fact['id']}.")
        case "edit", rest if rest:
            await _edit_fact(term, *split_word(rest))
        case "delete", fact_id if fact_id:
            await term.delete(item("memory", fact_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("memory")


async def _edit_fact(term: Terminal, fact_id: str, text: str) -> None:
    async def save(text: str) -> None:
        if text:
            await term.patch(item("memory", fact_id), {"text": text})
        term.screen.show("Saved." if text else "The fact is unchanged.")

    if text:
        await save(text)
        return
    facts = {fact["id"]: fact["text"] for fact in (await term.get("/memory"))["memory"]}
    if fact_id not in facts:
        raise CommandError(f"There is no fact {fact_id}. {term.prefix}memory lists them.")
    if not term.interactive:
        raise CommandError(f"Give the new text: {term.prefix}memory edit {fact_id} TEXT")
    if not await edit(term, facts[fact_id], save):
        term.screen.show("The fact is unchanged.")
