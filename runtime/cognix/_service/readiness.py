"""Tells systemd when the service answers, and when it is stopping. See sd_notify(3)."""

import logging
import os
import socket
from typing import Literal, Self

from attrs import frozen

log = logging.getLogger(__name__)


@frozen
class Manager:
    """Whoever started this process and asked to be told. Often nobody."""

    address: str

    @classmethod
    def claim(cls) -> Self:
        """Take the address out of the environment, so that no child can speak for the service."""
        return cls(os.environ.pop("NOTIFY_SOCKET", ""))

    def tell(self, state: Literal["READY", "STOPPING"]) -> None:
        if not self.address:
            return
        address = f"\0{self.address[1:]}" if self.address.startswith("@") else self.address
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
                line.settimeout(1)
                line.sendto(f"{state}=1".encode(), address)
        except OSError as error:
            log.warning("NOTIFY_SOCKET (%s) was not told %s: %s", self.address, state, error)
