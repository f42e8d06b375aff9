"""The `state` family: what is true right now, and the way to a screen."""

from cognix.plugin import App, Call, Result, Risk, Tool, ToolFamily, hookimpl, parameters

_OF_A_WATCH = ("id", "kind", "title", "schedule", "urgent", "paused", "problem", "held")


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    screens = {screen.name: screen for screen in app.screens}

    async def state(call: Call) -> Result:
        watches = [
            {name: watch[name] for name in _OF_A_WATCH if watch[name]}
            for watch in app.watches.all()
        ]
        return Result({**app.status(), "settings": app.settings.read(), "watches": watches})

    async def navigate(call: Call) -> Result:
        screen = screens[call.arguments["screen"]]
        return Result(f'The owner has a "Show me" link to {screen.title}.', link=screen)

    tools = [
        Tool(
            name="state_get",
            description="Cognix's live state: time, settings, health, spend and watches.",
            parameters=parameters(),
            risk=Risk.READ,
            run=state,
        ),
        Tool(
            name="ui_navigate",
            description='Give the owner a "Show me" link to a screen.',
            parameters=parameters(screen={"type": "string", "enum": list(screens)}),
            risk=Risk.READ,
            run=navigate,
        ),
    ]
    return [ToolFamily("state", tools)]
