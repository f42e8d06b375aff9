from attrs import frozen

from cognix.plugin import JsonObject


@frozen
class Intent:
    """What a tool's arguments ask of the app."""

    call: JsonObject
    title: str = ""
    then: JsonObject | None = None
    """A second call, on what the first creates. Its path is a template, with `{reply.id}`."""
