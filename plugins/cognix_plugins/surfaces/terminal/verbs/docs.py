"""Commands about the docs, and what they did not answer."""

from ..._shared.records import item, place_of
from ..desk import Desk
from ..screen import one_line, styled

_EXCERPT = 240


async def docs(desk: Desk, words: str) -> None:
    if not words:
        raise desk.misuse("docs")
    results = (await desk.get("/docs", q=words))["results"]
    for result in results:
        excerpt = one_line(result["text"], _EXCERPT)
        desk.screen.show(styled((f"{place_of(result)}\n", "cyan"), (excerpt, "")))
    if not results:
        desk.screen.show("Nothing in the docs matches.")


async def gaps(desk: Desk, words: str) -> None:
    match words.split():
        case []:
            found = (await desk.get("/gaps"))["gaps"]
            desk.screen.table(
                (
                    (g["id"], desk.time(g["asked_at"]), f"{g['count']}×", g["question"])
                    for g in found
                ),
                empty="No question has gone unanswered.",
            )
        case ["delete", gap_id]:
            await desk.delete(item("gaps", gap_id))
            desk.screen.show("Deleted.")
        case _:
            raise desk.misuse("gaps")
