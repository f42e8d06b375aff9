"""The `activity` family: what Cognix has changed, and the way to its Undo."""

from datetime import date

from cognix.plugin import (
    App,
    Call,
    Result,
    Risk,
    Screen,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
)

_MOST = 40


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    async def read(call: Call) -> Result:
        given = call.arguments
        if "undo" in given:
            return _way_to_undo(app, given["undo"])
        try:
            first, last = (
                date.fromisoformat(given[it]) if it in given else None for it in ("from", "to")
            )
        except ValueError:
            raise ToolError("`from` and `to` are days, such as 2030-01-31.") from None
        found = app.activity.between(first, last, given.get("host"), _MOST + 1)
        content = {"today": app.activity.today().isoformat(), "actions": found[-_MOST:]}
        if len(found) > _MOST:
            content["note"] = f"These are the last {_MOST}. Ask for fewer days to see the others."
        return Result(content, f"{len(found[-_MOST:])} found")

    text = {"type": "string"}
    fields = {"from": text, "to": text, "host": text, "undo": text}
    tool = Tool(
        name="activity_read",
        description="What Cognix has changed, by day (YYYY-MM-DD) and host. With `undo`, an "
        "action's id, it shows the owner that Undo.",
        parameters=parameters(optional=list(fields), **fields),
        risk=Risk.READ,
        run=read,
    )
    return [ToolFamily("activity", [tool])]


def _way_to_undo(app: App, action_id: str) -> Result:
    if not (action := app.activity.get(action_id)):
        raise ToolError("There is no action with that id. Call this with no `undo` to list them.")
    if not action["can_undo"]:
        raise ToolError(f"That cannot be undone now. {action['verdict']}: {action['title']}")
    link = Screen("undo", f"Undo: {action['title']}", f"cognix:action/{action_id}")
    return Result(
        "Not undone yet: the owner now has its Undo, and only they can press it.", link=link
    )
