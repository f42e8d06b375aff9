"""What a probed CLI can learn of its owner."""

import json
import sys
import tempfile
from pathlib import Path

from cognix._brains.configured import ConfiguredBrain
from cognix._brains.probe.trial import Trial
from cognix.plugin import Attempts, Brain, BrainError, Probe


async def test_a_trial_has_nothing_of_the_owners_and_no_way_out(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    sessions = []

    def launch(session):
        sessions.append(session)
        raise BrainError("Seen enough.")

    probe = Probe(
        connect=lambda home, url: {"MODEL": url},
        tempt=lambda stage: Attempts(calls=[]),
        unlocked=launch,
    )
    brain = Brain(name="x", title="X", command=[sys.executable], lock="none", launch=launch)
    env = dict.fromkeys(["API_KEY", "HOME", "HTTPS_PROXY", "XDG_CONFIG_HOME"], "the owner's")
    await Trial(ConfiguredBrain(declared=brain, env=env, own_env=env), probe, locked=True).run(
        print
    )

    [session] = sessions
    assert "the owner's" not in json.dumps(session.env)
    assert not Path(session.env["HOME"]).is_relative_to(tmp_path)
    assert not session.cwd.is_relative_to(tmp_path)
    assert session.env["HTTPS_PROXY"] == session.env["HTTP_PROXY"] == session.env["MODEL"]
