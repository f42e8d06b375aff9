"""Serves an artifact to whoever has its link, as a page that can run and load nothing."""

import html

import trio
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from cognix._errors import Refusal

from .exchange import parts_of

_POLICY = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}
_STYLE = (
    ":root{color-scheme:light dark}body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;"
    "margin:2rem auto;padding:0 1rem}pre{overflow:auto;padding:.8rem;background:#8882}"
    "table{border-collapse:collapse}td,th{border:1px solid #8886;padding:.2rem .6rem}"
)


async def show_artifact(request: Request) -> Response:
    if not (artifact := parts_of(request).artifacts.get(request.path_params["id"])):
        raise Refusal("not_found", "There is no artifact at this link. It may have been deleted.")
    if not artifact["name"].lower().endswith((".md", ".markdown")):
        return PlainTextResponse(artifact["text"], headers=_POLICY)
    page = await trio.to_thread.run_sync(_render, artifact["name"], artifact["text"])
    return HTMLResponse(page, headers=_POLICY)


def _render(title: str, markdown: str) -> str:
    from markdown_it import MarkdownIt

    content = MarkdownIt("js-default").disable("image").render(markdown)  # raw HTML stays text
    return (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{html.escape(title)}</title><style>{_STYLE}</style>{content}"
    )
