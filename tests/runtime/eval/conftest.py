import json
import logging
import os
import tempfile
from unittest import mock

import pytest
import tomlkit
from click.testing import CliRunner

from cognix._cli.root import build
from tests.support import agent
from tests.support.tools import SYSTEM_PATH, scrubbed_env


class Exam:
    """An owner's home, and `cognix eval` as they would run it there."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "cognix"
        self.home.mkdir()
        self.env = scrubbed_env(folder / "owner")
        self.env |= {"PATH": SYSTEM_PATH, "COGNIX_HOME": str(self.home)}
        self.config = {"brains": {}}
        self.configure()

    def configure(self, **config):
        self.config = json.loads(json.dumps(self.config | config, default=str))
        (self.home / "config.toml").write_text(tomlkit.dumps(self.config))

    def add_brain(self, name, scripts, *flags):
        """Add a scripted brain. See tests/support/agent.py."""
        (self.folder / f"{name}.scripts").write_text(json.dumps(scripts))
        brain = agent.config(self.folder, *flags, name=name)["brains"][name]
        self.configure(brains={**self.config["brains"], name: brain})

    def records(self, name, kind):
        return agent.records(self.folder, kind, name)

    def run(self, *arguments):
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.object(tempfile, "tempdir", self.env["TMPDIR"]),
            mock.patch.object(logging.getLogger(), "handlers", []),
        ):
            words = ["eval", *map(str, arguments)]
            return CliRunner().invoke(build(), words, catch_exceptions=False)

    def leftovers(self):
        return list((self.folder / "owner/tmp").iterdir())


@pytest.fixture
def exam(tmp_path):
    return Exam(tmp_path)
