"""Hides Cognix's home and every token from an agent, so that it cannot approve itself.

It is no jail: the rest of the machine looks as it does to the owner, and the cards guard that.
"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path

import trio
from attrs import frozen

from cognix._config import anchored
from cognix._driver.process import open_process
from cognix._parts import Parts
from cognix.plugin import BrainError

_PROOF_SECONDS = 10.0
_WAYS_OUT = (
    "{runtime}/bus",
    "{runtime}/systemd",
    "{runtime}/docker.sock",
    "/run/docker.sock",
    "/run/dbus",
    "/run/systemd/private",
    "{tmux}/tmux-{uid}",
    "/run/WSL",
)
"""Sockets of programs that would run a command outside the sandbox for anyone who asks."""


@frozen
class Sandbox:
    program: str
    hidden: Sequence[Path]
    read_only: Sequence[Path]
    sockets: Sequence[Path]

    def state(self) -> list[int | None]:
        """It changes if something hidden is replaced or created, which brings it into view."""
        return [path.stat().st_ino if path.exists() else None for path in self.hidden]

    def wrap(self, argv: Sequence[str], shown: Sequence[Path]) -> list[str]:
        """`shown` stay usable even inside what is hidden or read-only."""
        rules = {path: "read-only" for path in self.read_only if path.exists()}
        rules |= {path: "hidden" for path in (*self.hidden, *self.sockets) if path.exists()}
        for path in (path.resolve() for path in shown if path.exists()):
            if rules.get(path) != "hidden" and any(map(path.is_relative_to, rules)):
                rules[path] = "shown"
        ordered = sorted(rules.items(), key=lambda rule: len(rule[0].parts))  # the innermost wins
        options = _seatbelt(ordered) if sys.platform == "darwin" else _bubblewrap(ordered)
        return [self.program, *options, *argv]


def _bubblewrap(rules: Sequence[tuple[Path, str]]) -> list[str]:
    # With process ids of its own, it cannot look into ours, and nothing that it starts outlives it.
    options = ["--bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"]
    for path, rule in rules:
        if rule != "hidden":
            options += ["--bind" if rule == "shown" else "--ro-bind", str(path), str(path)]
        elif path.is_dir():
            options += ["--tmpfs", str(path)]
        else:
            options += ["--ro-bind", os.devnull, str(path)]
    return [*options, "--cap-drop", "ALL", "--"]


def _seatbelt(rules: Sequence[tuple[Path, str]]) -> list[str]:
    verbs = {
        "hidden": "deny file-read-data file-write* network-outbound",
        "read-only": "deny file-write*",
        "shown": "allow file-read-data file-write*",
    }
    quoted = ((verbs[rule], json.dumps(str(path), ensure_ascii=False)) for path, rule in rules)
    lines = "".join(f"({verb} (subpath {path}))" for verb, path in quoted)
    return ["-p", f"(version 1)(allow default){lines}"]


async def proved(parts: Parts, env: Mapping[str, str]) -> Sandbox | None:
    """The sandbox, if this machine has one and it really keeps a canary from a shell."""
    name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
    if not (program := shutil.which(name, path=env.get("PATH")) or shutil.which(name)):
        return None
    sandbox = Sandbox(program, _secrets(parts), _our_code(), _sockets(env))
    with (
        tempfile.NamedTemporaryFile(dir=parts.home.data_dir, prefix=".canary.") as canary,
        trio.move_on_after(_PROOF_SECONDS),
        contextlib.suppress(BrainError),
    ):
        look = ["/bin/sh", "-c", '(: < "$0") 2>&- || exit 42', canary.name]
        async with open_process(sandbox.wrap(look, ()), env={}, cwd=Path("/")) as process:
            return sandbox if await process.wait() == 42 else None
    return None


def _secrets(parts: Parts) -> list[Path]:
    home, config = parts.home, parts.config
    named = [
        anchored(home.config_dir, value)
        for table in config.tables.values()
        for key, value in table.items()
        if key.endswith("_file") and isinstance(value, str)
    ]
    ours = [home.data_dir, home.config_dir, home.config, config.host.token_file]
    real = {path.resolve() for path in (*ours, *parts.host.secrets, *named) if path}
    return sorted(path for path in real if not real & {*path.parents})


def _our_code() -> list[Path]:
    """Its environment, and the packages of Cognix and its plugins wherever they are."""
    names = {"cognix", *(point.module.partition(".")[0] for point in entry_points(group="cognix"))}
    folders = [
        folder for name in names for folder in getattr(sys.modules.get(name), "__path__", ())
    ]
    folders += [sys.prefix] * (sys.prefix != sys.base_prefix)
    return [Path(folder).resolve() for folder in folders]


def _sockets(env: Mapping[str, str]) -> list[Path]:
    places = {
        "runtime": env.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}",
        "tmux": env.get("TMUX_TMPDIR") or "/tmp",
        "uid": os.getuid(),
    }
    return [Path(socket.format(**places)).resolve() for socket in _WAYS_OUT]
