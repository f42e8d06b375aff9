"""Keeps secrets out of what is stored, shown, logged or sent to a brain.

A *sure* secret is known by itself (`shapes`). A *doubtful* one is known by where it stands. A
layout ties a value to a name: `fields` has the layouts of JSON, and `text` lists those of text.
Then `names` says what the name promises, and `values` says whether the value can be that.

`redaction` applies both grades, also inside JSON text and base64 (`encoded`). `stream` says how
much of a growing text can be judged.
"""

from .redaction import holds_placeholder, redact
from .shapes import holds_known_secret, register_secret
from .spans import REDACTED
from .stream import settled

__all__ = [
    "REDACTED",
    "holds_known_secret",
    "holds_placeholder",
    "redact",
    "register_secret",
    "settled",
]
