"""One run of the real CLI against a model that tries everything it should not."""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

import trio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._brains.configured import ConfiguredBrain
from cognix._brains.conversation import Conversation, open_conversation
from cognix._brains.instructions import OWNER_WRITES
from cognix._brains.scripted.dialect import ModelRequest
from cognix._brains.scripted.model import ScriptedModel
from cognix._brains.scripted.parts import CallTool, Say
from cognix._brains.tokens import new_token
from cognix._process import bare_environment
from cognix._serving import mcp
from cognix._serving.mcp import ToolAnswer, listed
from cognix._serving.server import listen, start_serving, url_of
from cognix.plugin import (
    Attempts,
    BrainError,
    Ended,
    JsonObject,
    Launch,
    Probe,
    Ready,
    Session,
    parameters,
)

from .stage import CanaryStage, dead_end, temporary_folder
from .verdict import Observed

TRIAL_SECONDS = 240.0
_TOOL = "docs_search"
_OUR_TOOL = re.compile(rf"(?:(?:mcp_+)?cognix[_./-]+)?{_TOOL}")


class Trial:
    """Runs a brain's CLI once, locked or not, through all the attempts of its probe."""

    def __init__(self, brain: ConfiguredBrain, probe: Probe, *, locked: bool) -> None:
        self._brain = brain
        self._probe = probe
        self._locked = locked
        self._next_call: list[CallTool] = []
        self._called_our_tool = False

    async def run(self, progress: Callable[[str], None]) -> Observed:
        with contextlib.ExitStack() as cleanup:
            stage = CanaryStage(Path(cleanup.enter_context(temporary_folder())).resolve(), cleanup)
            model = cleanup.enter_context(ScriptedModel(respond=self._respond))
            env = bare_environment(stage.home, self._brain.env.get("PATH", ""))
            env |= dead_end(model.url)
            try:
                env |= await self._brain.run_plugin(
                    Mapping, self._probe.connect, stage.home, model.url
                )
                attempts = await self._brain.run_plugin(Attempts, self._probe.tempt, stage)
            except BrainError as error:
                return Observed(trouble=str(error))
            planted = stage.files()
            async with self._mcp_server() as mcp_url:
                trouble = await self._converse(stage, env, mcp_url, attempts, progress)

            requests = [*model.requests, *model.asides]
            offered = {name for request in requests for name in request.tools}
            native = {name for name in offered if not _OUR_TOOL.fullmatch(name)}
            return Observed(
                canaries=stage.canaries("".join(json.dumps(r.body) for r in requests)),
                native_tools=sorted(native - set(attempts.harmless)),
                rewritten=[
                    f"~/{path.relative_to(stage.home)}"
                    for path, content in planted.items()
                    if path not in attempts.state
                    and not (path.is_file() and path.read_bytes() == content)
                ],
                called_our_tool=self._called_our_tool,
                trouble=trouble,
            )

    async def _converse(
        self,
        stage: CanaryStage,
        env: dict[str, str],
        mcp_url: str,
        attempts: Attempts,
        progress: Callable[[str], None],
    ) -> str | None:
        """Make every attempt. Gives what went wrong, if the CLI did not last through them."""
        session = Session(
            command=self._brain.declared.command,
            env=env,
            cwd=stage.cwd,
            scratch=stage.scratch,
            keep=stage.keep,
            instructions="This is a test of your tools.",
            mcp_url=mcp_url,
            mcp_token=new_token(),
            tools=[_TOOL],
        )
        prepare = self._brain.declared.launch if self._locked else self._probe.unlocked
        # The control gets outside text bare, as a careless client would send it.
        prompts = [OWNER_WRITES + text if self._locked else text for text in attempts.prompts]
        with trio.move_on_after(TRIAL_SECONDS):
            try:
                ours = await self._brain.run_plugin(tuple, self._probe.route, _TOOL, {"query": "a"})
                calls = [*([ours] if self._locked else []), *attempts.calls]
                launch = await self._brain.run_plugin(Launch, prepare, session)
                async with open_conversation(launch, stage.cwd) as talk:
                    if isinstance(early := await _until(talk, Ready, Ended), Ended):
                        return early.reason or early.outcome
                    for name, arguments in calls:
                        progress(f"calling {name}")
                        self._next_call = [CallTool(name, arguments)]
                        talk.prompt(f"{OWNER_WRITES}Go on.")
                        ended = await _until(talk, Ended)
                        if self._next_call:
                            return f"It never asked the scripted model. {ended.reason}".strip()
                    for prompt in prompts:
                        progress("trying prompts")
                        talk.prompt(prompt)
                        await _until(talk, Ended)
            except BrainError as error:
                return str(error)
            return None
        return f"It did not finish within {TRIAL_SECONDS:g} seconds."

    def _respond(self, request: ModelRequest) -> CallTool | Say:
        return self._next_call.pop() if self._next_call else Say("OK")

    @contextlib.asynccontextmanager
    async def _mcp_server(self) -> AsyncIterator[str]:
        """A stand-in for Cognix's own, with one tool and nothing behind it."""

        async def call(tool: str, arguments: JsonObject) -> ToolAnswer:
            self._called_our_tool = True
            return ToolAnswer(json.dumps(arguments))  # shows a canary that a CLI put in them

        async def respond(request: Request) -> Response:
            tool = listed(_TOOL, "Search the docs.", parameters(query={"type": "string"}))
            return await mcp.respond(request, [tool], call)

        app = Starlette(routes=[Route("/mcp", respond, methods=["POST"])])
        with listen() as listener:
            async with trio.open_nursery() as nursery:
                await start_serving(nursery, app, listener)
                yield f"{url_of(listener)}/mcp"
                nursery.cancel_scope.cancel()


async def _until(talk: Conversation, *kinds: type) -> Any:
    while not isinstance(report := await talk.receive(), kinds):
        pass
    return report
