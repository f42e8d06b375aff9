"""Voice: local speech to text and text to speech, as routes for every surface and as a command."""

from cognix.plugin import Attachment, Link, Risk, Surface, hookimpl

from .commands import voice


@hookimpl
def cognix_surfaces() -> list[Surface]:
    # A misheard word, or someone else in the room, must never confirm a consequential call.
    return [Surface(name="voice", confirms=Risk.REVERSIBLE, commands=[voice], attach=_attach)]


def _attach(link: Link) -> Attachment:
    from .routes import attach

    return attach(link)
