"""Routes for watches, and for what outside agents and the owner's presence tell them."""

from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._actors import Mailbox
from cognix._brains.tokens import new_token
from cognix._mail.watch import CheckNow, Notified, RunNow, WatchMail
from cognix._model.errors import RequestError
from cognix._model.strict import did_you_mean
from cognix._store.database import new_id
from cognix._watchlist.agent_reports import WORDS, agent_report
from cognix._watchlist.watchlist import WatchList
from cognix.plugin import JsonObject

from .exchange import answer, answer_list, body, json_body, removed

_NAME_CHARACTERS = 200


@frozen
class Notification:
    state: str
    name: str
    detail: str | None = None
    subject: str | None = None
    id: str | None = None


@frozen
class Snooze:
    when: str | None = None


def routes(watches: WatchList, watcher: Mailbox[WatchMail], url: str) -> list[Route]:
    async def list_watches(request: Request) -> Response:
        return await answer_list("watches", watches.each())

    async def list_kinds(request: Request) -> Response:
        return answer({"kinds": watches.kinds(), "channels": list(watches.channels)})

    async def add_watch(request: Request) -> Response:
        return answer(await watches.put(await json_body(request)), 201)

    async def preview(request: Request) -> Response:
        fields = await json_body(request)
        watch_id = fields.pop("id", None)
        return answer(watches.preview(fields, _found(str(watch_id))["id"] if watch_id else None))

    async def snooze(request: Request) -> Response:
        said = await body(request, Snooze) if await request.body() else Snooze()
        return answer(await watches.snooze(request.path_params["id"], said.when), 201)

    async def edit_watch(request: Request) -> Response:
        changes = await json_body(request)
        return answer(await watches.put(changes, _watch(request)["id"]))

    async def delete_watch(request: Request) -> Response:
        return removed(watches.delete(request.path_params["id"]), "watch")

    async def check_watch(request: Request) -> Response:
        watch_id = _watch(request)["id"]
        watch = watches.current[watch_id]
        if watch.paused or not watch.poll_minutes:
            why = "is paused" if watch.paused else "is not polled, so there is nothing to check"
            raise RequestError("conflict", f"That watch {why}.")
        await CheckNow(watch_id).ask(watcher)
        return answer(_watch(request))

    async def run_now(request: Request) -> Response:
        return answer({"turn": await RunNow(_watch(request)["id"]).ask(watcher)}, 202)

    async def add_hook(request: Request) -> Response:
        watch = watches.current[_watch(request)["id"]]
        if not watch.poll_minutes:
            raise RequestError("conflict", "That watch is not polled, so there is nothing to wake.")
        watches.set_hook(watch.id, secret := new_token())
        return answer({"url": f"{url}/hooks/{secret}"}, 201)

    async def delete_hook(request: Request) -> Response:
        watch = _watch(request)
        watches.set_hook(watch["id"], None)
        return removed(watch["has_hook"], "hook on a watch")

    async def notify(request: Request) -> Response:
        said = await body(request, Notification)
        if said.state not in (states := [*WORDS, "working"]):
            raise RequestError(
                "invalid", f"`state` is not known. {did_you_mean(said.state, states)}"
            )
        name = said.name.strip()
        if not name or any(
            len(it or "") > _NAME_CHARACTERS for it in (name, said.subject, said.id)
        ):
            raise RequestError(
                "invalid",
                f"`name`, `subject` and `id` must have 1 to {_NAME_CHARACTERS} characters.",
            )
        subject, event = f"notify/{said.subject or name}", said.id or new_id("e")
        report = agent_report(subject, name, said.state, said.detail or "", event)
        return answer({"watched": await Notified(report).ask(watcher)})

    async def presence(request: Request) -> Response:
        """The request itself is the input."""
        return answer({})

    def _watch(request: Request) -> JsonObject:
        return _found(request.path_params["id"])

    def _found(watch_id: str) -> JsonObject:
        if not (watch := watches.get(watch_id)):
            raise RequestError("not_found", "There is no watch with that id.")
        return watch

    return [
        Route("/watches", list_watches),
        Route("/watches", add_watch, methods=["POST"]),
        Route("/watches/kinds", list_kinds),
        Route("/watches/preview", preview, methods=["POST"]),
        Route("/watches/{id}", edit_watch, methods=["PATCH"]),
        Route("/watches/{id}", delete_watch, methods=["DELETE"]),
        Route("/watches/{id}/check", check_watch, methods=["POST"]),
        Route("/watches/{id}/run", run_now, methods=["POST"]),
        Route("/watches/{id}/hook", add_hook, methods=["POST"]),
        Route("/watches/{id}/hook", delete_hook, methods=["DELETE"]),
        Route("/notices/{id}/snooze", snooze, methods=["POST"]),
        Route("/notify", notify, methods=["POST"]),
        Route("/presence", presence, methods=["POST"]),
    ]
