"""What the page asks of the service beyond the public API: Markdown, QR codes and push."""

import json
from typing import TypeVar, get_args

import attrs
import cattrs
import trio
from attrs import frozen
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cognix.plugin import Json, ToolError

from .push import Push
from .push_device import Device

T = TypeVar("T")

MAX_MARKDOWN_CHARACTERS = 2**16
MAX_QR_CHARACTERS = 500


@frozen
class Piece:
    text: str
    final: bool


@frozen
class Pieces:
    pieces: list[Piece]


@frozen
class Address:
    url: str


def _exactly(value: Json, kind: type[T]) -> T:
    """Left alone, cattrs would take `{}` for the text "{}", and "no" for true."""
    if not isinstance(value, kind):
        raise TypeError
    return value


_STRICT = cattrs.Converter()
_STRICT.register_structure_hook(str, _exactly)
_STRICT.register_structure_hook(bool, _exactly)
_STRICT.register_structure_hook_func(
    lambda kind: getattr(kind, "__origin__", None) is list,
    lambda items, kind: [_STRICT.structure(it, *get_args(kind)) for it in _exactly(items, list)],
)


def routes(push: Push) -> list[Route]:
    async def get_push(request: Request) -> Response:
        return _answer({"key": push.public_key()})

    async def subscribe(request: Request) -> Response:
        push.add(await _body(request, Device))
        return _answer({})

    async def unsubscribe(request: Request) -> Response:
        push.remove((await _body(request, Address)).url)
        return _answer({})

    return [
        Route("/markdown", _markdown, methods=["POST"]),
        Route("/qr", _qr, methods=["POST"]),
        Route("/push", get_push),
        Route("/push/subscribe", subscribe, methods=["POST"]),
        Route("/push/unsubscribe", unsubscribe, methods=["POST"]),
    ]


async def _markdown(request: Request) -> Response:
    pieces = (await _body(request, Pieces)).pieces
    if sum(len(piece.text) or 1 for piece in pieces) > MAX_MARKDOWN_CHARACTERS:
        raise ToolError(f"That is over the limit of {MAX_MARKDOWN_CHARACTERS} characters.")

    def render() -> list[Json]:
        from .markdown import whole_blocks

        return [attrs.asdict(whole_blocks(it.text, final=it.final), recurse=False) for it in pieces]

    return _answer({"pieces": await trio.to_thread.run_sync(render)})


async def _qr(request: Request) -> Response:
    import segno

    url = (await _body(request, Address)).url
    if len(url) > MAX_QR_CHARACTERS or not url.isascii():
        raise ToolError(f"`url` must be at most {MAX_QR_CHARACTERS} ASCII characters.")
    return _answer({"rows": [list(row) for row in segno.make_qr(url, error="m").matrix]})


async def _body(request: Request, record: type[T]) -> T:
    try:
        return _STRICT.structure(json.loads((await request.body()).decode("utf-8-sig")), record)
    except (ValueError, TypeError, RecursionError, cattrs.BaseValidationError) as error:
        fields = ", ".join(f"`{name}`" for name in record.__annotations__)
        raise ToolError(f"The body must be a JSON object in UTF-8, with {fields}.") from error


def _answer(content: Json) -> Response:
    return Response(json.dumps(content, separators=(",", ":")), media_type="application/json")
