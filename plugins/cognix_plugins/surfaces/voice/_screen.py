"""What `cognix voice` prints: the conversation on standard output, and all else on the other."""

import re

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(text: str, *, newline: bool = True) -> None:
    click.echo(_CONTROL.sub("", text), nl=newline)


def hint(text: str) -> None:
    click.secho(_CONTROL.sub("", text), dim=True, err=True)
