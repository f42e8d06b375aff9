"""A copy of the docs and the OpenAPI file of the running version. The daemon serves neither."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import trio

from cognix.plugin import ConfigError, HostConfig, config_path, host_config

from ..openapi.tables import MAIN
from .address import Address
from .daemon import Daemon

FOLLOWED = "0.6.0"
"""The version that `operations.toml` lists."""

_CLONE_SECONDS = 600


def daemon_of(config: HostConfig) -> Daemon:
    return Daemon(Address(config, config_path().with_name("extension.json")))


def folder(config: HostConfig) -> Path:
    """Holds `docs/`, `openapi.json` and `version`."""
    return config_path().with_name(
        "picode-docs" if config.name == MAIN else f"picode-docs.{config.name}"
    )


def copied_version(config: HostConfig) -> str | None:
    file = folder(config) / "version"
    return file.read_text(encoding="utf-8").strip() if file.is_file() else None


async def running_version(daemon: Daemon) -> str:
    return str((await daemon.get("/api/version")).get("semver"))


def is_newer(version: str) -> bool:
    ours, theirs = ([int(it) for it in re.findall(r"\d+", v)[:3]] for v in (FOLLOWED, version))
    return theirs > ours


def fetch(repository: str, host: str) -> str:
    if (config := host_config(host)).kind != "picode":
        raise ConfigError(
            f'Set kind = "picode" under [{config.table}] in {config_path()} first, '
            "or name PiCode's host with --host."
        )
    version = trio.run(running_version, daemon_of(config))
    with tempfile.TemporaryDirectory(prefix=".picode-docs-", dir=folder(config).parent) as scratch:
        clone, copy = Path(scratch, "clone"), Path(scratch, "copy")
        _clone(repository, f"v{version}", clone)
        site = clone / "docs-site"
        pages = {page: "docs" / page.relative_to(site) for page in site.rglob("*.md")}
        files = pages | {site / "public/api/openapi.json": Path("openapi.json")}
        for source, place in files.items():
            if not (source.is_file() and source.resolve().is_relative_to(clone.resolve())):
                raise ConfigError(f"v{version} of {repository} has no {source.relative_to(clone)}.")
            (copy / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy / place)
        (copy / "version").write_text(version + "\n", encoding="utf-8")
        if folder(config).exists():
            folder(config).rename(Path(scratch, "old"))
        copy.rename(folder(config))
    return (
        f"Copied {len(pages)} pages and the API list of PiCode {version} to {folder(config)}. "
        "They apply after `cognix service stop`."
    )


def _clone(repository: str, tag: str, into: Path) -> None:
    command = [
        "git",
        "clone",
        "--quiet",
        "--depth=1",
        f"--branch={tag}",
        "--",
        repository,
        str(into),
    ]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_CLONE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ConfigError(f"git could not copy {repository}: {error}.") from None
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2]
        raise ConfigError(f"git could not copy {tag} of {repository}. It said: {said}")
