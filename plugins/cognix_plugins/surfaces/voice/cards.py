"""A card that waits, as it is shown and read aloud."""

from cognix.client import Client
from cognix.plugin import JsonObject, Risk

from .._shared.records import call_of
from .screen import screen
from .speaker import OWN_LANGUAGE, Speaker


async def waiting_card(client: Client, thread: JsonObject) -> JsonObject | None:
    """The card that pauses the thread."""
    if thread["state"] != "waiting_approval":
        return None
    cards = (await client.request("GET", "/actions", params={"state": "pending"}))["actions"]
    return next(
        (card for card in cards if card["turn"] == thread["turn"] and not card["beside"]), None
    )


def read_out(card: JsonObject, speaker: Speaker) -> None:
    how = (
        "Say confirm or deny."
        if card["class"] <= Risk.REVERSIBLE
        else "It cannot be confirmed by voice. Use the web page or the terminal."
    )
    lines = [f"Card: {card['title']}", call_of(card), card["diff"], card["note"], how]
    screen.show("\n".join(filter(None, lines)))
    screen.show(f"cognix confirm {card['id']} · cognix deny {card['id']}")
    for sentence in filter(None, ["A card is waiting.", card["title"], card["note"], how]):
        speaker.say(sentence, OWN_LANGUAGE)
