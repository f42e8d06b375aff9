"""Calls that are class 3 because of what they say, or of the state that their target is in."""

import re

from cognix.plugin import JsonObject, Refused, ToolError

from .things import activity, terminal_activity

_TEXT_FIELDS = ("message", "payload", "prompt")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COMMAND = re.compile(r"[^\w/!#]*[/!#]")
_FILE_OUTSIDE = re.compile(r"""(?<!\S)@["']?(?:[~/]|\S*\.\./)""")
_TASK_IS_AN_ARGUMENT = ("POST /api/workspaces/{id}/agents", "POST /api/agents/{id}/fork-agent")
_OWNER_ONLY = ("shellPath", "defaultProjectTrust")
_NEVER_ANSWERS = "Cognix never answers an agent's request. Only you can."


def check_words(operation: str, body: JsonObject) -> None:
    """A text for an agent must stay a text: its CLI runs `/login` and `!rm` with no model."""
    for text in (body[name] for name in _TEXT_FIELDS if isinstance(body.get(name), str)):
        if _COMMAND.match(text) or _CONTROL.search(text):
            raise Refused(
                "An agent's CLI could take that text for a command or a key press. "
                "Begin it with a word, and use no control characters."
            )
        if _FILE_OUTSIDE.search(text):
            raise Refused(
                "An agent's CLI reads a file named with @ without asking, and that one may be "
                "outside its project. Give the path with no @."
            )
        is_argument = operation in _TASK_IS_AN_ARGUMENT
        if is_argument and (text.lstrip().startswith("-") or len(text.split()) == 1):
            raise ToolError("A CLI could take that first task for an option. Write a sentence.")
    if operation == "PUT /api/pi-settings":
        for name in body["patch"].get("reset", ()):
            if name in _OWNER_ONLY:
                raise Refused(f"Only you can change Pi's {name}.")


def check_target(operation: str, thing: JsonObject) -> None:
    """Typing at an agent that waits, interrupting it or dismissing its item are all answers."""
    match operation.replace("{id}", "").replace("/", " ").split():
        case ["POST", "api", "agents", "prompt" | "tasks" | "abort"]:
            state = activity(thing)
        case ["POST", "api", "terminals", "prompt"]:
            state = terminal_activity(thing)
        case ["POST", "api", "missions", "actions"]:  # to pause or cancel one interrupts its agent
            state = "waiting" if activity(thing["agent"]) == "waiting" else "idle"
        case ["POST", "api", "inbox", "state"] | ["DELETE", "api", "inbox"]:
            state = "waiting" if thing.get("blocking") and thing["state"] != "done" else "idle"
        case _:
            return
    if state == "waiting":
        raise Refused(f"That would answer a question that waits for you. {_NEVER_ANSWERS}")
    if state == "unknown":
        raise Refused(
            "PiCode cannot tell whether this CLI is asking a question, which typing would answer. "
            + _NEVER_ANSWERS
        )
