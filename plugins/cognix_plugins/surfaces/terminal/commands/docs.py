"""Commands about the docs, and what they did not answer."""

from cognix.client import as_record
from cognix.plugin import Source

from ..._shared.api import item
from ..._shared.sources import address_of, place_of
from ..screen import one_line, styled
from ..terminal import Terminal

_EXCERPT = 240


async def docs(term: Terminal, words: str) -> None:
    if not words:
        raise term.usage_error("docs")
    results = (await term.get("/docs", q=words))["results"]
    for result in results:
        source, excerpt = as_record(Source, result), one_line(result["text"], _EXCERPT)
        term.screen.show(styled((f"{place_of(source)}\n", "cyan"), (excerpt, "")))
        if address := address_of(source):
            term.screen.show_unbroken(address, is_joined=True)
    if not results:
        term.screen.show("Nothing in the docs matches.")


async def gaps(term: Terminal, words: str) -> None:
    match words.split():
        case []:
            found = (await term.get("/gaps"))["gaps"]
            term.screen.table(
                (
                    (g["id"], term.time(g["asked_at"]), f"{g['count']}×", g["question"])
                    for g in found
                ),
                empty="No question has gone unanswered.",
            )
        case ["delete", gap_id]:
            await term.delete(item("gaps", gap_id))
            term.screen.show("Deleted.")
        case _:
            raise term.usage_error("gaps")
