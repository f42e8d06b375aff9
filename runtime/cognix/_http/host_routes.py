"""Routes for the hosts: how each stands, and its classes, which only the owner may change."""

from attrs import asdict, evolve, field, frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._hosts.hosts import Hosts
from cognix._model.errors import RequestError
from cognix._store.settings import SettingsTable
from cognix.plugin import Classes, ClassLine, Risk, redact, visible

from .access import Callers
from .exchange import answer, body


@frozen
class _ClassChanges:
    classes: dict[str, int]
    seen: dict[str, str] = field(factory=dict)
    """For an operation with no class, the note that the owner was shown."""


def routes(hosts: Hosts, settings: SettingsTable, callers: Callers) -> list[Route]:
    def classes_of(request: Request) -> Classes:
        if not (opened := hosts.get(request.path_params["name"])):
            raise RequestError("not_found", "There is no host with that name.")
        if not opened.host.classes:
            raise RequestError("not_found", opened.failure or "That host has no classes file.")
        if not settings.current.is_on(opened.name):  # listing them may call it, or start it
            raise RequestError("invalid", "That host is off. Switch it on to see its classes.")
        return opened.host.classes

    async def list_hosts(request: Request) -> Response:
        return answer({"hosts": redact(await hosts.health(settings.current))})

    async def list_classes(request: Request) -> Response:
        return await _listed(classes_of(request))

    async def change_classes(request: Request) -> Response:
        if (surface := callers.surface_of(request)).confirms < Risk.CONSEQUENTIAL:
            raise RequestError(
                "forbidden",
                f"A class cannot be changed from {surface.name}. Use Cognix's own page.",
            )
        changes, classes = await body(request, _ClassChanges), classes_of(request)
        _check(changes, {it.operation: it for it in await _shown(classes)})
        if changes.classes:
            await classes.change({name: Risk(it) for name, it in changes.classes.items()})
        return await _listed(classes)

    return [
        Route("/hosts", list_hosts),
        Route("/hosts/{name}/classes", list_classes),
        Route("/hosts/{name}/classes", change_classes, methods=["PATCH"]),
    ]


async def _listed(classes: Classes) -> Response:
    lines = [asdict(it) for it in await _shown(classes)]
    return answer({"classes": [{"class": it.pop("risk"), **it} for it in lines]})


async def _shown(classes: Classes) -> list[ClassLine]:
    """The words are the app's, so nothing in them may hide from the owner."""
    return [
        evolve(it, summary=visible(redact(it.summary)), note=visible(redact(it.note)))
        for it in await classes.lines()
    ]


def _check(changes: _ClassChanges, lines: dict[str, ClassLine]) -> None:
    for name, risk in changes.classes.items():
        if not (line := lines.get(name)):
            raise RequestError("invalid", f"`{name[:200]}` is not an operation of that host.")
        if risk not in list(Risk):
            raise RequestError("invalid", f"The class of `{name}` must be 0, 1, 2 or 3.")
        if line.risk is None and changes.seen.get(name, "") != line.note:
            raise RequestError(
                "stale", f"`{name}` is not as you last saw it. Read its note, and decide again."
            )
