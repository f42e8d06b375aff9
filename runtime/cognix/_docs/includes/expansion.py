"""Find the files that a page includes, and put them in."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from ..text import FRONT_MATTER, MAX_FILE_BYTES, Unusable, fenced, is_rest, read_text, real_path
from .parts import part_of
from .syntax import Directive, Include, directives

MAX_DEPTH = 8
MAX_INCLUDES = 500
OUTSIDE = "is outside the docs' folders"

_MAX_INDENT = 40
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".rest", ".inc", ".txt", ".html", "")
_USUAL_FOLDERS = ("", "_includes", "includes", "snippets", "_snippets", "content", "examples")
_FROM_THE_TOP = re.compile(r"^(?:@site|@|~)?/")
_PARTIAL_NAME = re.compile(r"(?:^|/)(?:_(?!index\.)|(?:includes?|snippets|partials|reusables?)/)")
_TITLE = re.compile(r"^(?:title *[:=]|# +\S|={3,}$)", re.M)


@attrs.define
class Expansion:
    """A page with what it includes."""

    _folders: Sequence[Path]
    text: str = ""
    watched: set[Path] = attrs.Factory(set)
    """The files that it includes, and where the missing ones would be."""
    partials: set[Path] = attrs.Factory(set)
    """Those of them that are no page by themselves."""
    unfollowed: list[tuple[str, str]] = attrs.Factory(list)
    """Each target that was left out, with the reason."""
    _count: int = 0
    _size: int = 0

    def fill(self, text: str, chain: list[Path], *, as_rest: bool) -> str:
        """`chain` leads from the page to the file that `text` is from."""
        parts, done = [], 0
        for directive in directives(text, is_rest=as_rest):
            before = text[max(directive.start - _MAX_INDENT, 0) : directive.start].rpartition("\n")[
                2
            ]
            pieces = [self._piece(it, directive, chain, as_rest) for it in directive.includes]
            if directive.in_code and None in pieces:
                continue  # most likely an example of the directive
            filling = "\n\n".join(filter(None, pieces))
            if before.strip() and filling.startswith("```"):
                filling = f"\n{filling}\n"
            elif not before.strip():
                filling = filling.replace("\n", f"\n{before}")
            parts += [text[done : directive.start], filling]
            done = directive.end
        return "".join([*parts, text[done:]])

    def _piece(
        self, include: Include, directive: Directive, chain: list[Path], as_rest: bool
    ) -> str | None:
        try:
            file, whole = self._read(include.target, chain)
            text = part_of(whole, include)
        except Unusable as reason:
            if len(self.unfollowed) < MAX_INCLUDES:
                self.unfollowed.append((include.target, str(reason)))
            return None
        if file != chain[0] and self._is_partial(file, whole):
            self.partials.add(file)
        if directive.in_code:
            return text.strip("\n")
        is_prose = file.suffix.lower() in _PROSE or (as_rest and include.is_code is False)
        if include.is_code or not is_prose:
            code = textwrap.dedent(text)
            return (
                f"::\n\n{textwrap.indent(code, '    ')}"
                if as_rest
                else fenced(code, file.suffix[1:])
            )
        if front := FRONT_MATTER.match(text):
            text = text[front.end() :]
        return self.fill(text, [*chain, file], as_rest=as_rest).strip("\n")

    def _read(self, target: str, chain: list[Path]) -> tuple[Path, str]:
        self._count += 1
        if self._count > MAX_INCLUDES or self._size > MAX_FILE_BYTES or len(chain) > MAX_DEPTH:
            raise Unusable("is past the limits for one page")
        file = self._locate(target, chain[-1])
        self.watched.add(file)
        if file in chain:
            raise Unusable("includes itself")
        try:
            text = read_text(file)
        except Unusable as reason:
            raise Unusable(f"cannot be used: {reason}") from None
        self._size += len(text)
        return file, text

    def _locate(self, target: str, page: Path) -> Path:
        reason = "was not found"
        name = _FROM_THE_TOP.sub("", target)
        bases = list(self._bases(page))
        if name != target:
            bases.sort(key=lambda it: (not it.is_relative_to(self._folders[0]), len(it.parts)))
        starts = (f"{base}/{folder}" for folder in _USUAL_FOLDERS for base in bases)
        for place in (f"{start}/{name}" for start in filter(os.path.isdir, starts)):
            for candidate in filter(os.path.isfile, (place, f"{place}.md", f"{place}/index.md")):
                file = real_path(candidate)
                if (inside := self._inside(file)) is None:
                    reason = OUTSIDE
                elif any(part.startswith(".") and part != ".gitbook" for part in inside.parts):
                    reason = "is hidden"
                else:
                    self.watched.add(Path(candidate))  # a link may be turned to another file
                    return file
        if reason != OUTSIDE:
            self.watched.update(base / name for base in bases)
            self.watched.update(self._folders[0] / folder / name for folder in _USUAL_FOLDERS[1:])
        raise Unusable(reason)

    def _bases(self, page: Path) -> Iterator[Path]:
        """A path starts at the page, or at the project's top, which may be above the docs."""
        top = self._folders[0]
        yield page.parent
        yield from (it for it in page.parent.parents if it.is_relative_to(top))
        yield from top.parents[:2]

    def _inside(self, file: Path) -> Path | None:
        return next((file.relative_to(it) for it in self._folders if file.is_relative_to(it)), None)

    def _is_partial(self, file: Path, text: str) -> bool:
        return bool(_PARTIAL_NAME.search(str(self._inside(file)))) or not _TITLE.search(text)


def expand(file: Path, folders: Sequence[Path]) -> Expansion:
    """`folders` are real paths, and the page's own is first. Raises `Unusable` for the page."""
    text, expansion = read_text(file), Expansion(folders or [file.parent])
    as_rest = is_rest(file.suffix.lower(), text)
    expansion.text = expansion.fill(text, [real_path(file)], as_rest=as_rest)
    return expansion
