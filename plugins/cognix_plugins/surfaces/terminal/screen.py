"""The one way to the terminal.

Text from anywhere is cleaned, and starts after a two-column margin. Only our own marks stand in
that margin, so no text can pass for a card, a receipt or the owner.
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from typing import IO

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from cognix.plugin import visible

_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_NEEDED = "\n\t\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # by emoji and by some scripts
_UNWRAPPED = 1_000_000
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})


def clean(text: str) -> str:
    """The text with each character that could steer a terminal, or hide text, spelled out."""
    return "".join(
        visible(char)
        if unicodedata.category(char) in _UNSAFE_CATEGORIES and char not in _NEEDED
        else char
        for char in text.replace("\r", "")
    )


def styled(*parts: tuple[str, str]) -> Text:
    """Pairs of a text and its style, cleaned and joined."""
    return Text.assemble(*((clean(text), style) for text, style in parts))


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


class Screen:
    """Prints blocks, one under the other, and never redraws one."""

    _margin_columns = 2

    def __init__(self, file: IO[str], *, margin: bool = False) -> None:
        """Without `margin`, output for a pipe has no margin where it has no mark."""
        self._file = file
        self.is_terminal = file.isatty()
        self._console = Console(
            file=file,
            width=None if self.is_terminal else _UNWRAPPED,
            theme=_THEME,
            markup=False,
            emoji=False,
            highlight=False,
        )
        self._margin = "  " if margin or self.is_terminal else ""
        self._group: object = None
        self._empty = True
        self._live = ""

    def show(
        self, content: str | RenderableType, *, style: str = "", mark: str = "", group: str = ""
    ) -> None:
        """Print a block after a blank line, or with none if the last had the same `group`."""
        first = f"{mark} " if mark else self._margin
        margins = chain([first], repeat(" " * len(first)))
        self._print(zip(margins, self._lines(content, style), strict=False), style, group)

    def hint(self, text: str, *, group: str = "") -> None:
        self.show(text, style="dim", group=group)

    def warn(self, text: str, *, group: str = "") -> None:
        self.show(text, style="yellow", mark="!", group=group)

    def table(self, rows: Iterable[Sequence[str]], *, empty: str = "") -> None:
        """Print aligned columns, folded to fit and never cut."""
        table = Table.grid(padding=(0, 2))
        for row in rows:
            table.add_row(styled((row[0], "cyan")), *(styled((cell, "")) for cell in row[1:]))
        for column in table.columns:
            column.overflow = "fold"
        self.show(table if table.rows else empty)

    def frame(
        self, head: str, body: Iterable[RenderableType], foot: str, *, style: str, bars: str = "┏┃┗"
    ) -> None:
        """Print a block with an unbroken bar in the margin."""
        parts = [styled((head, f"bold {style}")), *body, styled((foot, style))]
        lines = [line for part in parts for line in self._lines(part, "")]
        margins = [f"{bar} " for bar in bars[0] + bars[1] * (len(lines) - 2) + bars[2]]
        self._print(zip(margins, lines, strict=True), style, "")

    def show_unbroken(self, word: str, *, is_joined: bool = False) -> None:
        """Print a link or a token on one line, so that it can be opened or copied.

        With `is_joined`, it goes right under the last block.
        """
        line = styled((self._margin, ""), (word, "cyan"))
        if is_joined:
            self._write([line], gap=[])
        else:
            self._print([("", line)], "", "")

    def live(self, text: str) -> None:
        """Show one line in place of the last such, until anything else is printed."""
        if text != self._live and self._console.is_interactive and self.is_terminal:
            line, self._live = styled((text, "")), text
            line.truncate(self._console.width - 1, overflow="ellipsis")
            self._file.write(f"\r\x1b[K{line.plain}")
            self._file.flush()

    def stream(self, text: str) -> None:
        """Write text as it is, for a pipe."""
        self._empty = False
        self._file.write(clean(text))
        self._file.flush()

    def _lines(self, content: str | RenderableType, style: str) -> list[Text]:
        if isinstance(content, str):
            content = styled((content, style))
        options = self._console.options.update_width(
            max(self._console.width - self._margin_columns, 1)
        )
        lines = [
            Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            for segments in self._console.render_lines(content, options, pad=False)
        ]
        return lines or [Text()]

    def _print(self, lines: Iterable[tuple[str, Text]], style: str, group: object) -> None:
        block = [Text.assemble((margin, style), line) for margin, line in lines]
        for line in block:
            line.rstrip()
        while block and not block[-1]:
            block.pop()
        while block and not block[0]:
            block.pop(0)
        if not block:
            return
        spaced = not self._empty and not (group and group == self._group)
        self._empty, self._group = False, group
        self._write(block, gap=[Text()] if spaced else [])

    def _write(self, block: list[Text], gap: list[Text]) -> None:
        self.live("")
        self._console.print(Text("\n").join([*gap, *block]), soft_wrap=True)


class AgentScreen(Screen):
    """One agent's part of a screen: behind a bar, and under its name again after each break."""

    _margin_columns = 4

    def __init__(self, screen: Screen, name: Callable[[], str]) -> None:
        super().__init__(screen._file, margin=True)
        self._screen = screen
        self._name = name

    def close(self, ending: str, style: str, *, reason: str) -> None:
        """The ending stands outside the bar, where the agent's own words cannot."""
        line = styled((self._name(), "bold blue"), (f" {ending} ", style), (reason, "dim"))
        self._screen.show(line, style=style, mark="◇")

    def _write(self, block: list[Text], gap: list[Text]) -> None:
        lines = [("┆ ", line) for line in [*gap, *block]]
        if self._screen._group is not self:
            lines[: len(gap)] = [("◇ ", styled((self._name(), "bold blue")))]
        self._screen._print(lines, "blue", self)
