"""The page's files. Its modules are joined into one classic script, and its styles into one sheet.

A sandboxed frame has no origin and so cannot load modules, and a phone is better off with one
request than with fifty. The modules keep to named imports and exports, with no cycles.
"""

import os
import re
from pathlib import Path

PAGE = Path(__file__).with_name("page")

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(
    r"^export (?=(?:async function\*?|function\*?|const|class) (\w+))", re.MULTILINE
)
_SHEETS = (
    "base",
    "controls",
    "shell",
    "overlays",
    "thread",
    "prose",
    "steps",
    "cards",
    "plans",
    "files",
    "composer",
    "screens",
)


def script(entry: str) -> str:
    """A module under `page/js`, after all that it imports."""
    joined: dict[str, str] = {}

    def join(name: str) -> None:
        def imported(match: re.Match[str]) -> str:
            other = os.path.normpath(Path(name).parent / match[2])
            if other not in joined:
                join(other)
            return f'const {match[1]} = modules["{other}"];'

        source = _IMPORT.sub(imported, _read(f"js/{name}"))
        body, exported = _EXPORT.sub("", source), ", ".join(_EXPORT.findall(source))
        joined[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'

    join(entry)
    return "\n".join(
        ['(() => {\n"use strict";\nconst modules = {};\n', *joined.values(), "})();\n"]
    )


def styles() -> str:
    return "\n".join(_read(f"css/{name}.css") for name in _SHEETS)


def export_page(folder: Path) -> None:
    """Write `index.html` and all that it needs, to run in the main daemon's sandboxed frame."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {"index.html": _read("daemon.html"), "app.js": script("main.js"), "app.css": styles()}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def _read(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")
