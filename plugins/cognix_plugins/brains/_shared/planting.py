"""For probes, which furnish a made-up owner's home."""

import json
from pathlib import Path

from cognix.plugin import Json


def plant(path: Path, content: Json) -> None:
    """Write a text as it is, or anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
