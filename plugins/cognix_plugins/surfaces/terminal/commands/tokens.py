"""Commands about who else may reach the service: read-only links and other tokens."""

from cognix.plugin import JsonObject

from ..._shared.api import item
from ..terminal import Terminal
from ..words import split_word


async def share(term: Terminal, words: str) -> None:
    await _add(term, "read", words)


async def tokens(term: Terminal, words: str) -> None:
    match split_word(words):
        case "", _:
            live = (await term.get("/tokens"))["tokens"]
            term.screen.table(
                ((t["id"], t["scope"], term.time(t["created_at"]), _holder(t)) for t in live),
                empty=f"There are no tokens. {term.prefix}share makes a read-only link.",
            )
        case "add", rest if rest:
            await _add(term, *split_word(rest))
        case "revoke", token_id if token_id:
            await term.delete(item("tokens", token_id))
            term.screen.show("Revoked.")
        case _:
            raise term.usage_error("tokens")


async def _add(term: Terminal, scope: str, name: str) -> None:
    body = {"scope": scope, "name": name} if name else {"scope": scope}
    made = await term.post("/tokens", body)
    term.screen.show_unbroken(made["url"] or made["token"])
    reach = "Whoever opens it can read the whole thread. " if scope == "read" else ""
    revoke = f"{term.prefix}tokens revoke {made['id']}"
    term.aside.hint(f"{reach}It is shown only now. To end it: {revoke}")


def _holder(token: JsonObject) -> str:
    return str(token.get("brain") or token["name"] or "")
