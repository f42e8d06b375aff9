"""Shows each piece of a reply once, however often and in whatever form the CLI sends it."""

from collections.abc import Iterator

from attrs import define

from cognix.plugin import Paragraph, Signal, Text, Thinking


@define
class Prose:
    """The blocks of one kind, text or thinking, in one run.

    A block comes in pieces and then whole, or only whole from a gateway that does not stream.
    If the connection breaks in between, the model writes the block again from its start.
    """

    _signal: type[Text | Thinking]
    _shown: str = ""
    """What the owner has seen of the block that is not yet whole."""
    _heard: str = ""
    """What the present attempt at that block has delivered."""
    _follows: bool = False

    def restart(self) -> None:
        self._heard = ""

    def abandon(self) -> None:
        """Give up on continuing what was shown. It cannot be taken back, so start below it."""
        self._shown = ""

    def add(self, piece: str) -> Iterator[Signal]:
        self._heard += piece
        if self._shown.startswith(self._heard):
            return
        if not self._heard.startswith(self._shown):
            self.abandon()
        if self._follows and not self._shown:
            yield Paragraph()
        yield self._signal(self._heard.removeprefix(self._shown))
        self._shown, self._follows = self._heard, True

    def finish(self, whole: str) -> Iterator[Signal]:
        if not self._heard:
            yield from self.add(whole)
        self._shown = self._heard = ""
