"""The `cognix` command. Each command imports what it needs, so that `--help` loads no server."""

import atexit
import gc
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Cognix does not run on native Windows. Run it in WSL: `wsl --install`.")

    # What imports make is kept, so searching it for garbage would waste a tenth of a command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    from .root import build

    build()(prog_name="cognix")
