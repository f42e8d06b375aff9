"""One encrypted, signed request to a browser's push service (RFCs 8030, 8291 and 8292)."""

from __future__ import annotations

import base64
import hashlib
import json
import time
from pathlib import Path

import http_ece  # type: ignore[import-untyped]
import httpx2
import jwt
import trio
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from cognix.plugin import JsonObject, ToolError

from .._shared.files import write_private
from .push_device import Device

_KEEP_SECONDS = 24 * 3600
_SIGNATURE_SECONDS = 12 * 3600
_RENEW_SECONDS = 6 * 3600
"""How long one signature is used. Apple asks for a new one at most once an hour."""
_TIMEOUT_SECONDS = 15
_LONGEST_WAIT_SECONDS = 3600
_AUTH_BYTES = 16
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NO_CONTACT = "mailto:cognix@example.com"
"""A push service wants a contact, and Apple's refuses one on localhost."""


class Gone(Exception):
    """The subscription has ended."""


class Rejected(Exception):
    """The push service will not take this message, however often it is asked."""


class Unreachable(Exception):
    """It may work later."""

    def __init__(self, problem: str, retry_after: str = "") -> None:
        super().__init__(problem)
        self._seconds = int(retry_after[:9]) if retry_after.isdecimal() else 0

    async def wait(self) -> None:
        """For as long as the push service asked."""
        await trio.sleep(min(self._seconds, _LONGEST_WAIT_SECONDS))


class Sender:
    def __init__(self, key_file: Path, own_url: str) -> None:
        self._key = _own_key(key_file)
        self._contact = own_url if own_url.startswith("https://") else _NO_CONTACT
        self._signed: dict[str, tuple[int, str]] = {}
        self.public_key = _encode(
            self._key.public_key().public_bytes(
                serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
            )
        )

    def check(self, device: Device) -> None:
        """Raise `ToolError` for a subscription that nothing could be sent to."""
        try:
            url = httpx2.URL(device.endpoint)
            ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decode(device.p256dh))
            if len(_decode(device.auth)) != _AUTH_BYTES:
                raise ValueError(f"`auth` must have {_AUTH_BYTES} bytes")
        except (ValueError, httpx2.InvalidURL) as error:
            raise ToolError(f"That is not a push subscription: {error}") from None
        if not (url.host and url.scheme == "https") and not _is_local(url):
            raise ToolError("A push endpoint must be an https address.")

    async def send(self, device: Device, content: JsonObject) -> None:
        url = httpx2.URL(device.endpoint)
        body = http_ece.encrypt(
            json.dumps(content, ensure_ascii=False).encode(),
            private_key=ec.generate_private_key(ec.SECP256R1()),
            dh=_decode(device.p256dh),
            auth_secret=_decode(device.auth),
        )
        headers = {
            "Authorization": f"vapid t={self._signature(url)}, k={self.public_key}",
            "Content-Encoding": "aes128gcm",
            "TTL": str(_KEEP_SECONDS),
            "Topic": hashlib.sha256(content["tag"].encode()).hexdigest()[:32],
            "Urgency": "high" if content["urgent"] else "normal",
        }
        # The endpoint's path is a secret, so a problem names only its host.
        who = f"The push service at {url.host}"
        try:
            async with httpx2.AsyncClient(
                timeout=_TIMEOUT_SECONDS, trust_env=not _is_local(url)
            ) as http:
                response = await http.post(url, content=body, headers=headers)
        except httpx2.RequestError as error:
            raise Unreachable(f"{who} cannot be reached ({type(error).__name__}).") from None
        status = response.status_code
        if status in (404, 410):
            raise Gone
        if status == 429 or response.is_server_error:
            raise Unreachable(f"{who} answered {status}.", response.headers.get("retry-after", ""))
        if not response.is_success:
            advice = "Turn notifications off and on again on that device."
            raise Rejected(f"{who} refused a notification with {status}. {advice}")

    def _signature(self, url: httpx2.URL) -> str:
        origin, now = f"{url.scheme}://{url.netloc.decode()}", int(time.time())
        signed_at, signature = self._signed.get(origin, (0, ""))
        if not 0 <= now - signed_at < _RENEW_SECONDS:
            claims = {"aud": origin, "exp": now + _SIGNATURE_SECONDS, "sub": self._contact}
            signature = jwt.encode(claims, self._key, "ES256")
            self._signed[origin] = now, signature
        return signature


def _own_key(file: Path) -> ec.EllipticCurvePrivateKey:
    """Made once: every subscription is bound to it."""
    if not file.exists():
        pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        write_private(file, pem)
    key = serialization.load_pem_private_key(file.read_bytes(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key


def _is_local(url: httpx2.URL) -> bool:
    return url.scheme in ("http", "https") and url.host in _LOOPBACK


def _encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(f"{text}==")
