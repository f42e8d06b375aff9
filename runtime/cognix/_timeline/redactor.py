"""Redacts text that arrives in pieces, where a secret can be split between two of them."""

from functools import partial
from os.path import commonprefix

from cognix._model.secrets import settled
from cognix.plugin import redact

_CONTEXT = 200
"""Enough of what has gone out to hold a label, or the first letters of a key."""


class StreamRedactor:
    """Hides the sure secrets of a streamed text, and with `doubtful` the doubtful ones too."""

    def __init__(self, *, doubtful: bool = False) -> None:
        self._redact = partial(redact, doubtful=doubtful)
        self._settled = partial(settled, doubtful=doubtful)
        self._sent = ""
        self._held = ""

    def feed(self, text: str) -> str:
        """What can go out now. Only an end that may yet become a secret waits."""
        self._held += text
        return self._release(max(self._settled(self._sent + self._held) - len(self._sent), 0))

    def drain(self) -> str:
        return self._release(len(self._held))

    def _release(self, count: int) -> str:
        if not count:
            return ""
        whole = str(self._redact(self._sent + self._held[:count]))
        out = whole[len(commonprefix([whole, self._sent])) :]  # noqa: RUF071
        tail = whole[-_CONTEXT:]
        # Cut from its start, a harmless word could look like a key, and be sent a second time.
        self._sent, self._held = tail if self._redact(tail) == tail else "", self._held[count:]
        return out
