"""Finds the scheme for a token that `cognix connect` never saw, when a call first needs it."""

from typing import Any

import trio
from attrs import Factory, define, field, frozen

from cognix.plugin import ConfigError, CredentialNeeded, HostConfig, ToolError

from .calls import auth
from .calls.client import Client, Forbidden
from .calls.request import Catalog, Request
from .calls.transport import Reply
from .probing import Finding, Prober, Standing


@define
class _Proof:
    """What the last token that was tried came to."""

    token: str = field(default="", repr=False)
    finding: Finding | None = None
    lock: trio.Lock = Factory(trio.Lock)


@frozen
class SigningClient(Client):
    """Each token is tried once: at once if the spec offers several schemes, else at a refusal."""

    _catalog: Catalog
    _proof: _Proof = Factory(_Proof)

    async def send(self, request: Request, **options: Any) -> Reply:
        config = self.config
        is_in_doubt = not config.auth and len(self._catalog.spec.security) > 1
        proved = await self._prove() if is_in_doubt else self._proof.finding
        used = config.auth or (proved and proved.scheme) or self.scheme
        try:
            return await Client(self.url, config, used).send(request, **options)
        except (CredentialNeeded, Forbidden):
            proved = await self._prove()
            if not (proved and proved.scheme) or proved.scheme == used:
                raise
            if config.auth:
                raise ToolError(wrong_scheme(config, proved)) from None
        return await Client(self.url, config, proved.scheme).send(request, **options)

    async def _prove(self) -> Finding | None:
        proof = self._proof
        async with proof.lock:
            try:
                auth.credential(self.config.token_file, self.scheme)
                token = auth.read_token(self.config.token_file)
            except ConfigError:  # which the call itself reports
                return None
            if token and token != proof.token:
                proof.finding = await Prober(self.config, self._catalog).check()
                is_final = proof.finding.standing not in (Standing.DOWN, Standing.FAILING)
                proof.token = token if is_final else ""
            return proof.finding if token else None


def wrong_scheme(config: HostConfig, found: Finding) -> str:
    return (
        f'The token is good, but the app does not take it as "{config.auth}". '
        f'Set auth = "{found.scheme}" under [{config.table}] in config.toml.'
    )
