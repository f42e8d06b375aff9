"""Calls that are class 3 because of what they say, or of the state that their target is in."""

import re

from cognix.plugin import Json, JsonObject, Refused, ToolError

from .things import activity, can_resume, terminal_activity

_TEXT_FIELDS = ("message", "payload", "prompt")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COMMAND = re.compile(r"[^\w/!#]*[/!#]")
_FILE_OUTSIDE = re.compile(r"""(?<!\S)@["']?(?:[~/]|\S*\.\./)""")
_TASK_IS_AN_ARGUMENT = ("POST /api/workspaces/{id}/agents", "POST /api/agents/{id}/fork-agent")
_OWNER_ONLY = ("shellPath", "defaultProjectTrust")
_NEVER_ANSWERS = "Cognix never answers an agent's request. Only you can."


def check_body(body: Json, *, is_known: bool) -> None:
    if not isinstance(body, dict | None):
        raise ToolError("The body must be an object.")
    if is_known and _holds_null(body):
        raise ToolError('PiCode takes null for "no change". To clear a field, give an empty value.')


def _holds_null(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_null, value.values() if isinstance(value, dict) else value))
    return value is None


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


def check_launch(operation: str, body: JsonObject, terminal: JsonObject) -> str:
    """What its card must add. Raises `ToolError` if it would drop a conversation unasked."""
    if operation != "POST /api/terminals/{id}/launch/start":
        return ""
    if "resume" not in body and can_resume(terminal):
        raise ToolError("It has a conversation. Give `resume`: true to go on, false to drop it.")
    if body.get("resume"):
        return "It goes on with its last conversation."
    return "It starts a new conversation, and may run its first task again."
