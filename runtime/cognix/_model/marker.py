"""The marks that a brain is told to write, and that the owner must never see."""

MARKER = "[[cognix]]"
"""Begins each turn, as a check on drift."""
UNKNOWN = "[[unknown]]"
"""Begins an "I don't know". A tool call for that would cost one more request."""
_LEEWAY = 4
"""Characters that may come before the marker, such as the mark of a heading."""


class MarkerFilter:
    """Takes every marker out of a text that arrives in pieces."""

    def __init__(self, marker: str = MARKER) -> None:
        self._marker, self._formatted = marker, (f"**{marker}**", f"`{marker}`")
        self.was_seen = False
        self._held = ""
        self._shown = 0
        self._after_marker = False
        self._in_time = False

    @property
    def marked(self) -> bool | None:
        """Whether the text began with the marker; None if there has been no text."""
        return self._in_time if self._in_time or self._shown else None

    def feed(self, text: str) -> str:
        text = self._held + text
        if not self._shown and not self._in_time:  # the model may have formatted it
            start = text.lstrip()
            if start and any(form != start and form.startswith(start) for form in self._formatted):
                self._held = text
                return ""
            text = next(
                (self._marker + start[len(it) :] for it in self._formatted if start.startswith(it)),
                text,
            )
        *closed, rest = text.split(self._marker)
        out = ""
        for piece in closed:
            out += self._show(piece)
            self._in_time |= self._shown <= _LEEWAY
            self._after_marker = self.was_seen = True
        held = next(
            (n for n in range(len(self._marker) - 1, 0, -1) if rest.endswith(self._marker[:n])), 0
        )
        self._held = rest[len(rest) - held :]
        return out + self._show(rest[: len(rest) - held])

    def drain(self) -> str:
        """What only looked like the start of a marker. One that was cut off is dropped."""
        held, self._held = self._held, ""
        return "" if held.strip("[*` \n") else self._show(held)

    def _show(self, text: str) -> str:
        if self._after_marker:
            text = text.lstrip(" ") if self._shown else text.lstrip()
        self._after_marker &= not text
        self._shown += len("".join(text.split()))
        return text
