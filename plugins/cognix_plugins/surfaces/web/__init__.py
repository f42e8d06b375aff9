"""The web page, its drawer for other apps, its phone layout, and Web Push."""

from cognix.plugin import Attachment, Link, Risk, Surface, hookimpl

from .assets import export_page
from .command import open_page

__all__ = ["export_page"]


@hookimpl
def cognix_surfaces() -> list[Surface]:
    return [Surface(name="web", confirms=Risk.CONSEQUENTIAL, commands=[open_page], attach=_attach)]


def _attach(link: Link) -> Attachment:
    from .pages import WebConfig, pages
    from .push import Push
    from .routes import routes

    config, push = link.config(WebConfig) or WebConfig(), Push(link)
    return Attachment(run=push.run, is_channel=True, routes=routes(push), pages=pages(config))
