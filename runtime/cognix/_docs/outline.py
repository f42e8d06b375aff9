"""What each format's parser returns."""

import attrs


@attrs.frozen
class Section:
    level: int
    """1 for a top heading; 0 for the text before any heading."""
    heading: str
    text: str
    anchor: str = ""
    """What follows `#` in the address of its heading."""


@attrs.frozen
class Outline:
    sections: list[Section]
    title: str = ""
    """The title that the page's metadata gives, if any."""
    summary: str = ""
    """The description and keywords that the page's metadata gives."""
    url: str | None = None
    """Where people read the page, if that is known."""
