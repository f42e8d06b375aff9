"""A real Gitea on loopback, with one user, `ada`, who is its administrator."""

import contextlib
import json
import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx2
from attrs import frozen

from tests.support.servers import free_port, serving
from tests.support.tools import CHECKOUT, tool

PROFILE = CHECKOUT / "contrib/profiles/gitea/classes.toml"

_SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
"""


@frozen
class Gitea:
    origin: str
    token: str
    api: httpx2.Client
    """Signed in as `ada`, to set things up and to look behind Cognix's back."""

    @property
    def url(self) -> str:
        return f"{self.origin}/api/v1"

    @property
    def spec_url(self) -> str:
        return f"{self.origin}/swagger.v1.json"

    def call_on_issues(self, repo: str, url: str) -> None:
        """Give a repository a webhook."""
        config = {"url": url, "content_type": "json"}
        hook = {"type": "gitea", "active": True, "events": ["issues"], "config": config}
        self.api.post(f"/repos/{repo}/hooks", json=hook).raise_for_status()

    def configure(self, folder: Path, classes: str | None = None) -> str:
        """Write the token and the classes into `folder`, and return the `[host]` table."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "host-token").write_text(self.token + "\n")
        (folder / "classes.toml").write_text(classes or PROFILE.read_text())
        table = {
            "kind": "openapi",
            "url": self.url,
            "spec": self.spec_url,
            "classes": str(folder / "classes.toml"),
            "token_file": str(folder / "host-token"),
        }
        return "[host]\n" + "".join(f"{key} = {json.dumps(it)}\n" for key, it in table.items())


@contextlib.contextmanager
def running_gitea() -> Iterator[Gitea]:
    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        folder, port = Path(name), free_port()
        (folder / "app.ini").write_text(_SETTINGS.format(port=port))
        gitea = [tool("gitea"), "--work-path", folder, "--config", folder / "app.ini"]
        options = {"cwd": folder, "env": _environment(folder), **_unprivileged(folder)}

        def run(words: str) -> str:
            done = subprocess.run(
                [*gitea, *words.split()], capture_output=True, text=True, **options
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        run("migrate")
        run(
            "admin user create --admin --username ada --email ada@example.com "
            "--random-password --must-change-password=false"
        )
        token = run("admin user generate-access-token --username ada --scopes all --raw").split()[
            -1
        ]
        origin, log = f"http://127.0.0.1:{port}", folder / "web.log"
        headers = {"Authorization": f"Bearer {token}"}
        with serving([*gitea, "web"], f"{origin}/api/v1", "/user", log, headers, **options) as api:
            yield Gitea(origin, token, api)


def _environment(folder: Path) -> dict[str, str]:
    git = Path(shutil.which("git") or "/usr/bin/git")
    return {"HOME": str(folder), "PATH": f"{git.parent}:/usr/bin:/bin"}


def _unprivileged(folder: Path) -> dict[str, object]:
    """Gitea refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    for path in folder, *folder.iterdir():
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
