"""Markdown as a tree of plain values, in whole blocks, for the page to build its nodes from.

A node is a text, or `[tag, attributes, *children]`. There is no node for HTML or for an image.
"""

import contextlib
import io
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from attrs import frozen
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from cognix.plugin import Json

from .._shared.sources import CITATION

MAX_DEPTH = 32

# A reference could be defined after the block that uses it has been drawn.
_PARSER = MarkdownIt("js-default", {"maxNesting": MAX_DEPTH}).disable("reference")
_LISTS = ("bullet_list", "ordered_list")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_ADDRESS = r"https?://[^\s<>]*[^\s<>.,;:!?'\")\]]"
_IN_TEXT = re.compile(f"{CITATION.pattern}|{_ADDRESS}")
_OPENABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _TooDeep(Exception):
    """The parser would drop what lies deeper, so such a text is given as it is."""


@frozen
class Blocks:
    nodes: list[Json]
    used: int
    """How much of the text they cover, in UTF-16 units, as JavaScript counts."""
    in_list: bool = False
    """The last node is a list, and the rest of the text starts with its next item."""


def whole_blocks(text: str, *, final: bool) -> Blocks:
    """The blocks of `text` that no more text can change; with `final`, all of them."""
    try:
        if not final:
            return _closed_blocks(text)
        with _parsed(text) as blocks:
            return Blocks(_nodes(blocks), _units(text))
    except _TooDeep:
        return Blocks([["p", {}, text]], _units(text))


def _closed_blocks(text: str) -> Blocks:
    # A last "\r" may be half of a "\r\n".
    lines = [
        line for line in io.StringIO(text.removesuffix("\r"), newline="") if line[-1] in "\r\n"
    ]
    with _parsed("".join(lines)) as blocks:
        end, in_list = _settled(blocks, len(lines))
        nodes = _nodes(it for it in blocks if it.map and it.map[0] < end)
    if in_list:
        nodes[-1].pop()
    return Blocks(nodes, _units("".join(lines[:end])), in_list)


@contextlib.contextmanager
def _parsed(text: str) -> Iterator[list[SyntaxTreeNode]]:
    """The tree is taken apart afterwards. Collecting its cycles would stop the whole service."""
    tokens = _PARSER.parse(text)
    every = (each for token in tokens for each in (token, *(token.children or ())))
    if any(token.level >= MAX_DEPTH - 1 for token in every):
        raise _TooDeep
    root = SyntaxTreeNode(tokens)
    yield root.children
    for node in root.walk():
        node.parent = None


def _settled(blocks: list[SyntaxTreeNode], lines: int) -> tuple[int, bool]:
    """How many lines are settled, and whether they end between two items of a list."""
    if not blocks:
        return 0, False
    last = blocks[-1]
    is_list = last.type in _LISTS
    start, end = (last.children[-1] if is_list else last).map or (0, 0)
    if is_list or last.type == "code_block" or end >= lines:
        return start, is_list and len(last.children) > 1
    return end, False


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _nodes(trees: Iterable[SyntaxTreeNode], *, linked: bool = False) -> list[Json]:
    return [node for tree in trees for node in _node(tree, linked)]


def _node(tree: SyntaxTreeNode, linked: bool) -> Iterator[Json]:
    match tree.type:
        case "text" if tree.content[:4] in _BOXES and _opens_item(tree):
            yield from _with_links(_BOXES[tree.content[:4]] + tree.content[4:])
        case "text":
            yield from [tree.content] if linked else _with_links(tree.content)
        case "inline":
            yield from _nodes(tree.children)
        case "softbreak":
            yield "\n"
        case "hardbreak":
            yield ["br", {}]
        case "code_inline":
            yield ["code", {}, tree.content]
        case "fence" | "code_block":
            language = tree.info.strip().partition(" ")[0]
            yield ["pre", {"language": language}, tree.content.removesuffix("\n")]
        case "link" | "image":
            target = str(tree.attrs.get("href") or tree.attrs.get("src") or "")
            words = _nodes(tree.children, linked=True) or [target]
            yield from words if linked else _link(target, words)
        case _:
            attributes = {"start": tree.attrs["start"]} if "start" in tree.attrs else {}
            if style := tree.attrs.get("style"):
                attributes["align"] = str(style).removeprefix("text-align:")
            yield [tree.tag, attributes, *_nodes(tree.children, linked=linked)]


def _opens_item(text: SyntaxTreeNode) -> bool:
    node = text
    while node.parent and not node.previous_sibling and node.type not in ("list_item", "link"):
        node = node.parent
    return node.type == "list_item"


def _link(target: str, words: list[Json]) -> list[Json]:
    if _OPENABLE.match(target):
        return [["a", {"href": target}, *words]]
    if cited := CITATION.fullmatch(f"[{unquote(target)}]"):
        return [*words, " ", _citation(cited)]
    return words


def _with_links(text: str) -> Iterator[Json]:
    done = 0
    for found in _IN_TEXT.finditer(text):
        yield text[done : found.start()]
        yield _citation(found) if found[1] else ["a", {"href": found[0]}, found[0]]
        done = found.end()
    yield text[done:]


def _citation(found: re.Match[str]) -> Json:
    return ["cite", {"path": found[1], "heading": found[2] or ""}]
