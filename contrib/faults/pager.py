"""A channel, loaded by the service as a plugin, that posts each notice to the host."""

import os

import httpx2

from cognix.plugin import Attachment, Delivery, Link, Risk, Surface, hookimpl

COGNIX_API = 1
_PATIENCE = 10


@hookimpl
def cognix_surfaces() -> list[Surface]:
    return [Surface(name="pager", confirms=Risk.READ, attach=_attach)]


def _attach(link: Link) -> Attachment:
    async def run() -> None:
        async def send(delivery: Delivery) -> None:
            notice = delivery.data.get("notice")
            if notice and notice["kind"] != "digest":
                page = {"id": delivery.data["id"], "text": delivery.data["text"]}
                (await http.post(os.environ["FAULTS_PAGER"], json=page)).raise_for_status()

        link.subscribe(True)
        async with httpx2.AsyncClient(timeout=_PATIENCE, trust_env=False, verify=False) as http:
            await link.deliver(send)

    return Attachment(run=run, is_channel=True)
