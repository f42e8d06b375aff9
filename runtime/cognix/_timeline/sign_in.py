"""Notices that the owner has signed in, from the dates and sizes of files it never opens."""

from collections.abc import Iterable
from pathlib import Path

import trio

from cognix._home.folders import stamp

from .turn import SignIn

POLL_SECONDS = 1.0


def wanted(where: str, files: Iterable[Path], brain: str | None = None) -> SignIn:
    names = tuple(map(str, files))
    return SignIn(where, names, stamp(names), brain)


async def wait_for_change(sign_in: SignIn) -> None:
    while stamp(sign_in.files) == sign_in.stamp:  # noqa: ASYNC110 (no portable way to be told)
        await trio.sleep(POLL_SECONDS)
