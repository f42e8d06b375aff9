"""Commands about what Cognix keeps for the owner: facts and artifacts."""

from pathlib import Path

from cognix.plugin import decode_text

from ..._shared.api import item
from ..dialogs import edit
from ..screen import styled
from ..terminal import CommandError, Terminal
from ..words import split_word, typed_path

_LARGEST_FILE = 16 * 1024 * 1024
"""More than the service takes: this only keeps a wrong file out of memory."""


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

    async def load() -> str:
        for fact in (await term.get("/memory"))["memory"]:
            if fact["id"] == fact_id:
                return str(fact["text"])
        raise CommandError(f"There is no fact {fact_id}. {term.prefix}memory lists them.")

    if text:
        await save(text)
    elif not term.interactive:
        await load()
        raise CommandError(f"Give the new text: {term.prefix}memory edit {fact_id} TEXT")
    elif not await edit(term, load, save):
        term.screen.show("The fact is unchanged.")


async def artifacts(term: Terminal, words: str) -> None:
    match split_word(words):
        case "", _:
            published = (await term.get("/artifacts"))["artifacts"]
            for artifact in published:
                head = (artifact["id"], "cyan"), (f"  {artifact['name']}\n{artifact['url']}", "")
                term.screen.show(styled(*head))
            if not published:
                term.screen.show(f"No artifacts yet. {term.prefix}artifacts publish FILE adds one.")
        case "publish", name if name:
            path = typed_path(name)
            body = {"name": path.name, "text": _read_text(path)}
            term.screen.show((await term.post("/artifacts", body))["url"])
        case "delete", artifact_id if artifact_id:
            await term.delete(item("artifacts", artifact_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("artifacts")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE:
        raise CommandError(f"{path} is too large to publish.")
    return decode_text(data, path)
