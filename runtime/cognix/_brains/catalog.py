"""The brains that this owner has: what the plugins declare, adjusted by the config."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import trio
from attrs import evolve

from cognix._home.config import BrainConfig, Config
from cognix._home.folders import Home
from cognix._model.errors import RequestError
from cognix._model.secrets import holds_known_secret
from cognix._model.strict import did_you_mean
from cognix._plugins import Plugins
from cognix._process import LOOPBACK
from cognix.plugin import Brain, ConfigError, JsonObject, redact, register_secret

from .configured import ConfiguredBrain
from .conversation import SILENCE_SECONDS
from .probe.proofs import Proofs
from .probe.survey import account_of, survey

_OUR_VARIABLES = ("COGNIX_", "PICODE_")
"""Ours and the main daemon's: with these a brain could find a token, or go round the gate."""
_UNKNOWN_PATIENCE = 30.0


class Catalog:
    """Every brain by name, with its proofs. Making one raises `ConfigError` for a bad table."""

    def __init__(
        self, plugins: Plugins, config: Config, home: Home, environ: Mapping[str, str] = os.environ
    ) -> None:
        path = home.config
        self._default = config.brain
        self._signed_in: dict[str, bool | None] = {}
        """What each CLI said when first asked, so that the default does not change under a talk."""
        self.proofs = Proofs(home)
        self.brains: dict[str, ConfiguredBrain] = {}
        for name in dict.fromkeys([*plugins.brains, *config.brains]):
            own = config.brains.get(name, BrainConfig())
            known = own.protocol in plugins.protocols if own.protocol else name in plugins.brains
            if not known and plugins.problems:
                continue  # its plugin may be one that failed, which must not stop the service
            self.brains[name] = ConfiguredBrain(
                declared=_declaration(name, own, plugins, path),
                env=_environment(environ, own.env),
                own_env=own.env,
                allow_unproven=own.allow_unproven,
                silence=own.silence_seconds or SILENCE_SECONDS,
            )
        for own in config.brains.values():
            for name, value in own.env.items():
                if redact({name: value}) != {name: value}:
                    register_secret(value)
        if config.brain not in (None, "none", *self.brains) and not plugins.problems:
            hint = did_you_mean(config.brain or "", ["none", *self.brains])
            raise ConfigError(f"{path}: `brain` names no known brain. {hint}")

    def usable(self) -> list[ConfiguredBrain]:
        return [brain for brain in self.brains.values() if not brain.problem()]

    def others(self, name: str | None) -> list[str]:
        """The names of the brains that can run, but for this one."""
        return [brain.name for brain in self.usable() if brain.name != name]

    def choose(self, setting: str | None) -> str | None:
        """The brain that answers now: the owner's choice, else the first that can run.

        If that one is signed out, it is the first that is sure to be signed in, if any is.
        """
        if name := setting or self._default:
            return None if name == "none" else name
        usable = (brain.name for brain in self.brains.values() if not brain.problem())
        if (first := next(usable, None)) and self._signed_in.get(first) is False:
            return next((name for name in usable if self._signed_in.get(name)), first)
        return first

    async def ask_for_sign_ins(self, setting: str | None) -> None:
        """Ask the default CLI, and the others if it is signed out. A chosen brain asks none."""
        if setting or self._default or len(usable := self.usable()) < 2:
            return

        async def ask(brain: ConfiguredBrain) -> None:
            if brain.name not in self._signed_in:
                self._signed_in.setdefault(brain.name, (await account_of(brain)).signed_in)

        await ask(usable[0])
        if self._signed_in[usable[0].name] is False:
            async with trio.open_nursery() as nursery:
                for brain in usable[1:]:
                    nursery.start_soon(ask, brain)

    def require(self, name: str) -> ConfiguredBrain:
        if name not in self.brains:
            raise RequestError(
                "no_brain", f"The brain `{name}` is gone. Choose another in the settings."
            )
        if problem := self.brains[name].problem():
            raise RequestError("no_brain", problem)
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

    async def describe(
        self,
        setting: str | None,
        only: Iterable[ConfiguredBrain] | None = None,
        *,
        accounts: bool = True,
    ) -> list[JsonObject]:
        brains = self.brains.values() if only is None else only
        rows = await survey(brains, self.proofs, accounts=accounts)
        for row in rows if accounts else ():
            self._signed_in.setdefault(row["name"], row["signed_in"])
        active = self.choose(setting)
        for row in rows:
            declared = self.brains[row["name"]].declared
            row["install"], row["provable"] = declared.install or None, bool(declared.probe)
            row["active"] = row["name"] == active
        return rows

    async def describe_active(self, setting: str | None) -> JsonObject | None:
        """Runs no other CLI, unless the default is signed out."""
        if (first := self.choose(setting)) is None or first not in self.brains:
            return None
        [row] = await self.describe(setting, [self.brains[first]])
        await self.ask_for_sign_ins(setting)
        return row if self.choose(setting) == first else await self.describe_active(setting)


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
    direct = [
        *env.get("NO_PROXY", "").split(","),
        *env.get("no_proxy", "").split(","),
        *LOOPBACK.split(","),
    ]
    env["NO_PROXY"] = env["no_proxy"] = ",".join(filter(None, dict.fromkeys(direct)))
    return env
