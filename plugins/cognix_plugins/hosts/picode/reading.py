"""How a change reaches the daemon, and where its thing is found."""

from attrs import frozen

from cognix.plugin import HostConfig, Json, JsonObject, OutcomeUnknown, Risk, ToolError, redact

from ..openapi.calls.request import Catalog, Request
from ..openapi.calls.transport import Reply
from ..openapi.changes import declared, targets
from ..openapi.changes.reading import Place, Reader
from ..openapi.classes.templates import LATER
from . import guards, things
from .daemon import Daemon, NotFound

SETTINGS = "/api/pi-settings"
RESTORING = "restoring"
"""Added to a read of Pi's settings: the patch that puts back those that a change writes."""

_REPEAT_A_CONFIG = ("/api/clis/{cli}", "/api/clis/{cli}/repair", "/api/mcp", "/api/packages/config")
"""A change to one of these is answered with what its class 3 read gives."""


@frozen
class Client:
    daemon: Daemon

    @property
    def url(self) -> str:
        return self.daemon.address.identity

    @property
    def config(self) -> HostConfig:
        return self.daemon.address.config

    async def check(self, request: Request) -> tuple[JsonObject, str]:
        """What a change acts on, and a warning for its card. Raises what the guards do."""
        if not things.HELD.match(request.operation.path):
            return {}, ""
        thing = await things.target(self.daemon, request.path)
        guards.check_target(str(request.operation), thing)
        return thing, guards.check_launch(str(request.operation), request.body or {}, thing)

    async def send(self, request: Request, *, missing_ok: bool = False) -> Reply:
        body = request.body
        if body is None and request.method in ("POST", "PUT", "PATCH"):
            body = {}  # many handlers refuse an empty body
        if request.risk is Risk.READ or request.method == "GET":
            return await self.daemon.send(request.method, request.target, body)
        thing, _ = await self.check(request)
        if str(request.operation) == "PUT /api/clis/{cli}":
            body = thing["config"] | body  # it replaces the rest too, which no brain may see
        reply = await self.daemon.send(request.method, request.target, body)
        if isinstance(said := reply.value(), dict):
            if (error := said.get("error") or said.get("launchError")) or said.get("ok") is False:
                reason = str(redact(error or "not ok"))[:500]
                raise OutcomeUnknown(f"PiCode accepted the call, but answered: {reason}")
            if said.get("alreadyRunning"):
                raise ToolError("PiCode has it as running already, and started nothing.")
            if said.get("delivery") == "unconfirmed":
                raise OutcomeUnknown("PiCode typed the message, and did not see the CLI take it.")
        if request.operation.path in _REPEAT_A_CONFIG:
            return Reply(reply.status, {}, b"", complete=True)
        return reply


class _Held(Place):
    """A thing that `things.target` finds. `read` is the change that is on it, and is not sent."""


class Things(Reader):
    def __init__(self, catalog: Catalog, daemon: Daemon) -> None:
        super().__init__(catalog, Client(daemon))
        self._daemon = daemon

    def holder(self, request: Request) -> Place | None:
        """The thing that a change is on, or that holds the part which it is on."""
        if things.HELD.match(request.operation.path):
            return _Held("/".join(request.path.split("/")[:4]), request, keys=["id"])
        item = targets.item_path(request)
        return super().locate(request, item) if item or request.method in ("PUT", "PATCH") else None

    def locate(self, request: Request, path: str | None = None) -> Place | None:
        place, has_undo = self.holder(request), declared.facts_of(self.catalog, request).undo
        return place if place and (has_undo or place.path == request.path) else None

    def locate_made(self, request: Request, reply: Json = LATER) -> Place | None:
        path = declared.made_path(self.catalog, request, reply)
        deletion = self.catalog.offer("DELETE", path) if path else None
        return self.locate(deletion) if deletion else None

    def lists_under(self, item: Request) -> tuple[list[Request], list[str]]:
        """Most are views of a folder. What does depend on a thing is read with it."""
        return [], []

    async def value(self, place: Place) -> Json:
        if not isinstance(place, _Held):
            if not isinstance(found := await super().value(place), dict | list):
                raise ToolError(f"PiCode's answer to {place.read} is not JSON.")
            return found
        change = place.read
        try:
            thing = await things.target(self._daemon, change.path)
        except NotFound:
            return None
        if change.method == "DELETE":
            thing |= await things.dependents(self._daemon, change.path, thing)
        if change.path == SETTINGS:
            thing[RESTORING] = _restoring(change.body["patch"], thing)
        return {name: it for name, it in thing.items() if it is not None}


def settings_in(patch: JsonObject) -> JsonObject:
    """The settings that a patch writes, as a card shows them."""
    values = dict.fromkeys(patch.get("reset", ()), "(Pi's default)") | patch
    return {name: values[name] for name in sorted(values) if name != "reset"}


def _restoring(patch: JsonObject, settings: JsonObject) -> JsonObject:
    """The daemon leaves an empty setting out of its answer, and lists all that are set in `has`."""
    names, has = list(settings_in(patch)), settings.get("has") or {}
    values: JsonObject = {"enabledModels": [], "defaultTools": []} | settings
    kept = {name: values.get(name, "") for name in names if has.get(name)}
    reset = [name for name in names if name not in kept]
    return kept | ({"reset": reset} if reset else {})
