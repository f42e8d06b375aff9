"""The sandbox's rules, and the canary that decides whether the card says NO SANDBOX."""

import subprocess
import sys

import pytest

from cognix._hosts.sandbox import Sandbox, holds
from tests.support import tools

CLOSED = {
    "cat": '[ "$1" = control ]',
    "ln": '[ "$1" = control ]',
    "mv": '[ "$1" = control ]',
    "launchctl": "false",
    "open": "false",
    "osascript": "false",
}
"""Stand-ins for the programs that the canary tries, as they behave in a sandbox that holds."""


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")


def test_the_macos_profile_pins_each_parent_and_closes_the_ways_out(macos, tmp_path):
    (hidden := tmp_path / 'my "data"/cognix').mkdir(parents=True)
    (shown := hidden / "scratch").mkdir()

    _, _, profile, _ = Sandbox("sandbox-exec", [hidden], [], []).wrap(["true"], [shown])

    for rule in ("(deny job-creation)", "(deny lsopen)", "(deny appleevent-send)", "launchctl"):
        assert rule in profile
    for parent in (f'{tmp_path}/my \\"data\\"', tmp_path, tmp_path.parent):
        assert f'(deny file-write-unlink (literal "{parent}"))' in profile
    assert profile.index("(deny file-read-data file-write*") < profile.index("(allow file-read")
    assert profile.count("(") == profile.count(")")


@pytest.mark.parametrize(
    ("changed", "expected"),
    [({}, True), ({"mv": "false"}, False), *(({name: "true"}, False) for name in CLOSED)],
    ids=str,
)
async def test_the_canary_fails_if_any_one_way_is_open(macos, tmp_path, changed, expected):
    for name, script in (CLOSED | changed | {"sandbox-exec": 'shift 2; "$@"'}).items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    sandbox = Sandbox(str(tmp_path / "sandbox-exec"), [], [], [])

    assert await holds(sandbox, str(tmp_path)) is expected


@pytest.mark.real
@pytest.mark.parametrize("guarded", ["data/deep/token", "data/deep"])
@pytest.mark.parametrize("rule", ["hidden", "read_only"])
def test_no_parent_of_a_guarded_path_can_be_renamed_and_other_files_still_link(
    tmp_path, guarded, rule
):
    (tmp_path / "data/deep").mkdir(parents=True)
    (tmp_path / "data/deep/token").write_text("canary")
    rules = {"hidden": [], "read_only": [], "sockets": [], rule: [tmp_path / guarded]}
    script = "mv data/deep data/b; mv data c; : > plain; ln plain data/linked"

    argv = Sandbox(str(tools.tool("bwrap")), **rules).wrap(["sh", "-c", script], [])
    subprocess.run(argv, cwd=tmp_path, env={"PATH": tools.PATH}, check=True)

    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")}
    assert left == {"data", "data/deep", "data/deep/token", "data/linked", "plain"}
