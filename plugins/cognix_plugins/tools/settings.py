"""The `settings` family. A brain may tighten its own limits, and never loosen them."""

from collections.abc import Callable, Iterable

from cognix.plugin import (
    App,
    Call,
    Conflict,
    Json,
    JsonObject,
    Preview,
    Refused,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
)

_PREFERENCES = {"language", "answer_length", "show_thinking", "show_face", "quiet_hours", "paused"}
_CONSEQUENTIAL = {"brain", "model", "persona", "timezone", "drift_warning"}


def _cap_loosens(old: float | None, new: float | None) -> bool:
    return old is not None and (new is None or new > old)


def _switches_on(old: JsonObject, new: JsonObject) -> bool:
    return any(on and not old[name] for name, on in new.items())


_SWITCHES = ("families", "hosts")
_LOOSENS: dict[str, Callable[[Json, Json], bool]] = {
    "enabled": lambda old, new: new and not old,
    "read_only": lambda old, new: old and not new,
    "confirm_reversible": lambda old, new: old and not new,
    "families": _switches_on,
    "hosts": _switches_on,
    "shared_hosts": lambda old, new: any(pair not in old for pair in new),
    "spend_cap_usd": _cap_loosens,
    "turn_cap": _cap_loosens,
    "agent_cap_usd": _cap_loosens,
}


def _part(settings: JsonObject, keys: Iterable[str], named: JsonObject) -> JsonObject:
    """Only these settings and, of a group of switches, only those that are `named` in it."""
    return {
        key: {name: settings[key].get(name) for name in named.get(key, ())}
        if key in _SWITCHES
        else settings[key]
        for key in keys
    }


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    settings = app.settings
    screen = next((screen for screen in app.screens if screen.url == "cognix:settings"), None)

    def effect(changes: JsonObject) -> tuple[JsonObject, JsonObject]:
        """Before and after, for each setting that is named or that moves with one."""
        old, new = settings.read(), settings.check(changes)
        keys = [key for key in old if key in changes or old[key] != new[key]]
        return _part(old, keys, changes), _part(new, keys, changes)

    def classify(arguments: JsonObject) -> Risk:
        before, after = effect(arguments["changes"])
        for key in after.keys() - _PREFERENCES - _CONSEQUENTIAL:
            if key not in _LOOSENS or _LOOSENS[key](before[key], after[key]):
                raise Refused(f"Cognix cannot loosen its own limits, such as `{key}`.", screen)
        if before == after:
            raise ToolError("Those are the settings already.")
        return Risk.CONSEQUENTIAL if after.keys() & _CONSEQUENTIAL else Risk.REVERSIBLE

    async def preview(arguments: JsonObject) -> Preview:
        before, after = effect(arguments["changes"])
        noun = "setting" if len(after) == 1 else "settings"
        return Preview(title=f"Change the {noun} {', '.join(after)}", before=before, after=after)

    async def change(call: Call) -> Result:
        classify(call.arguments)  # with no checkpoint before the write, so it cannot be outrun
        before, after = effect(call.arguments["changes"])
        settings.change(call.arguments["changes"])
        return Result(after, undo={"before": before, "after": after})

    async def undo(saved: JsonObject) -> None:
        after = saved["after"]
        now = _part(settings.read(), after, after)
        if moved := [key for key in after if now[key] != after[key]]:
            raise Conflict(f"`{moved[0]}` was changed again since.")
        settings.change(saved["before"])

    tool = Tool(
        name="settings_set",
        description="Change Cognix's own settings: language (a tag), answer_length (short, normal, "
        'long), quiet_hours ("22:00-07:00"), paused, timezone, persona, more in state_get.',
        parameters=parameters(changes={"type": "object", "minProperties": 1}),
        risk=classify,
        preview=preview,
        run=change,
        undo=undo,
    )
    return [ToolFamily("settings", [tool])]
