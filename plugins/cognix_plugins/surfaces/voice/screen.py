"""What `cognix voice` prints: the conversation on standard output, and all else on the other."""

import re

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class _Screen:
    def __init__(self) -> None:
        self._mid_line = False

    def stream(self, text: str) -> None:
        click.echo(_CONTROL.sub("", text), nl=False)
        self._mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._mid_line:
            self.stream("\n")

    def show(self, text: str) -> None:
        self.end_line()
        self.stream(f"{text}\n")

    def hint(self, text: str) -> None:
        self.end_line()
        click.secho(_CONTROL.sub("", text), dim=True, err=True)


screen = _Screen()
