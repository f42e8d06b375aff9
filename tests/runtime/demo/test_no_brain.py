import logging
import os
import signal
import tempfile
from pathlib import Path
from unittest import mock

import httpx2
from click.testing import CliRunner

from cognix._cli.root import build
from tests.support.tools import SYSTEM_PATH, scrubbed_env


def visit(link):
    """What the page and its drawer do: sign in, and make the watched thing happen."""
    origin, login = link.split("/#login=")
    with httpx2.Client(trust_env=False, verify=False) as http:
        demo = http.get(f"{origin}/demo").json()
        http.base_url = f"{demo['cognix']}/api/copilot"
        made = http.post("/tokens/exchange", headers={"Authorization": f"Bearer {login}"})
        http.headers["Authorization"] = f"Bearer {made.json()['token']}"
        http.post(f"{origin}/demo/arrivals").raise_for_status()
        return demo["brain"], http.get("/thread").text


def test_with_no_brain_it_says_so_shows_the_rest_and_leaves_nothing(tmp_path):
    env, visits = scrubbed_env(tmp_path) | {"PATH": SYSTEM_PATH}, []

    def browser(link):
        try:
            visits.append(visit(link))
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    with (
        mock.patch.dict(os.environ, env, clear=True),
        mock.patch.object(tempfile, "tempdir", env["TMPDIR"]),
        mock.patch.object(logging.getLogger(), "handlers", []),
        mock.patch("webbrowser.open", browser),
    ):
        result = CliRunner().invoke(build(), ["demo"], catch_exceptions=False)

    [(brain, thread)] = visits
    assert (result.exit_code, brain) == (0, None)
    assert "There is no brain" in result.output
    assert "`cognix brains`" in result.output
    assert "New task: “Fix the porch lamp”" in thread
    assert list(Path(env["TMPDIR"]).iterdir()) == []
    assert [it for it in tmp_path.rglob("*") if not it.is_dir()] == []
