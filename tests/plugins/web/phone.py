"""A device that receives Web Push, and decrypts it as RFC 8291 tells a browser to."""

import base64
import json
import os

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

CURVE = ec.SECP256R1()


def encode(raw):
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def point(raw):
    return ec.EllipticCurvePublicKey.from_encoded_point(CURVE, raw)


class Phone:
    """A browser and its push service in one. It answers with `statuses`, then with 201."""

    def __init__(self):
        self.key, self.auth = ec.generate_private_key(CURVE), os.urandom(16)
        self.public = self.key.public_key().public_bytes(
            Encoding.X962, PublicFormat.UncompressedPoint
        )
        self.statuses, self.requests, self.shown = [], [], []

    def answer(self, request, body):
        status = self.statuses.pop(0) if self.statuses else 201
        self.requests.append((request.headers, body))
        if status == 201:
            self.shown.append(self.decrypt(body))
        return status, {"Retry-After": 0}, b""

    def decrypt(self, body):
        salt, sender, sealed = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
        shared = self.key.exchange(ec.ECDH(), point(sender))
        info = b"WebPush: info\0" + self.public + sender
        material = HKDF(SHA256(), 32, self.auth, info).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(material)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(material)
        return json.loads(AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0")[:-1])

    def subscription(self):
        keys = {"p256dh": encode(self.public), "auth": encode(self.auth)}
        return {"token": self.token, "endpoint": f"{self.origin}/secret-path", **keys}
