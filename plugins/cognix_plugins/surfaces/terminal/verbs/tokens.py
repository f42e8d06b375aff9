"""Commands about who else may reach the service: read-only links and other tokens."""

from cognix.plugin import JsonObject

from ..._shared.records import item
from ..desk import Desk
from ..words import split_word


async def share(desk: Desk, words: str) -> None:
    await _add(desk, "read", words)


async def tokens(desk: Desk, words: str) -> None:
    match split_word(words):
        case "", _:
            live = (await desk.get("/tokens"))["tokens"]
            desk.screen.table(
                ((t["id"], t["scope"], desk.time(t["created_at"]), _holder(t)) for t in live),
                empty=f"There are no tokens. {desk.prefix}share makes a read-only link.",
            )
        case "add", rest if rest:
            await _add(desk, *split_word(rest))
        case "revoke", token_id if token_id:
            await desk.delete(item("tokens", token_id))
            desk.screen.show("Revoked.")
        case _:
            raise desk.misuse("tokens")


async def _add(desk: Desk, scope: str, name: str) -> None:
    body = {"scope": scope, "name": name} if name else {"scope": scope}
    made = await desk.post("/tokens", body)
    desk.screen.show_unbroken(made["url"] or made["token"])
    reach = "Whoever opens it can read the whole thread. " if scope == "read" else ""
    revoke = f"{desk.prefix}tokens revoke {made['id']}"
    desk.aside.hint(f"{reach}It is shown only now. To end it: {revoke}")


def _holder(token: JsonObject) -> str:
    return str(token.get("brain") or token["name"] or "")
