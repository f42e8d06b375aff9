"""Outline a page, local or fetched, with the parser for its format. Each is imported on demand."""

import re

import trio

from cognix._model.errors import ToolError

from .outline import Outline, Section
from .text import Unusable, is_rest, without_controls

_MAX_TITLE = 120


def written(suffix: str, text: str) -> Outline:
    """Markdown, reStructuredText or plain text."""
    if is_rest(suffix, text):
        from . import rest

        return rest.outline(text)
    from . import markdown, shortcodes

    return markdown.outline(shortcodes.as_words(text))


def pdf(data: bytes) -> Outline:
    """A section for each page, under the document's first line."""
    from cognix._files.pdf import pages_of

    try:
        pages = [without_controls(page).strip() for page in trio.run(pages_of, data)]
    except ToolError as error:
        raise Unusable(str(error).removesuffix(".").replace("It", "it", 1)) from None
    if not (first := re.search(r".+", "\n".join(pages))):
        raise Unusable("a PDF with no text, such as a scan")
    title = first[0][:_MAX_TITLE].strip()
    sections = [
        Section(1, f"{title}, page {number}", text, f"page={number}")
        for number, text in enumerate(pages, 1)
        if text
    ]
    return Outline(sections, title)
