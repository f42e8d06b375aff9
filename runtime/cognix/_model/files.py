"""A file that the owner attached, or that a host or a script gave."""

import base64
from datetime import datetime
from typing import Literal

from attrs import field, frozen

MAX_FILE_BYTES = 20 * 2**20
MAX_FILES = 10
"""On one message."""


@frozen(kw_only=True)
class File:
    """A stored file, as surfaces and brains know it."""

    id: str
    name: str
    media_type: str
    size: int
    kind: Literal["text", "pdf", "image", "other"]
    source: str
    """`owner`, or the tool that gave it."""
    created_at: datetime
    note: str = ""
    """What was taken out of it, or why it cannot be read."""


@frozen
class FileData:
    """A file's content, on its way into the store or out of it."""

    name: str
    media_type: str
    data: bytes = field(repr=False)

    def as_base64(self) -> str:
        return base64.b64encode(self.data).decode()
