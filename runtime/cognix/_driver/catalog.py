"""The brains that this owner has: what the plugins declare, adjusted by the config."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import trio
from attrs import evolve, field, frozen

from cognix._config import BrainConfig, Config
from cognix._convert import did_you_mean
from cognix._errors import Refusal
from cognix._plugins import Plugins
from cognix.plugin import Brain, ConfigError, JsonObject, redact, register_secret
from cognix.plugin._secrets import holds_known_secret

from .conversation import SILENCE_SECONDS

_OUR_VARIABLES = ("COGNIX_", "PICODE_")
"""Ours and the main daemon's: with these a brain could find a token, or go round the gate."""
_LOOPBACK = ("127.0.0.1", "localhost")
_UNKNOWN_PATIENCE = 30.0
_VERSION_SECONDS = 20.0


@frozen
class Configured:
    declared: Brain
    env: Mapping[str, str] = field(repr=False)
    allow_unproven: bool = False
    silence: float = SILENCE_SECONDS

    @property
    def name(self) -> str:
        return self.declared.name

    def executable(self) -> str | None:
        return shutil.which(self.declared.command[0], path=self.env.get("PATH"))

    def problem(self) -> str | None:
        """Why it cannot run, and what to do about that."""
        brain = self.declared
        if not self.executable():
            fix = f" Install it with `{brain.install}`." if brain.install else ""
            return f"{brain.title} is not installed: `{brain.command[0]}` was not found.{fix}"
        if not (brain.proved_on or self.allow_unproven):
            return (
                f"The lock of {brain.title} is not proved, so it could use its own tools. To run it "
                f"anyway, set `allow_unproven = true` under [brains.{brain.name}] in config.toml."
            )
        return None

    async def version(self) -> str | None:
        """What the CLI's `--version` says; None if it is missing or will not say."""
        if not (executable := self.executable()):
            return None
        with trio.move_on_after(_VERSION_SECONDS):
            try:
                done = await trio.run_process(
                    [executable, "--version"],
                    env=self.env,
                    capture_stdout=True,
                    stderr=subprocess.STDOUT,
                    check=False,
                )
            except OSError:
                return None
            if done.returncode == 0 and (found := re.search(rb"\d+\.\d+[\w.+-]*", done.stdout)):
                return found.group().decode()
        return None


class Catalog:
    def __init__(
        self, plugins: Plugins, config: Config, path: Path, environ: Mapping[str, str] = os.environ
    ) -> None:
        self._default = config.brain
        self.brains: dict[str, Configured] = {}
        for name in dict.fromkeys([*plugins.brains, *config.brains]):
            own = config.brains.get(name, BrainConfig())
            self.brains[name] = Configured(
                _declaration(name, own, plugins, path),
                _environment(environ, own.env),
                own.allow_unproven,
                own.silence_seconds or SILENCE_SECONDS,
            )
        for own in config.brains.values():
            for name, value in own.env.items():
                if redact({name: value}) != {name: value}:
                    register_secret(value)
        if config.brain not in (None, "none", *self.brains):
            hint = did_you_mean(config.brain or "", ["none", *self.brains])
            raise ConfigError(f"{path}: `brain` names no known brain. {hint}")

    def usable(self) -> list[Configured]:
        return [brain for brain in self.brains.values() if not brain.problem()]

    def choose(self, setting: str | None) -> str | None:
        """The brain that answers now: the owner's choice, else the first that can run."""
        if name := setting or self._default:
            return None if name == "none" else name
        return next((brain.name for brain in self.brains.values() if not brain.problem()), None)

    def require(self, name: str) -> Configured:
        if name not in self.brains:
            raise Refusal(
                "no_brain", f"The brain `{name}` is gone. Choose another in the settings."
            )
        if problem := self.brains[name].problem():
            raise Refusal("no_brain", problem)
        return self.brains[name]

    def advice(self) -> str:
        """One line on how to get a brain."""
        if usable := self.usable():
            return (
                f"For a written answer, choose a brain: `cognix settings brain {usable[0].name}`."
            )
        return (
            "For a written answer, install an agent CLI as a brain and sign in to it: "
            "`cognix brains` shows how."
        )

    async def describe(self, setting: str | None) -> list[JsonObject]:
        versions: dict[str, str | None] = {}

        async def ask(brain: Configured) -> None:
            versions[brain.name] = await brain.version()

        async with trio.open_nursery() as nursery:
            for brain in self.brains.values():
                nursery.start_soon(ask, brain)
        return [
            {
                "name": name,
                "title": brain.declared.title,
                "installed": brain.executable() is not None,
                "version": versions[name],
                "lock": brain.declared.lock,
                "proven": versions[name] in brain.declared.proved_on,
                "active": name == self.choose(setting),
                "problem": brain.problem(),
            }
            for name, brain in self.brains.items()
        ]


def _declaration(name: str, own: BrainConfig, plugins: Plugins, path: Path) -> Brain:
    key = f"{path}: `brains.{name}"
    if own.protocol is None:
        if name not in plugins.brains:
            raise ConfigError(
                f"{key}` is not a known brain. {did_you_mean(name, list(plugins.brains))} "
                'To add one of your own, give it `protocol = "acp"` and a `command`.'
            )
        brain = plugins.brains[name]
    elif own.protocol not in plugins.protocols:
        hint = did_you_mean(own.protocol, list(plugins.protocols))
        raise ConfigError(f"{key}.protocol` is not known. {hint}")
    elif not own.command:
        raise ConfigError(f'{key}.command` is missing. Write it as ["program", "argument"].')
    else:
        protocol = plugins.protocols[own.protocol]
        brain = Brain(
            name=name,
            title=name,
            command=own.command,
            lock="none",
            launch=protocol.launch,
            can=protocol.can,
            patience=_UNKNOWN_PATIENCE,
        )
    return evolve(
        brain,
        command=own.command or brain.command,
        patience=own.tool_timeout_seconds or brain.patience,
    )


def _environment(environ: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    env = {
        name: value
        for name, value in environ.items()
        if not name.startswith(_OUR_VARIABLES) and not holds_known_secret(value)
    }
    env |= own
    # Our MCP server is on loopback, and the brain's token must not travel through a proxy.
    direct = [*env.get("NO_PROXY", "").split(","), *env.get("no_proxy", "").split(","), *_LOOPBACK]
    env["NO_PROXY"] = env["no_proxy"] = ",".join(filter(None, dict.fromkeys(direct)))
    return env
