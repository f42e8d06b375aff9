"""One brain as this owner has it: its plugin's declaration, adjusted by the config."""

import contextlib
import logging
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import trio
from attrs import field, frozen

from cognix._process import bare_environment, open_process
from cognix.plugin import Brain, BrainError

from .conversation import SILENCE_SECONDS

log = logging.getLogger(__name__)

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_VERSION_SECONDS = 20.0
_VERSION_BYTES = 4096


@frozen(kw_only=True)
class ConfiguredBrain:
    """A declared brain, with the environment and the limits that its CLI runs under."""

    declared: Brain
    env: Mapping[str, str] = field(repr=False)
    own_env: Mapping[str, str] = field(factory=dict, repr=False)
    """The part of `env` that the config sets."""
    allow_unproven: bool = False
    silence: float = SILENCE_SECONDS

    @property
    def name(self) -> str:
        return self.declared.name

    def executable(self) -> str | None:
        return shutil.which(self.declared.command[0], path=self.env.get("PATH"))

    def problem(self) -> str | None:
        """Why it cannot even be tried, and what to do about that."""
        brain = self.declared
        if not self.executable():
            fix = f" Install it with `{brain.install}`." if brain.install else ""
            return f"{brain.title} is not installed: `{brain.command[0]}` was not found.{fix}"
        if not (brain.probe or self.allow_unproven):
            return (
                f"{brain.title} is unproven: Cognix cannot check that its own tools are off. To "
                f"run it anyway, set `allow_unproven = true` under [brains.{brain.name}] in "
                "config.toml."
            )
        return None

    async def version(self) -> str | None:
        """What the CLI says to `--version`; None if it is missing or will not say."""
        command = tuple(self.declared.command)
        # The CLI may be behind a launcher (`npx cli`), or take no such flag after `cli acp`.
        for words in dict.fromkeys([command, command[:1]]) if self.executable() else ():
            if found := re.search(r"\d+\.\d+[\w.+-]*", await self._output([*words, "--version"])):
                return found.group()
        return None

    async def run_plugin(
        self, gives: type, function: Callable[[*Arguments], T], *arguments: *Arguments
    ) -> T:
        """Run the plugin's blocking code. However that goes wrong, it is the brain's failure."""
        with trio.move_on_after(self.silence):
            try:
                value = await trio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)
            except BrainError:
                raise
            except (Exception, SystemExit) as error:
                log.exception("The plugin of %s failed", self.name)
                raise BrainError(f"Its plugin raised {type(error).__name__}: {error}") from error
            if not isinstance(value, gives):
                raise BrainError(f"Its plugin gave {type(value).__name__}, not {gives.__name__}.")
            return value
        raise BrainError(f"Its plugin did not answer within {self.silence:g} seconds.")

    async def _output(self, argv: Sequence[str]) -> str:
        """Standard output or, for a CLI that leaves that empty, standard error.

        It gets an empty home, since some CLIs write to theirs whatever they are asked.
        """
        output, errors = bytearray(), bytearray()
        with (
            trio.move_on_after(min(_VERSION_SECONDS, self.silence)),
            contextlib.suppress(BrainError),
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
        ):
            env = {k: v for k, v in self.own_env.items() if not k.endswith(("HOME", "_DIR"))}
            env |= bare_environment(Path(empty), self.env.get("PATH", ""))
            async with open_process(argv, env=env, cwd=Path(empty)) as process:
                assert process.stdin
                assert process.stdout
                assert process.stderr
                await process.stdin.aclose()
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(_read_start, process.stderr, errors)
                    await _read_start(process.stdout, output)
                    if output:
                        nursery.cancel_scope.cancel()
                if await process.wait() == 0:
                    return (output or errors).decode(errors="replace")
        return ""


async def _read_start(stream: trio.abc.ReceiveStream, into: bytearray) -> None:
    async for data in stream:
        into += data[: _VERSION_BYTES - len(into)]
