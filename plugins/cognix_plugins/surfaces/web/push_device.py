"""One browser that takes notifications."""

from attrs import frozen


@frozen
class Device:
    """A browser's subscription, which lasts no longer than the token that it signed in with."""

    token: str
    """The token's id."""
    endpoint: str
    p256dh: str
    auth: str
