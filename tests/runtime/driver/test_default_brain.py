"""Which brain answers for an owner who has chosen none."""

import sys
from types import SimpleNamespace

import pytest

from cognix._brains.catalog import Catalog
from cognix._home.config import BrainConfig, Config
from cognix._home.folders import Home
from cognix.plugin import Account, Brain


@pytest.mark.parametrize(
    ("signed_in", "setting", "chosen", "asked"),
    [
        ((True, True, True), None, "a", "a"),
        ((None, True, True), None, "a", "a"),
        ((False, None, True), None, "c", "abc"),
        ((False, None, False), None, "a", "abc"),
        ((False, True, True), "a", "a", ""),
    ],
)
async def test_a_signed_out_default_gives_way(tmp_path, signed_in, setting, chosen, asked):
    questions = []

    def brain(name, answer):
        def account(command, env):
            questions.append(name)
            return Account(signed_in=answer)

        return Brain(
            name=name,
            title=name,
            command=[sys.executable],
            lock="none",
            launch=print,
            account=account,
        )

    brains = {name: brain(name, answer) for name, answer in zip("abc", signed_in, strict=True)}
    config = Config(brains=dict.fromkeys(brains, BrainConfig(allow_unproven=True)))
    catalog = Catalog(SimpleNamespace(brains=brains, problems=[]), config, Home.at(tmp_path), {})

    await catalog.ask_for_sign_ins(setting)

    assert (catalog.choose(setting), "".join(sorted(questions))) == (chosen, asked)
