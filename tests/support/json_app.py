"""An app that keeps any JSON at any path, behind the real gate and the real OpenAPI host."""

import contextlib
import copy
from types import SimpleNamespace

from cognix.plugin import hookimpl
from tests.plugins.openapi.harness import Harness, arguments, spec_of, taking
from tests.support.notes_app import Answer, NotesApp
from tests.support.rig import open_rig

_READ, _ASK = {"x-copilot": 0}, {"x-copilot": 2}
_NAMED = {"content": {"application/json": {"schema": {"properties": {"id": {}}}}}}
_CREATE = taking({}, 2, responses={"201": _NAMED})
_ITEM = {"get": _READ, "patch": taking({}, 2), "put": taking({}, 2), "delete": _ASK}
SPEC = spec_of(
    {
        "/boards": {"post": _CREATE},
        "/boards/{id}": _ITEM,
        "/boards/{id}/cards": {"get": _READ, "post": _CREATE},
        "/boards/{id}/cards/{card}": _ITEM,
        "/boards/{id}/print": {"post": _ASK},
        "/orders": {"post": taking({}, 2)},
    }
)


class JsonApp(NotesApp):
    """`things` is by path. A list is made of the things directly under its path."""

    def __init__(self):
        super().__init__()
        self.spec, self.things = copy.deepcopy(SPEC), {}

    def answer(self, call):
        path, things = call.path, self.things
        if call.method == "POST" and path.endswith(("/boards", "/cards")):
            key = len(self.changes)
            things[f"{path}/{key}"] = {**call.body, "id": key}
            return Answer(201, things[f"{path}/{key}"])
        if call.method == "POST":
            return Answer(200, {"done": True})
        if path.endswith("/cards"):
            return Answer(200, [it for at, it in things.items() if at.rpartition("/")[0] == path])
        if path not in things:
            return Answer(404)
        if call.method == "DELETE":
            del things[path]
            return Answer(204)
        if call.method != "GET":
            things[path] = {**(things[path] if call.method == "PATCH" else {}), **call.body}
        return Answer(200, things[path])


@contextlib.asynccontextmanager
async def gated(app, folder, classes=""):
    """A rig on the real clock, in a live turn. `propose` gives the card of a call."""
    families = Harness.on(app, folder, classes).host.families
    plugin = SimpleNamespace(cognix_tool_families=hookimpl(lambda: families))
    async with open_rig(folder, plugins=[plugin]) as rig:
        rig.principal.patience = 0

        async def propose(call, body=None):
            answer = await rig.call("api_call", **arguments(call, body))
            assert answer["status"] == "pending", answer
            return rig.actions[-1]

        async def apply(call, body=None):
            return await rig.decide("confirm", (await propose(call, body))["id"])

        rig.propose, rig.apply = propose, apply
        await rig.send()
        yield rig
