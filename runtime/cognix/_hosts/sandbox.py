"""Hides Cognix's home and every token from an agent or a host's program.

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
from typing import Self

import trio
from attrs import evolve, field, frozen

from cognix._process import open_process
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
_MACOS_WAYS_OUT = """
    (deny job-creation) (deny lsopen) (deny appleevent-send)
    (deny process-exec file-read-data (literal "/bin/launchctl"))
    (deny mach-lookup (global-name "com.apple.coreservices.appleevents"))
"""
"""launchd, Launch Services and other apps would each start a program outside the sandbox."""
_ATTEMPTS = ("cat parent/hidden/canary", "ln parent/hidden/canary link", "mv parent moved")
_MACOS_ATTEMPTS = (
    "launchctl submit -l cognix.canary -- /bin/launchctl remove cognix.canary",
    "open -g -j -b com.apple.finder",
    """osascript -e 'tell application id "com.apple.finder" to count windows'""",
)
"""Each is harmless if it gets through."""
_HELD = 42


@frozen
class Sandbox:
    program: str
    hidden: Sequence[Path]
    read_only: Sequence[Path]
    sockets: Sequence[Path]
    copies: Mapping[Path, Path] = field(factory=dict)
    """By a folder, the copy that takes its place. Only if it `mounts`."""

    @property
    def mounts(self) -> bool:
        return sys.platform != "darwin"

    def state(self) -> list[int | None]:
        """It changes if something hidden is replaced or created, which brings it into view."""
        return [path.stat().st_ino if path.exists() else None for path in self.hidden]

    def narrowed(self, hidden: Sequence[Path], read_only: Sequence[Path], home: Path) -> Self:
        """With a CLI's own rules too. None may uncover what is hidden, or take away `home`, which
        has the CLI's login."""

        def added(paths: Sequence[Path], covered: Sequence[Path]) -> list[Path]:
            real = (path.resolve() for path in paths)
            outside = (path for path in real if not any(map(path.is_relative_to, covered)))
            return [path for path in outside if not home.resolve().is_relative_to(path)]

        hidden = [*self.hidden, *added(hidden, self.hidden)]
        read_only = [*self.read_only, *added(read_only, [*hidden, *self.sockets])]
        return evolve(self, hidden=hidden, read_only=read_only)

    def wrap(self, argv: Sequence[str], shown: Sequence[Path]) -> list[str]:
        """`shown` stay usable even inside what is hidden or read-only."""
        rules = {path: "read-only" for path in self.read_only if path.exists()}
        rules |= {path: "hidden" for path in (*self.hidden, *self.sockets) if path.exists()}
        for path in (path.resolve() for path in shown if path.exists()):
            if rules.get(path) != "hidden" and any(map(path.is_relative_to, rules)):
                rules[path] = "shown"
        rules |= dict.fromkeys(self.copies, "shown")
        ordered = sorted(rules.items(), key=lambda rule: len(rule[0].parts))  # the innermost wins
        options = _bubblewrap(ordered, self.copies) if self.mounts else _seatbelt(ordered)
        return [self.program, *options, *argv]


def _bubblewrap(rules: Sequence[tuple[Path, str]], copies: Mapping[Path, Path]) -> list[str]:
    def bind(option: str, path: Path) -> list[str]:
        """Within a copy, only what is there, and no link, which could lead to what is hidden."""
        within = (it / path.relative_to(at) for at, it in copies.items() if path.is_relative_to(at))
        source = next(within, path)
        is_there = source == path or (source.exists() and source.resolve() == source)
        return [option, str(source), str(path)] if is_there else []

    # With process ids of its own, it cannot look into ours, and nothing that it starts outlives it.
    options = ["--bind", "/", "/"]
    for folder, copy in copies.items():
        options += ["--bind", str(copy), str(folder)]
    # A mount point cannot be renamed, even when another mount covers it. Each parent is covered by
    # the next, so files still move and link between them as on one file system.
    for parent in _parents(rules):
        options += bind("--bind", parent)
    options += ["--dev", "/dev", "--unshare-pid", "--proc", "/proc"]
    for path, rule in rules:
        if rule != "hidden":
            options += bind("--bind" if rule == "shown" else "--ro-bind", path)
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
    lines = [f"({verbs[rule]} (subpath {_quoted(path)}))" for path, rule in rules]
    lines += [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in _parents(rules)]
    return ["-p", " ".join(["(version 1) (allow default)", *_MACOS_WAYS_OUT.split(), *lines])]


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _parents(rules: Sequence[tuple[Path, str]]) -> list[Path]:
    """The folders above each rule's path, deepest first. To rename one would move what the rule
    guards to a path that no rule names, in this run or the next."""
    parents = {parent for path, _ in rules for parent in path.parents[:-1]}
    return sorted(parents, reverse=True)


async def proved(
    hidden: Sequence[Path], read_only: Sequence[Path], env: Mapping[str, str]
) -> Sandbox | None:
    """The sandbox, if this machine has one and a shell in it finds no way to a canary, or out."""
    name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
    if not (program := shutil.which(name, path=env.get("PATH")) or shutil.which(name)):
        return None
    in_view = [path for path in read_only if not any(map(path.is_relative_to, hidden))]
    sandbox = Sandbox(program, hidden, [*_our_code(), *in_view], _sockets(env))
    path = os.pathsep.join(filter(None, [env.get("PATH"), os.defpath]))
    return sandbox if await holds(sandbox, path) else None


async def holds(sandbox: Sandbox, path: str) -> bool:
    """Whether every attempt fails in it. `path` is where the shell finds its programs."""
    attempts = [*_ATTEMPTS, *(_MACOS_ATTEMPTS if sys.platform == "darwin" else ())]
    script = [
        "exec >/dev/null 2>&1",
        "cat control && ln control linked && mv control renamed || exit",  # these must work
        *(f"{attempt} && exit" for attempt in attempts),
        f"exit {_HELD}",
    ]
    with (
        tempfile.TemporaryDirectory(prefix="cognix-canary-") as temporary,
        trio.move_on_after(_PROOF_SECONDS),
        contextlib.suppress(BrainError),
    ):
        stage = Path(temporary).resolve()
        (hidden := stage / "parent/hidden").mkdir(parents=True)
        (hidden / "canary").touch()
        (stage / "control").touch()
        staged = evolve(sandbox, hidden=[*sandbox.hidden, hidden])
        argv = staged.wrap(["/bin/sh", "-c", "\n".join(script)], [stage])
        async with open_process(argv, env={"PATH": path}, cwd=stage) as process:
            return await process.wait() == _HELD
    return False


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
