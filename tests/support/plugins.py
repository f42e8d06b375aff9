"""Installs a plugin without pip."""

from pathlib import Path


def install(folder: Path, name: str, source: str) -> dict[str, str]:
    """Make `source` the module `name` and a plugin. Gives the variable that a process needs."""
    (info := folder / f"{name}-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[cognix]\n{name} = {name}\n")
    (folder / f"{name}.py").write_text(source, encoding="utf-8")
    return {"PYTHONPATH": str(folder)}
