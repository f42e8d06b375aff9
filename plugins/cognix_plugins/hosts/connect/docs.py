"""`cognix connect` offers the docs that the profile or the spec names. Only the owner adds them."""

import json
import re
from collections.abc import Iterator
from urllib.parse import urljoin

import click

from cognix.plugin import HostConfig, config_path, host_config

from . import review, table

_ADDRESS = re.compile(r"https?://[A-Za-z0-9.-]+(?::\d{1,5})?(?:[/?#][!-~]{0,500})?")


def offer(config: HostConfig, named: str) -> Iterator[str]:
    """`named` may be relative to the app. A host that has docs is left as it is."""
    address = urljoin(config.url or "", named) if re.match(r"/(?!/)", named) else named
    saved = host_config(config.name)
    if saved.docs or saved.docs_urls or not _ADDRESS.fullmatch(address):
        return
    if review.has_terminal() and click.confirm(
        f"\nIts docs are at {address}. Keep a copy, to answer from?", default=True
    ):
        table.save(config, {"docs": [address]})
        yield "The service fetches them in the background. `cognix doctor` shows how far it is."
    else:
        yield f"To answer from its docs, add this line under [{config.table}] in {config_path()}:"
        yield f"  docs = {json.dumps([address])}"
