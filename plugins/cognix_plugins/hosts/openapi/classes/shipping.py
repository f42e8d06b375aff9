"""Where the profiles that ship with Cognix are."""

from pathlib import Path


def shipped() -> dict[str, Path]:
    """The file of each profile, by its name."""
    return {it.stem: it for it in sorted(Path(__file__).with_name("shipped").glob("*.toml"))}
