"""One host as `config.toml` gives it."""

from pathlib import Path

from attrs import field, frozen


@frozen(kw_only=True)
class HostConfig:
    """The `[host]` table of `config.toml`. Paths are already absolute."""

    kind: str = "local"
    url: str | None = None
    spec: str | None = None
    """A file or a URL."""
    classes: Path | None = None
    token_file: Path | None = None
    auth: str | None = None
    docs: tuple[Path, ...] = ()
    screens: dict[str, str] = field(factory=dict)
