"""The example brain, as a stranger has it: installed beside the wheel in a fresh environment."""

import json
import shutil
import sys

import pytest

from cognix.testing import CallTool, Say, ScriptedModel
from tests.support.packaging import copy_project, output, wheel_from_sdist
from tests.support.tools import CHECKOUT, SYSTEM_PATH


@pytest.mark.real
@pytest.mark.timeout(600)
def test_it_installs_beside_the_wheel_answers_and_passes_the_suite(tmp_path):
    """One test, so that no two workers each build the environment."""
    venv, home = tmp_path / "venv", tmp_path / "home"
    example = shutil.copytree(CHECKOUT / "contrib/example-brain", tmp_path / "example")
    wheel = wheel_from_sdist(copy_project(tmp_path / "source"), tmp_path)
    output(sys.executable, "-m", "venv", venv)
    output(venv / "bin/pip", "install", "--no-compile", wheel, example, "pytest")
    shutil.rmtree(example / "cognix_toy")
    home.mkdir()
    cognix = venv / "bin/cognix"
    env = {"HOME": str(home), "PATH": SYSTEM_PATH, "COGNIX_HOME": str(home)}

    with ScriptedModel() as model:
        model.script(CallTool("docs_search", {"query": "write a brain plugin"}), Say("Like so."))
        config = f'port = 0\nbrain = "toy"\nbrains.toy.env.TOY_BASE_URL = "{model.url}/v1"\n'
        (home / "config.toml").write_text(config)
        try:
            reply = json.loads(output(cognix, "ask", "How?", "--json", cwd=home, env=env))
            brains = json.loads(output(cognix, "brains", "--json", cwd=home, env=env))
        finally:
            output(cognix, "service", "stop", cwd=home, env=env)

    assert (reply["outcome"], reply["text"]) == ("completed", "Like so.")
    assert "cognix/plugins.md" in {source["path"] for source in reply["sources"]}
    assert {"read", "write", "run", "fetch"}.isdisjoint(model.requests[0].tools)
    [toy] = [row for row in brains if row["name"] == "toy"]
    assert (toy["version"], toy["proven"]) == ("1.0.0", True)

    report = output(venv / "bin/pytest", "-v", "--basetemp", tmp_path / "t", cwd=example, env=env)
    assert "test_the_lock_is_probed_before_first_use PASSED" in report
    assert "skipped" not in report
