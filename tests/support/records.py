"""Records as a surface gets them, with only what a test cares about spelled out."""

from cognix.client import Card, Message, as_record

AT = "2020-01-01T12:00:00Z"


def message(text="", **fields):
    plain = {"id": "m", "role": "assistant", "turn": "t", "created_at": AT}
    return as_record(Message, plain | {"text": text} | fields)


def card(**fields):
    plain = {"id": "a1", "class": 2, "state": "pending", "created_at": AT, "by": "by Cognix"}
    words = {"title": "Write a file", "buttons": {"confirm": "Confirm", "deny": "Deny"}}
    call = {"tool": "write", "arguments": {"path": "x"}}
    return as_record(Card, plain | words | {"call": call} | fields)
