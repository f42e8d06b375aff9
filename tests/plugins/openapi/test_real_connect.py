"""`cognix connect` on a real Gitea, with its owner at a real terminal."""

import os
import pty
import subprocess
import sys
import tomllib

import pytest

from tests.support.gitea import running_gitea

pytestmark = pytest.mark.real


def at_a_terminal(argv, answers, env):
    """What the terminal shows. Each answer is typed at the next prompt, and offers are declined."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(argv, env=env, start_new_session=True, **streams) as process:
        os.close(theirs)
        shown = ""
        with pytest.raises(OSError, match="Input/output"):  # noqa: PT012 (how a terminal ends)
            while True:
                shown += os.read(ours, 4096).decode()
                if shown.endswith("without): "):
                    os.write(ours, f"{answers.pop(0)}\n".encode())
                elif shown.lower().endswith("[y/n]: "):
                    os.write(ours, b"n\n")
    os.close(ours)
    assert process.returncode == 0, shown
    return shown


def test_gitea_works_after_one_command_and_a_token_that_is_never_shown(tmp_path):
    env, cognix = os.environ | {"COGNIX_HOME": str(tmp_path)}, [sys.executable, "-m", "cognix"]
    with running_gitea() as gitea:
        shown = at_a_terminal([*cognix, "connect", gitea.origin], ["wrong-1", gitea.token], env)
        health = subprocess.check_output([*cognix, "hosts"], env=env, text=True)
        (tmp_path / "host-token").write_text("revoked-4f9a1c77e2")
        revoked = subprocess.check_output([*cognix, "hosts"], env=env, text=True)

    assert f"It works: GET /user answered 200 at {gitea.url}" in shown
    assert gitea.token not in shown
    assert health.split()[:2] == ["main", "ok"]
    assert "does not accept the token" in revoked
    host = tomllib.loads((tmp_path / "config.toml").read_text())["host"]
    assert (host["title"], host["screens"]["issues"]) == ("Gitea", f"{gitea.origin}/issues")
    assert tomllib.loads((tmp_path / "classes.toml").read_text())["profile"] == "gitea"
