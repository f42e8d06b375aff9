"""The `agents` family. Cognix never codes: it hands the work to an agent, and follows it."""

import shlex

from cognix.plugin import (
    App,
    Call,
    Conflict,
    JsonObject,
    Preview,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
)

_LISTED = ("id", "name", "cli", "folder", "state", "reason")
_NO_SANDBOX = "There is NO SANDBOX here: it could read Cognix's tokens, and so approve itself."
_DOWNLOADS = "Starting it downloads code and runs it."
_OPTIONS = {"copy": "Work on a copy"}
_CHOICE = "The agent's edits can. It asks before each one or, on a copy, you review them once."
_FOLLOW_UP = " Once it has finished, Cognix goes on with the follow-up, and asks for each change."


def _in_words(plan: JsonObject) -> str:
    """Only our labels start a line, so a task cannot pass for another folder or command."""
    parts = {
        "Command: ": shlex.join(plan["command"]),
        "Folder: ": plan["folder"],
        "Task:\n": plan["task"],
        "Follow-up, for Cognix:\n": plan.get("follow_up"),
    }
    return "\n".join((label + text).replace("\n", "\n  ") for label, text in parts.items() if text)


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    agents = app.agents

    def find(arguments: JsonObject) -> JsonObject:
        if not (agent := agents.get(arguments.get("id", ""))):
            raise ToolError("There is no agent with that `id`. agent_read lists them.")
        return agent

    async def read(call: Call) -> Result:
        if "id" in call.arguments:
            agent = find(call.arguments)
            return Result({**agent, "untrusted_output": agents.output(agent["id"])}, agent["state"])
        found = [{key: agent[key] for key in _LISTED} for agent in agents.all()]
        return Result({**agents.options(), "agents": found[::-1]}, f"{len(found)} listed")

    async def preview_creation(arguments: JsonObject) -> Preview:
        plan = await agents.plan(
            arguments.get("text", ""),
            cli=arguments.get("cli"),
            folder=arguments.get("folder"),
            name=arguments.get("name"),
            follow_up=arguments.get("then"),
        )
        title = f"Start the agent {plan['name']} ({plan['cli']}) in {plan['folder']}"
        warnings = [] if plan["sandboxed"] else [_NO_SANDBOX]
        if plan["downloads"]:
            warnings.append(_DOWNLOADS)
        if warnings:
            title = f"{title}. {' '.join(warnings)}"
        basis = {key: value for key, value in plan.items() if key != "name"}
        note = _CHOICE + _FOLLOW_UP * ("follow_up" in plan)
        return Preview(
            title=title,
            after=plan,
            readable=(None, _in_words(plan)),
            basis=basis,
            reversible=False,
            note=note,
            options=_OPTIONS,
        )

    async def preview(arguments: JsonObject) -> Preview:
        if arguments["action"] == "create":
            return await preview_creation(arguments)
        agent = find(arguments)
        which = f"the agent {agent['name']} in {agent['folder']}"
        if arguments["action"] == "rename":
            return Preview(
                title=f"Rename {which}", before=agent["name"], after=arguments.get("name", "")
            )
        if arguments["action"] == "message":
            agents.check_message(agent["id"], arguments.get("text", ""))
            return Preview(
                title=f"Message {which}",
                after=arguments["text"],
                basis=agent["message"],
                reversible=False,
            )
        if agent["state"] not in ("working", "waiting"):
            raise ToolError(f"It is not running: it is {agent['state']}.")
        return Preview(title=f"Stop {which}", basis=agent["message"], reversible=False)

    async def change(call: Call) -> Result:
        agent_id, undo = call.arguments.get("id", ""), None
        match call.arguments["action"]:
            case "create":
                agent = await agents.create(call.after, call.turn, on_copy=call.option == "copy")
            case "message":
                agent = await agents.message(agent_id, call.arguments["text"], call.turn)
            case "stop":
                agent = await agents.stop(agent_id)
            case _:
                agent = agents.rename(agent_id, call.after)
                undo = {"id": agent_id, "before": call.before, "after": agent["name"]}
        listed = {key: agent[key] for key in _LISTED}
        return Result(listed, undo=undo, note=agent.get("delivery", ""))

    async def undo(saved: JsonObject) -> None:
        if find(saved)["name"] != saved["after"]:
            raise Conflict("It was renamed again since.")
        agents.rename(saved["id"], saved["before"])

    text = {"type": "string"}
    read_tool = Tool(
        name="agent_read",
        description="List coding agents and allowed folders or, with id, read one's output.",
        parameters=parameters(id=text, optional=["id"]),
        risk=Risk.READ,
        run=read,
    )
    set_tool = Tool(
        name="agent_set",
        description="Hand any coding work to an agent, which runs in the background: create (text "
        "is its whole task; folder, cli, name; then: what you must do once it has finished), "
        "message (id, text), stop (id), rename (id, name).",
        parameters=parameters(
            action={**text, "enum": ["create", "message", "stop", "rename"]},
            **dict.fromkeys(fields := ["id", "text", "folder", "cli", "name", "then"], text),
            optional=fields,
        ),
        risk=lambda it: Risk.REVERSIBLE if it["action"] == "rename" else Risk.CONSEQUENTIAL,
        preview=preview,
        run=change,
        undo=undo,
    )
    return [ToolFamily("agents", [read_tool, set_tool])]
