"""A program: refreshes one copy of docs. It is given the home's two folders and the copy's."""

import contextlib
import shutil
import sys
import time
from collections.abc import Collection
from pathlib import Path

from cognix._docs.copies import REFRESH_SECONDS, Busy
from cognix._home.config import load_config
from cognix._home.folders import Home
from cognix._hosts.hosts import Hosts
from cognix._plugins import Plugins

from .docs_jobs import copy_jobs

_KEPT_SECONDS = 30 * REFRESH_SECONDS


def main(config_dir: Path, data_dir: Path, folder: Path) -> None:
    home = Home(config_dir, data_dir)
    hosts = Hosts(Plugins.installed(), load_config(home.config), home)
    jobs = {job.copy.folder: job for job in copy_jobs(hosts)}
    if folder not in jobs:
        sys.exit(f"{home.config} no longer names it")
    with contextlib.suppress(Busy):
        jobs[folder].run()
    _remove_unused(home, jobs)


def _remove_unused(home: Home, used: Collection[Path]) -> None:
    """Not at once, since a slip in the config should not cost a copy."""
    for folder in home.docs_copies.glob("*/*"):
        with contextlib.suppress(OSError):  # another worker may be at it
            if folder not in used and time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder.parent)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
