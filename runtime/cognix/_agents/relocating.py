"""Makes the whole paths in a copy lead into it, where it has a path of its own. It blocks.

With a virtual environment as it was copied, the tests would pass or fail on the owner's code.
"""

import contextlib
import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

_SCRIPT_BYTES = 2**20
_WITH_PATHS = re.compile(
    r"bin/[^/]+|.*/site-packages/([^/]+\.(pth|egg-link)|_[^/]*editable[^/]*\.py)"
)
_FIRST_LINE = re.compile(rb"\A#!(?P<program>/[^\n]*/bin/(python|pypy)[\w.]*)(?P<flags>[^\n]*)")
_THROUGH_A_SHELL = rb"""#!/bin/sh\n'''exec' "\g<program>"\g<flags> "$0" "$@"\n' '''"""
"""A first line takes no path that is long or has a space. This is both a script and a string."""


def relocate(
    root: Path, stamps: Mapping[str, Sequence[int]], old: Path, new: Path
) -> Iterator[str]:
    """Rewrite links, and virtual environments' scripts and path files. Gives their names."""
    homes = [it.removesuffix("pyvenv.cfg") for it in stamps if it.endswith("/pyvenv.cfg")]
    named = re.compile(rb"(?<![\w./-])%b(?![^/\s'\":])" % re.escape(os.fsencode(old)))

    def moved(text: bytes) -> bytes:
        return named.sub(lambda _: os.fsencode(new), text)

    for name, (size, _, mode, *_) in stamps.items():
        is_link = stat.S_ISLNK(mode)
        within = (name.removeprefix(it) for it in homes if name.startswith(it))
        if not (is_link or (size < _SCRIPT_BYTES and any(map(_WITH_PATHS.fullmatch, within)))):
            continue
        with contextlib.suppress(OSError):
            if (path := root / name).parent.resolve() != path.parent:
                continue
            if path.is_symlink():
                if (target := moved(was := os.fsencode(path.readlink()))) != was:
                    path.unlink()
                    path.symlink_to(os.fsdecode(target))
                    yield name
            elif path.is_file() and b"\0" not in (was := path.read_bytes()) and moved(was) != was:
                path.write_bytes(_FIRST_LINE.sub(_THROUGH_A_SHELL, moved(was)))
                yield name
