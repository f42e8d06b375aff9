"""Tells whether a folder holds the owner's credentials, and so is no place for an agent."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

_STORES = """
    .aws .azure .claude .claude.json .codex .config/gcloud .config/gh .config/opencode .docker
    .git-credentials .gnupg .kube .local/share/keyrings .local/share/opencode .netrc .npmrc
    .password-store .pypirc .ssh Library/Keychains /etc/ssh /etc/ssl/private /proc /run/secrets
"""
"""Where well-known programs keep credentials, from the home folder."""
_STORE_VARIABLES = """
    AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLAUDE_CONFIG_DIR CLOUDSDK_CONFIG
    CODEX_HOME DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME KUBECONFIG NETRC PASSWORD_STORE_DIR
"""
_SETTINGS = (".config", ".local/share", "Library/Application Support", "snap")
_SETTINGS_VARIABLES = "XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME"
_SIGNS_OF_A_HOME = (".aws/credentials", ".gnupg", ".ssh")


def held_by(folder: Path, env: Mapping[str, str]) -> Path | None:
    """The place for credentials that this resolved folder contains or lies in, if there is one."""
    home = Path(env.get("HOME") or Path.home()).resolve()
    stores = [*(home / name for name in _STORES.split()), *_named(env, _STORE_VARIABLES)]
    settings = [*(home / name for name in _SETTINGS), *_named(env, _SETTINGS_VARIABLES)]
    for place in (home, *stores, *settings):
        if contains(folder, place):
            return place
    # Any program may keep a login among its settings. A repository there is the owner's own work,
    # such as ~/.dotfiles, ~/.config/nvim or a worktree under ~/.codex.
    upwards = [folder, *folder.parents]
    top = next((it for it in upwards if _exists(it / ".git")), None)
    for place in (*stores, *settings):
        if contains(place, folder) and (not top or contains(top, place)):
            return place
    for it in upwards:
        is_hidden_in_home = it.name.startswith(".") and _same(it.parent, home)
        if it.name in _SIGNS_OF_A_HOME or (is_hidden_in_home and not (top and contains(it, top))):
            return it
    # Another account's home, or a backup of one.
    return next(filter(_exists, (folder / sign for sign in _SIGNS_OF_A_HOME)), None)


def contains(outer: Path, inner: Path) -> bool:
    """Whether `inner` exists, and is `outer` or lies in it, under whatever names or links."""
    if not _exists(inner):
        return False
    real = inner.resolve()
    return any(_same(outer, it) for it in (real, *real.parents))


def _named(env: Mapping[str, str], variables: str) -> list[Path]:
    values = (path for name in variables.split() for path in env.get(name, "").split(os.pathsep))
    return [path for path in map(Path, values) if path.is_absolute()]


def _exists(path: Path) -> bool:
    return _same(path, path)


def _same(one: Path, other: Path) -> bool:
    with contextlib.suppress(OSError):
        return one.samefile(other)
    return False
