"""Where a message can lead."""

from attrs import frozen


@frozen
class Source:
    """A section of the docs that a tool returned."""

    path: str
    heading: str
    url: str | None = None
    """The real page at that heading, where there is one."""


@frozen
class Screen:
    """A place that "Show me" can lead to."""

    name: str
    title: str
    url: str


@frozen
class Thing:
    """What a change acts on, as its app shows it. Anyone may have written its title."""

    title: str
    url: str | None = None
