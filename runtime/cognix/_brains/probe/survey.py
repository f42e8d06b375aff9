"""What is known of each brain: is it there, is its owner signed in, does its lock hold."""

import contextlib
from collections.abc import Iterable

import trio

from cognix._brains.configured import ConfiguredBrain
from cognix.plugin import Account, BrainError, JsonObject

from .proofs import Proofs, explain_verdict

_ACCOUNT_SECONDS = 20.0


async def survey(
    brains: Iterable[ConfiguredBrain], proofs: Proofs, *, accounts: bool = True
) -> list[JsonObject]:
    """Without `accounts`, no CLI is run in the owner's own home."""
    rows: list[JsonObject] = []

    async def fill(row: JsonObject, brain: ConfiguredBrain) -> None:
        row.update(await _row(brain, proofs, accounts))

    async with trio.open_nursery() as nursery:
        for brain in brains:
            rows.append({})
            nursery.start_soon(fill, rows[-1], brain)
    return rows


async def account_of(brain: ConfiguredBrain) -> Account:
    """What its CLI says of the owner's login; nothing, if it fails or is slow."""
    declared = brain.declared
    with trio.move_on_after(_ACCOUNT_SECONDS), contextlib.suppress(BrainError):
        return await brain.run_plugin(Account, declared.account, declared.command, brain.env)
    return Account()


async def _row(brain: ConfiguredBrain, proofs: Proofs, accounts: bool) -> JsonObject:
    declared, installed = brain.declared, brain.executable() is not None
    version = await brain.version()
    account = await account_of(brain) if installed and accounts else Account()
    verdict = proofs.current(brain, version) if installed else None
    problem = brain.problem()
    if verdict and verdict.result != "proved" and not (problem or brain.allow_unproven):
        problem = explain_verdict(brain, version, verdict)
    return {
        "name": brain.name,
        "title": declared.title,
        "installed": installed,
        "version": version,
        "lock": declared.lock,
        "proven": bool(verdict and verdict.result == "proved"),
        "probe": verdict.result if verdict else None,
        "findings": list(verdict.findings) if verdict else [],
        "signed_in": account.signed_in,
        "models": list(account.models),
        "problem": problem,
    }
