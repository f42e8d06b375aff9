"""Markdown for a terminal: in whole blocks, with nothing hidden."""

from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.syntax import Syntax
from rich.table import Table

from .screen import clean

# With these rules off, HTML, image targets and link definitions show as the text that they are.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["image", "reference"])
)
_SPAN_BLANK_LINES = {"bullet_list_open", "ordered_list_open", "code_block"}


def closed_length(text: str) -> int:
    """How much of a growing text is whole blocks, which nothing that follows can change."""
    lines = text.split("\n")[:-1]
    # One more line of prose joins the last block if that is open, and starts its own if not.
    tokens: list[Token] = []
    _PARSER.block.parse("\n".join([*lines, "prose"]).replace("\r", ""), _PARSER, {}, tokens)
    blocks = [(token.map[0], token.type) for token in tokens if token.level == 0 and token.map]
    open_from = blocks[-1][0]
    if open_from == len(lines) and len(blocks) > 1 and blocks[-2][1] in _SPAN_BLANK_LINES:
        open_from = blocks[-2][0]
    return sum(len(line) + 1 for line in lines[:open_from])


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 0, 0, 2))


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class Markdown(markdown.Markdown):
    """Rich's Markdown, with every link's target in plain sight and no cell cut short."""

    elements: ClassVar[dict[str, type[markdown.MarkdownElement]]] = {
        **markdown.Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        self.parsed = _PARSER.parse(clean(text))
        for block in self.parsed:
            for token in block.children or ():
                token.content = clean(token.content)  # "&#x202E;" has just become a character
