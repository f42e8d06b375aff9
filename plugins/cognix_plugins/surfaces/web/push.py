"""Web Push as a channel: which devices there are, and what they are told."""

from __future__ import annotations

import json
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from cognix.plugin import Delivery, JsonObject, Link, ToolError

from .._shared.files import write_private
from .push_device import Device

if TYPE_CHECKING:
    from .push_sender import Sender

MAX_DEVICES = 20
_BODY_CHARACTERS = 400
"""At up to six bytes each in JSON, well within the 3,993 bytes that a push can hold."""
_PATIENCE = 3
"""How often a failing device may hold up the others, once they have the message."""


class Push:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._file = link.folder / "push-devices.json"
        self._current: Delivery | None = None
        self._told: set[Device] = set()
        self._failures = Counter[Device]()

    def public_key(self) -> str:
        return self._sender.public_key

    def add(self, device: Device) -> None:
        self._sender.check(device)
        others = [
            it
            for it in self._devices()
            if it.endpoint != device.endpoint and it.token != device.token
        ]
        if len(others) >= MAX_DEVICES:
            raise ToolError(f"{MAX_DEVICES} devices get notifications already. Revoke one first.")
        self._keep([*others, device])

    def remove(self, endpoint: str) -> None:
        self._keep([device for device in self._devices() if device.endpoint != endpoint])

    async def run(self) -> None:
        self._link.subscribe(bool(self._devices()))
        await self._link.deliver(self._send)

    async def _send(self, delivery: Delivery) -> None:
        if not (content := notification(delivery)):
            return
        from .push_sender import Gone, Rejected, Unreachable

        async with self._link.connect() as client:
            if delivery.event == "action.changed":
                card = await client.request("GET", f"/actions/{delivery.data['id']}")
                if card["state"] != "pending":
                    return
            known = set(self._devices())
            live = {token["id"] for token in (await client.request("GET", "/tokens"))["tokens"]}
        if delivery != self._current:
            self._current, self._told = delivery, set()
        problem, retry = None, None
        for device in known - self._told:
            try:
                if device.token not in live:
                    raise Gone
                await self._sender.send(device, content)
            except Gone:
                self.remove(device.endpoint)
            except Rejected as error:
                problem = str(error)
            except Unreachable as error:
                self._failures[device] += 1
                problem, retry = str(error), retry or error
            else:
                self._told.add(device)
                del self._failures[device]
        waiting = set(self._devices()) - self._told
        if retry and (not self._told or any(0 < self._failures[it] < _PATIENCE for it in waiting)):
            await retry.wait()
            raise ToolError(str(retry))
        self._current = None
        self._link.complain(problem)

    @cached_property
    def _sender(self) -> Sender:
        from .push_sender import Sender

        return Sender(self._link.folder / "push-key.pem", self._link.url)

    def _devices(self) -> list[Device]:
        saved = json.loads(self._file.read_bytes()) if self._file.exists() else []
        return [Device(**fields) for fields in saved]

    def _keep(self, devices: list[Device]) -> None:
        write_private(self._file, json.dumps([attrs.asdict(it) for it in devices]).encode())
        self._link.subscribe(bool(devices))


def notification(delivery: Delivery) -> JsonObject | None:
    """What a device shows for a notice or a waiting card. It replaces one with its `tag`."""
    data = delivery.data
    if delivery.silent:
        return None
    if delivery.event == "action.changed":
        if data["state"] != "pending":
            return None
        title, body, urgent = "Cognix needs you", data["title"], True
    elif data["role"] == "notice":
        title, body, urgent = "Cognix", data["text"], data["notice"]["urgent"]
    else:
        return None
    if len(body) > _BODY_CHARACTERS:
        body = f"{body[:_BODY_CHARACTERS]}…"
    return {"title": title, "body": body, "tag": data["id"], "urgent": urgent}
