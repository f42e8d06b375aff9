"""Pages for whoever has their link: an artifact, and the thread. They can run and load nothing."""

import html
from collections.abc import Sequence
from datetime import tzinfo
from urllib.parse import quote

import trio
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from cognix._model.errors import RequestError
from cognix._model.messages import Message
from cognix._store import messages
from cognix._store.database import Store
from cognix._store.export import speaker
from cognix._store.settings import SettingsTable
from cognix.plugin import Texts

from .access import Callers

_PAGE = 100
_POLICY = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}
_STYLE = (
    ":root{color-scheme:light dark}body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;"
    "margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}"
    "pre{overflow:auto;padding:.8rem;background:#8882}"
    "table{border-collapse:collapse}td,th{border:1px solid #8886;padding:.2rem .6rem}"
    "article{margin:1rem 0;padding:.4rem 1rem;border:1px solid #8886;border-radius:.6rem}"
    "header,footer{font-size:.85rem;opacity:.75}.plain{white-space:pre-wrap}"
)


def routes(
    store: Store, settings: SettingsTable, artifacts: Texts, callers: Callers
) -> list[Route]:
    async def show_artifact(request: Request) -> Response:
        if not (artifact := artifacts.get(request.path_params["id"])):
            return _gone(request, "There is no artifact at this link. It may have been deleted.")
        if not artifact["name"].lower().endswith((".md", ".markdown")):
            return PlainTextResponse(artifact["text"], headers=_POLICY)
        return _page(artifact["name"], await trio.to_thread.run_sync(_markdown, artifact["text"]))

    async def show_thread(request: Request) -> Response:
        grant = callers.use(request.path_params["token"])
        if not grant or grant.scope != "read":
            return _gone(request, "There is no thread at this link. It may have been revoked.")
        end = messages.position(store, request.query_params.get("before", "")) or messages.END
        found = messages.latest(store, _PAGE + 1, before=end)
        shown, zone = found[-_PAGE:], settings.current.zone
        content = await trio.to_thread.run_sync(_articles, shown, zone)
        if len(found) > _PAGE:
            content = f'<p><a href="?before={quote(shown[0].id, safe="")}">Earlier</a></p>{content}'
        return _page(
            "Cognix thread", f"<main><h1>Cognix thread</h1><p>Read-only.</p>{content}</main>"
        )

    return [Route("/artifacts/{id}", show_artifact), Route("/shared/{token}", show_thread)]


def _articles(shown: Sequence[Message], zone: tzinfo) -> str:
    articles = []
    for message in shown:
        who = "Owner" if message.role == "owner" else speaker(message)
        head = [who, f"{message.created_at.astimezone(zone):%Y-%m-%d %H:%M %Z}"]
        head += [message.outcome] if message.outcome not in (None, "completed") else []
        if message.role == "assistant" or message.kind == "agent":
            text = _markdown(message.text)
        else:
            text = f'<p class="plain">{html.escape(message.text)}</p>'
        sources = html.escape("; ".join(f"{s.path}: {s.heading}" for s in message.sources))
        foot = f"<footer>Sources: {sources}</footer>" if sources else ""
        articles.append(f"<article><header>{' · '.join(head)}</header>{text}{foot}</article>")
    return "".join(articles)


def _markdown(text: str) -> str:
    """As in a reply: HTML stays text, an image becomes a link, and few links can be followed."""
    from markdown_it import MarkdownIt

    class Reader(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(("http://", "https://", "mailto:"))

    return str(Reader("js-default").disable("image").render(text))


def _gone(request: Request, words: str) -> Response:
    """A page for a browser, and the API's usual error for a program."""
    if "text/html" not in request.headers.get("accept", ""):
        raise RequestError("not_found", words)
    return _page("Not found", f"<main><h1>Not found</h1><p>{words}</p></main>", 404)


def _page(title: str, content: str, status: int = 200) -> Response:
    return HTMLResponse(
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{html.escape(title)}</title><style>{_STYLE}</style>{content}",
        status,
        headers=_POLICY,
    )
