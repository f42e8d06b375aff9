"""The `value` watch: something that a class 0 operation gives changed, or crossed a threshold."""

from cognix.plugin import JsonObject, Report, ToolError, WatchKind, parameters

from .source import Source


def value_kind(source: Source) -> WatchKind:
    async def check(fields: JsonObject) -> None:
        if "above" in fields and "below" in fields and fields["below"] > fields["above"]:
            raise ToolError("Every number is past one of these. Swap `above` and `below`.")
        api = await source.current()
        from . import values  # after the API, whose worker thread has imported what this needs

        values.prepare(api, fields)

    async def poll(fields: JsonObject) -> list[Report]:
        api = await source.current()
        from . import values

        return await values.poll(api, fields, _name(fields))

    text, number = {"type": "string", "maxLength": 1000}, {"type": "number"}
    return WatchKind(
        name="value",
        label="A value in the app changes",
        description="A value (JSON pointer) at an API path?query changed or crossed a bound.",
        title=_title,
        parameters=parameters(
            path={**text, "title": "API path"},
            pointer={**text, "title": "Value", "description": "Such as /count. A list is counted."},
            above=number,
            below=number,
            body={
                "type": "object",
                "title": "Search",
                "description": "JSON, if the read is a POST.",
            },
            optional=("pointer", "above", "below", "body"),
        ),
        check=check,
        poll=poll,
    )


def _name(fields: JsonObject) -> str:
    pointer = fields.get("pointer", "").removeprefix("/")
    return f"{pointer} of {fields['path']}" if pointer else str(fields["path"])


def _title(fields: JsonObject) -> str:
    bounds = " or ".join(f"{side} {fields[side]}" for side in ("above", "below") if side in fields)
    return f"{_name(fields)} {f'goes {bounds}' if bounds else 'changes'}"
