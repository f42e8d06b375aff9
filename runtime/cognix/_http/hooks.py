"""A watch's hook address. A call only wakes the watch: what it sends is never read."""

from collections import defaultdict, deque

import trio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix._actors import Mailbox
from cognix._mail.watch import Wake, WatchMail
from cognix._model.errors import RequestError
from cognix._watchlist.watchlist import WatchList

from .exchange import answer

CALLS_PER_MINUTE = 120


def routes(watches: WatchList, watcher: Mailbox[WatchMail]) -> list[Route]:
    calls: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=CALLS_PER_MINUTE))

    async def wake(request: Request) -> Response:
        if not (watch := watches.with_hook(request.path_params["secret"])):
            raise RequestError("not_found", "No watch has this address. It may have been replaced.")
        recent, now = calls[watch.id], trio.current_time()
        if len(recent) == CALLS_PER_MINUTE and now - recent[0] < 60:
            raise RequestError("too_many", f"A hook takes {CALLS_PER_MINUTE} calls a minute.")
        recent.append(now)
        watcher.nudge(Wake(watch.id))
        return answer({}, 202)

    return [Route("/hooks/{secret}", wake, methods=["POST"])]
