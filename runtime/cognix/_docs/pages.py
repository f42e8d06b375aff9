"""Cut a doc file into passages of bounded size, at its headings."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import attrs

from . import formats
from .copies import read_outline
from .includes import expand
from .outline import Outline
from .roots import HTML_SUFFIXES, Source
from .text import MAX_FILE_BYTES, MAX_PDF_BYTES, Unusable, read_bytes

MAX_PASSAGE = 1500
MAX_HEADING = 200

_FENCE = re.compile(r"^[ \t]*(`{3,20}|~{3,20})([^`\n]{0,40})$", re.M)


@attrs.frozen
class Piece:
    heading: str
    parents: tuple[str, ...]
    """The headings above its own, outermost first."""
    text: str
    url: str | None = None


@attrs.frozen
class Page:
    title: str
    summary: str
    pieces: list[Piece]


def read_page(source: Source) -> Page:
    outline = _outline(source)
    first = next((section.heading for section in outline.sections if section.heading), "")
    name = source.file.stem.encode(errors="replace").decode()
    title = (outline.title or first or name)[:MAX_HEADING]
    pieces = list(_pieces(outline, title))
    if not pieces and (outline.title or outline.summary):
        pieces = [Piece(title, (), outline.summary[:MAX_PASSAGE] or title, outline.url)]
    if not pieces:
        raise Unusable("empty")
    return Page(title, outline.summary, pieces)


def _outline(source: Source) -> Outline:
    if source.is_copy:
        return read_outline(source.file)
    suffix = source.file.suffix.lower()
    if suffix == ".pdf":
        return formats.pdf(read_bytes(source.file, MAX_PDF_BYTES))
    if suffix in HTML_SUFFIXES:
        from .html import Document

        return Document(read_bytes(source.file, MAX_FILE_BYTES)).outline()
    return formats.written(suffix, expand(source.file, source.folders).text)


def _pieces(outline: Outline, title: str) -> Iterator[Piece]:
    above: dict[int, str] = {}
    next_levels = [section.level for section in outline.sections[1:]] + [0]
    for section, next_level in zip(outline.sections, next_levels, strict=True):
        heading = section.heading[:MAX_HEADING]
        above = {level: name for level, name in above.items() if level < section.level}
        text = _tidy(section.text)
        if not text and next_level <= section.level:
            text = heading  # No subsection will carry this heading, so it stands alone.
        url = outline.url
        if url and section.anchor:
            url += f"#{quote(section.anchor, safe='=:/')}"
        for part in _close_fences(list(_split(text))):
            yield Piece(heading or title, tuple(above.values()), part, url)
        if heading:
            above[section.level] = heading


def _tidy(text: str) -> str:
    """Drop spare blank space, and the rules that decorate a section's start and end."""
    lines = "\n".join(line.rstrip() for line in text.split("\n"))
    blocks = re.split(r"\n{2,}", lines.strip("\n"))
    kept = [at for at, block in enumerate(blocks) if block.strip("-*_= ")]
    return "\n\n".join(blocks[kept[0] : kept[-1] + 1]) if kept else ""


def _split(text: str) -> Iterator[str]:
    """Cut at the last paragraph, line or word that fits, leaving room to mend a code fence."""
    size, start = MAX_PASSAGE - 100, 0
    while start < len(text):
        end = start + size
        if end < len(text):
            cuts = (text.rfind(gap, start + size // 3, end) for gap in ("\n\n", "\n", " "))
            end = next((cut for cut in cuts if cut > 0), end)
        if part := text[start:end].strip("\n").rstrip():
            yield part
        start = end


def _close_fences(parts: list[str]) -> Iterator[str]:
    """Close a code block where a cut falls inside it, and open it again in the next part."""
    fence = language = ""
    for number, part in enumerate(parts, 1):
        opening = f"{fence}{language}\n" if fence else ""
        for marker, info in _FENCE.findall(part):
            if not fence:
                fence, language = marker, info
            elif marker.startswith(fence) and not info.strip():
                fence = ""
        yield opening + part + (f"\n{fence}" if fence and number < len(parts) else "")
