"""The `state` family: what is true right now, and the way to a screen."""

from cognix.plugin import App, Call, Result, Risk, Tool, ToolFamily, hookimpl, parameters


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    screens = {screen.name: screen for screen in app.screens}

    async def state(call: Call) -> Result:
        return Result({**app.status(), "settings": app.settings.read()})

    async def navigate(call: Call) -> Result:
        screen = screens[call.arguments["screen"]]
        return Result(f'The owner has a "Show me" link to {screen.title}.', link=screen)

    tools = [
        Tool(
            name="state_get",
            description="Cognix's live state: brain, settings, health and spend.",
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
