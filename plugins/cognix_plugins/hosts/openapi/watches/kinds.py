"""Declares `value` and `items`. What reads them is imported at first use."""

from collections.abc import Sequence

from cognix.plugin import HostConfig, JsonObject, Notebook, Report, ToolError, WatchKind, parameters

from ..classes import ready
from ..source import Source
from . import filters, names

_TEXT, _NUMBER = {"type": "string", "maxLength": 1000}, {"type": "number"}
_PATH = _TEXT | {"title": "API path"}
_NAME = {"type": "string", "pattern": r"\S", "maxLength": 200, "title": "Call it"}
_BODY = {
    "type": "object",
    "title": "Search",
    "description": "JSON, if the read is a POST.",
    "x-advanced": True,
}


def watch_kinds(source: Source, config: HostConfig) -> list[WatchKind]:
    return [_value_kind(source), items_kind(source, config)]


def _value_kind(source: Source) -> WatchKind:
    async def check(fields: JsonObject) -> None:
        if "above" in fields and "below" in fields and fields["below"] > fields["above"]:
            raise ToolError("Every number is past one of these. Swap `above` and `below`.")
        await _check_call(source, fields)

    async def poll(fields: JsonObject) -> list[Report]:
        api = await source.current()
        from . import calling, values

        with calling.in_plain_words(fields):
            return await values.poll(api, fields)

    return WatchKind(
        name="value",
        label="A value in the app changes",
        description="A value (JSON pointer) at an API path?query changed or crossed a bound.",
        title=names.value_title,
        parameters=parameters(
            path=_PATH,
            name=_NAME,
            pointer=_TEXT | {"title": "Value", "description": "Such as /count. A list is counted."},
            above=_NUMBER,
            below=_NUMBER,
            body=_BODY,
            optional=("name", "pointer", "above", "below", "body"),
        )
        | {"description": "Tells you when it changes, or passes a bound that you set."},
        check=check,
        poll=poll,
    )


def items_kind(source: Source, config: HostConfig) -> WatchKind:
    async def check(fields: JsonObject) -> None:
        filters.parse(fields.get("where", ""))
        await _check_call(source, fields)

    async def track(fields: JsonObject, notebook: Notebook) -> Sequence[Report]:
        api = await source.current()
        from . import calling, items

        with calling.in_plain_words(fields):
            return await items.track(api, fields, notebook)

    optional: dict[str, JsonObject] = {
        "name": _NAME,
        "where": _TEXT | {"title": "Only when", "description": f"Such as {filters.EXAMPLE}"},
        "body": _BODY,
        "newest_first": _seldom("What is new comes first, so only the start is read", "boolean"),
        "list_field": _seldom("The field of the reply that holds the items"),
        "id_field": _seldom("The field that tells one item from another"),
        "title_field": _seldom("The field that names an item"),
        "detail_field": _seldom("A field to show under its title"),
    }
    return WatchKind(
        name="items",
        label="Something new in the app",
        description='New items of an API list, or those that come to match where="a.b=x|y".',
        title=names.items_title,
        parameters=parameters(path=_PATH, **optional, optional=list(optional))
        | {"description": "Tells you of each new item in a list of its API."},
        check=check,
        track=track,
        shared_by=("path", "body", "list_field", "id_field"),
        ready=lambda: ready.offered(config.classes),
    )


def _seldom(description: str, kind: str = "string") -> JsonObject:
    return {"type": kind, "description": description, "x-advanced": True}


async def _check_call(source: Source, fields: JsonObject) -> None:
    api = await source.current()
    from . import calling  # after the API, whose worker thread has imported what this needs

    calling.request_of(api, fields)
