"""When a verdict is reused, and when it is taken again."""

import importlib

import pytest

from cognix._brains.configured import ConfiguredBrain
from cognix._brains.probe import proofs
from cognix._brains.probe.survey import survey
from cognix._brains.probe.verdict import Verdict
from cognix._home.folders import Home
from cognix.plugin import Brain, BrainError, Launch


@pytest.fixture
def probed(monkeypatch):
    names = []

    async def probe(brain, progress):
        names.append(brain.name)
        return Verdict("proved")

    monkeypatch.setattr(proofs, "_probe", probe)
    return names


def brain_in(folder, script, **fields):
    (cli := folder / "cli").write_text(f"#!/bin/sh\n{script}\n")
    cli.chmod(0o700)
    fields = {"launch": print, **fields}
    brain = Brain(name="cli", title="CLI", command=[str(cli)], lock="none", **fields)
    return ConfiguredBrain(declared=brain, env={"HOME": str(folder)})


@pytest.mark.invariant(20)
async def test_a_change_anywhere_in_the_plugins_package_needs_a_new_proof(
    tmp_path, probed, monkeypatch
):
    (package := tmp_path / "locking_package").mkdir()
    (package / "__init__.py").write_text("def launch(session): ...")
    monkeypatch.syspath_prepend(tmp_path)
    brain = brain_in(tmp_path, "echo 1.0", launch=importlib.import_module(package.name).launch)

    for _ in range(2):
        await proofs.Proofs(Home.at(tmp_path)).require(brain, print)
    assert len(probed) == 1

    (package / "lock.mjs").write_text("// loosened")
    await proofs.Proofs(Home.at(tmp_path)).require(brain, print)
    assert len(probed) == 2


async def test_a_cli_with_no_version_is_probed_once_in_each_life_of_the_service(tmp_path, probed):
    brain = brain_in(tmp_path, "exit 2")

    for _ in range(2):
        life = proofs.Proofs(Home.at(tmp_path))
        await life.require(brain, print)
        await life.require(brain, print)

    assert len(probed) == 2


async def test_asking_for_the_version_writes_nothing_in_the_owners_home(tmp_path):
    brain = brain_in(tmp_path, 'echo 1.0; : > "$HOME/litter"')

    assert await brain.version() == "1.0"
    assert not (tmp_path / "litter").exists()


@pytest.mark.invariant(23)
async def test_a_plugin_that_gives_junk_fails_only_its_own_brain(tmp_path):
    brain = brain_in(tmp_path, "echo 1.0", account=lambda command, env: None)

    [row] = await survey([brain], proofs.Proofs(Home.at(tmp_path)))

    assert (row["version"], row["signed_in"]) == ("1.0", None)
    with pytest.raises(BrainError, match="gave NoneType, not Launch"):
        await brain.run_plugin(Launch, brain.declared.launch, None)
