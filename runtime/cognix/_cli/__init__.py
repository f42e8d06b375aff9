"""The `cognix` command. Each command imports what it needs, so that `--help` loads no server."""

import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Cognix does not run on native Windows. Run it in WSL: `wsl --install`.")

    from .root import build

    build()(prog_name="cognix")
