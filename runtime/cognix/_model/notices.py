"""What a notice holds. Its text is made from this, and from nothing else."""

from datetime import datetime

from attrs import Factory, evolve, frozen

from .links import Screen

_MARKS = {"en": ("times", "late"), "pt": ("vezes", "atrasado")}


@frozen(kw_only=True)
class Line:
    """One thing that happened, however many times."""

    subject: str
    text: str
    at: datetime
    detail: str = ""
    link: Screen | None = None
    count: int = 1
    problem: bool = False
    late: bool = False
    resolved: bool = False
    channels: tuple[str, ...] | None = None
    language: str = "en"

    def __str__(self) -> str:
        times, late = _MARKS[self.language]
        marks = [f"{self.count} {times}"] if self.count > 1 else []
        if self.late:
            marks.append(late)
        if self.resolved:
            marks.append("resolved")
        text = f"{self.text} ({', '.join(marks)})" if marks else self.text
        return f"{text}\n  {self.detail}" if self.detail else text


@frozen(kw_only=True)
class Notice:
    """What a watch tells the owner, or a digest of what they missed."""

    kind: str
    lines: tuple[Line, ...]
    watch: str | None = None
    urgent: bool = False
    more: int = 0
    """How many lines were left out for lack of room."""
    silent: bool = False
    can_snooze: bool = Factory(lambda self: self.kind == "reminder", takes_self=True)
    held: bool = False
    """A digest of what a pause or quiet hours kept from an owner who is here."""

    @property
    def heading(self) -> str:
        if self.kind != "digest":
            return "Notice"
        return "While notices were held" if self.held else "While you were away"

    def __str__(self) -> str:
        head = [f"{self.heading}:"] if self.kind == "digest" else []
        if not head and len(self.lines) == 1 and not self.more:
            return str(self.lines[0])
        tail = [f"- and {self.more} more"] if self.more else []
        return "\n".join([*head, *(f"- {line}" for line in self.lines), *tail])

    def for_channel(self, name: str) -> "Notice | None":
        """Return the lines that the owner wants on that channel, or None if there are none."""
        lines = tuple(it for it in self.lines if it.channels is None or name in it.channels)
        return evolve(self, lines=lines) if lines else None
