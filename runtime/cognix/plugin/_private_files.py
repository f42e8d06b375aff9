"""The files that a coding agent may not read without a card.

Git says which files belong to a project. All others are private, and so is any file whose name
suggests a secret. These functions block, so they belong in a worker thread.
"""

import contextlib
import itertools
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePath

from cognix._model.secrets import redact
from cognix._model.text import decode_text

_GIT_SECONDS = 30
_SECRET_FILE = re.compile(
    r"""
      (.*\.)?env(rc)?([._~-].*)? | \.dev\.vars.* | \.flaskenv
    | (.*[_-])?id_(rsa|dsa|ecdsa|ed25519).* | .*[_-](rsa|dsa|ecdsa|ed25519|key)
    | .*\.(pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx?|gpg|pgp|asc|age|ovpn|tfvars
          |tfstate|kubeconfig|keychain|jwk)([.~].*)?
    | [._](netrc|npmrc|yarnrc|pypirc|pgpass|my\.cnf|s3cfg|boto|dockercfg|terraformrc|.*history).*
    | \.?htpasswd | kubeconfig.* | auth\.(json|toml) | rclone\.conf | local\.settings\.json
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_SECRET_WORD = re.compile(
    r"(?<![a-z])(secrets?|cred(ential)?s?|passw(or)?ds?|tokens?|(api|private|access|master)_?-?keys?"
    r"|service_?-?account|adminsdk)(?![a-z])"
)
_SECRET_FOLDERS = {".aws", ".azure", ".docker", ".git", ".gnupg", ".kube", ".ssh"}
_SOURCE = re.compile(
    r"\.(c|cc|cpp|cs|css|dart|exs?|go|h|hpp|html|java|[cm]?[jt]sx?|kt|lua|php|pyi?|rb|rs"
    r"|scala|scss|svelte|swift|vue)"
)
"""In the name of such a file, a word like `token` says what the code is about."""
_TOPIC_FOLDER = re.compile(
    r"doc(s|umentation)?|manual|guides?|wiki|design(-system)?|styles?|themes?"
    r"|_?locales?|i18n|l10n|lang(uage)?s?|translations?",
    re.IGNORECASE,
)
"""In such a folder, a word like `password` in a file's name may be only its topic."""
_SCANNED_BYTES = 2**18
_TEMPLATES = {".dist", ".example", ".pub", ".sample", ".template"}


def is_private(path: Path, folder: Path, env: Mapping[str, str]) -> bool:
    """Whether `path` leads out of the resolved `folder`, is ignored by Git, or has a secret-like
    name. It is also private if Git cannot tell. `env` is the owner's environment."""
    try:
        # Some programs follow a link before a `..`, and some after.
        named = Path(os.path.normpath(folder / path))
        targets = {named.resolve(), (folder / path).resolve()}
        if not all(it.is_relative_to(folder) for it in targets):
            return True
        names = [it.relative_to(folder) for it in {named, *targets} if it.is_relative_to(folder)]
        if not any(map(os.path.lexists, [named, *targets])):
            # Unless the CLI tidies the name, as by trimming it, there is nothing to read.
            return not all(re.fullmatch(r"[\w./-]+", str(it), re.ASCII) for it in names)
        secret_like = any(_is_secret_like(it, folder, env) for it in names)
        return secret_like or any(_is_ignored(it, folder, env) for it in targets)
    except (OSError, ValueError, RuntimeError):
        return True


def private_within(
    scope: Path, env: Mapping[str, str], *, ignored: bool, also: Callable[[Path], bool]
) -> Iterator[str]:
    """The private files and folders in a resolved folder, as paths from it. Raises `OSError`.

    Unless `ignored`, Git is not asked. `also` names more files.
    """
    listed = {*listed_in(scope, env)} if ignored else set()
    listed |= {str(parent) for name in listed for parent in PurePath(name).parents}
    for at, folders, files in os.walk(scope):
        here = Path(at).relative_to(scope)
        for name in [*folders, *files]:
            path, is_folder = here / name, name in folders
            if is_folder:
                private = name.lower() in _SECRET_FOLDERS
            else:
                private = _is_secret_like(path, scope, env) or also(scope / path)
            if private or (ignored and str(path) not in listed):
                yield str(path)
                if is_folder:
                    folders.remove(name)


def _is_secret_like(path: PurePath, folder: Path, env: Mapping[str, str]) -> bool:
    return _looks_secret(path) and not _is_only_about_secrets(path, folder, env)


def _is_only_about_secrets(path: PurePath, folder: Path, env: Mapping[str, str]) -> bool:
    """Whether it is a tracked page, translation or theme in which no secret can be found."""
    file = folder / path
    if not (path.suffix and any(map(_TOPIC_FOLDER.fullmatch, path.parent.parts))):
        return False
    if _SECRET_FILE.fullmatch(path.name) or _looks_secret(path.with_name("page")):
        return False
    try:
        if not file.is_file() or file.stat().st_size > _SCANNED_BYTES:
            return False
        text = decode_text(file.read_bytes())
        return bool(git(folder, env, "ls-files", "--", str(path))) and redact(text) == text
    except (OSError, ValueError):
        return False


def _looks_secret(path: PurePath) -> bool:
    if _SECRET_FOLDERS & {part.lower() for part in path.parts}:
        return True
    suffix = path.suffix.lower()
    if suffix in _TEMPLATES:
        return False
    if _SOURCE.fullmatch(suffix):
        return path.name.lower().startswith(".env")
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(path)).lower()
    return bool(_SECRET_FILE.fullmatch(path.name) or _SECRET_WORD.search(words))


def _is_ignored(path: Path, folder: Path, env: Mapping[str, str]) -> bool:
    # Each repository on the way must list the next one, and the last must list the path.
    between = [it for it in reversed(path.parents) if folder in it.parents]
    stops = [folder, *(it for it in between if (it / ".git").exists()), path]
    return not all(_listed(at, env, to.relative_to(at)) for at, to in itertools.pairwise(stops))


def listed_in(folder: Path, env: Mapping[str, str]) -> Iterator[str]:
    """The files that Git tracks or would track, those of nested repositories too."""
    for name in _listed(folder, env, Path()):
        inner = folder / name
        if (inner / ".git").exists() and not inner.is_symlink() and inner != folder:
            yield from (str(PurePath(name, it)) for it in listed_in(inner, env))
        else:
            yield name


def ignored_in(folder: Path, env: Mapping[str, str], names: Iterable[str]) -> set[str]:
    """Those that Git would ignore, whether or not they exist. None, if it cannot tell."""
    words = "--no-literal-pathspecs", "check-ignore", "-z", "--stdin"
    try:
        found = git(folder, env, *words, given="".join(f"./{it}\0" for it in names))
    except OSError:  # which is also how it says that there are none
        return set()
    return {it.removeprefix("./") for it in found.split("\0")[:-1]}


def _listed(folder: Path, env: Mapping[str, str], within: PurePath) -> list[str]:
    """The files that Git tracks, or would track. A nested repository counts as one."""
    with contextlib.ExitStack() as cleanup:
        place = []
        if not any((it / ".git").exists() for it in (folder, *folder.parents)):
            empty = cleanup.enter_context(tempfile.TemporaryDirectory())
            git(folder, env, "init", "--bare", "--template=", empty)
            place = [f"--git-dir={empty}", f"--work-tree={folder}"]  # so that .gitignore counts
        flags = ["-z", "--cached", "--others", "--exclude-standard"]
        return git(folder, env, *place, "ls-files", *flags, "--", str(within)).split("\0")[:-1]


def git(folder: Path, env: Mapping[str, str], *words: str, given: str = "") -> str:
    # This runs outside the sandbox, so the repository must not name a program for Git to start.
    argv = ["git", "-c", "core.fsmonitor=", "-c", "safe.directory=*", "--literal-pathspecs", *words]
    kept = {name: value for name, value in env.items() if not re.match("GIT_(?!CONFIG)", name)}
    try:
        listing = subprocess.check_output(
            argv,
            cwd=folder,
            env=kept,
            input=os.fsencode(given),
            stderr=subprocess.DEVNULL,
            timeout=_GIT_SECONDS,
        )
    except subprocess.SubprocessError as error:
        raise OSError(f"Git could not list the files in {folder}.") from error
    return os.fsdecode(listing)
