"""Markdown as text with entities. What Telegram has no entity for is drawn with characters."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from attrs import define
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from .text import Span, Text

MAX_CHARACTERS = 50_000
MAX_NESTING = 20

_PARSER = MarkdownIt("js-default", {"maxNesting": MAX_NESTING})  # HTML stays text
_EMPHASIS = {
    "strong": "bold",
    "heading": "bold",
    "th": "bold",
    "em": "italic",
    "s": "strikethrough",
}
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}(?!\S)")


def render(markdown: str) -> Text:
    """Past either limit the text stays as it is: the parser would be slow, or would drop some."""
    tokens = _PARSER.parse(markdown) if len(markdown) <= MAX_CHARACTERS else []
    if any(
        it.level >= MAX_NESTING - 1 for block in tokens for it in (block, *(block.children or ()))
    ):
        return Text(markdown)
    page = _Page()
    page.each(Node(tokens).children, "\n\n")
    text = page.text()
    return text if text.plain.strip() else Text(markdown)


def _can_be_link(url: str) -> bool:
    """Only a web address: one to `tg://` could make the app act. Telegram rejects a whole message
    for a link with a bad port, or with a name that has no dot, such as `localhost`."""
    try:
        parts = urlsplit(url)
        has_host = bool({".", ":"} & {*(parts.hostname or "")}) and parts.port != 0
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and has_host


@define(eq=False)
class _Style:
    kind: str
    url: str | None = None
    language: str | None = None


class _Page:
    """Keeps to Telegram's rules: no entity inside one of its kind, and code on its own."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._open: list[_Style] = []
        self._runs: dict[_Style, list[list[int]]] = {}
        self._indent = ""

    def text(self) -> Text:
        spans = [
            Span(style.kind, start, end, style.url, style.language)
            for style, runs in self._runs.items()
            for start, end in runs
        ]
        spans.sort(key=lambda span: (span.start, -span.end))
        return Text("".join(self._pieces), tuple(spans))

    def each(self, nodes: Iterable[Node], separator: str = "") -> None:
        for position, node in enumerate(nodes):
            if position:
                self._write(separator)
            self._draw(node)

    def _draw(self, node: Node) -> None:
        match node.type:
            case "text":
                self._write(node.content)
            case "softbreak" | "hardbreak":
                self._write("\n")
            case "code_inline":
                self._code(node.content, _Style("code"))
            case "fence" | "code_block":
                language = _LANGUAGE.match(node.info.strip())
                style = _Style("pre", language=language[0] if language else None)
                self._code(node.content.rstrip("\n"), style)
            case "link" | "image":
                self._link(node, str(node.attrs.get("href", node.attrs.get("src", ""))))
            case "blockquote":
                with self._styled(_Style("blockquote")):
                    self.each(node.children, "\n\n")
            case "bullet_list" | "ordered_list":
                self._list(node)
            case "table" | "thead" | "tbody":
                self.each(node.children, "\n")
            case "tr":
                self.each(node.children, " | ")
            case "hr":
                self._write("———")
            case kind if kind in _EMPHASIS:
                with self._styled(_Style(_EMPHASIS[kind])):
                    self.each(node.children)
            case _:
                self.each(node.children)

    def _list(self, node: Node) -> None:
        outer, first = self._indent, int(node.attrs.get("start", 1))
        for position, item in enumerate(node.children):
            self._write("\n" if position else "")
            self._write(f"{first + position}. " if node.type == "ordered_list" else "• ")
            self._indent = f"{outer}    "
            self.each(item.children, "\n")
            self._indent = outer

    def _link(self, node: Node, url: str) -> None:
        start = self._length
        if _can_be_link(url):
            with self._styled(_Style("text_link", url=url)):
                self.each(node.children)
                self._write(url if self._length == start else "")
        else:
            self.each(node.children)
            if url.removeprefix("mailto:") not in ("", *self._pieces[-1:]):
                self._code(f" ({url})", _Style("code"))

    def _code(self, code: str, style: _Style) -> None:
        if any(it.kind == "text_link" for it in self._open):
            self._put(code, self._open)
        else:
            self._put(code, [*(it for it in self._open if it.kind == "blockquote"), style])

    @contextmanager
    def _styled(self, style: _Style) -> Iterator[None]:
        outer = self._open
        if all(it.kind != style.kind for it in outer):
            self._open = [*outer, style]
        yield
        self._open = outer

    def _write(self, text: str) -> None:
        self._put(text.replace("\n", f"\n{self._indent}"), self._open)

    def _put(self, text: str, styles: Iterable[_Style]) -> None:
        if not text:
            return
        start, self._length = self._length, self._length + len(text)
        self._pieces.append(text)
        for style in styles:
            runs = self._runs.setdefault(style, [])
            if runs and runs[-1][1] == start:
                runs[-1][1] = self._length
            else:
                runs.append([start, self._length])
