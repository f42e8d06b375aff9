"""The service's log: standard error, with no secret in it. Off a terminal, JSON lines."""

import json
import logging
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from cognix._model.errors import StartupError
from cognix.plugin import ConfigError, redact

log = logging.getLogger(__name__)

MAX_BYTES = 5 * 2**20


class _Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return str(redact(super().format(record)))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(redact(entry))  # in this order: escapes would disguise a secret


class _Rotating(logging.StreamHandler[TextIO]):
    """Bounds `file` if standard error is that file.

    Whoever started the service opened it, so it is copied and emptied rather than renamed.
    """

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def emit(self, record: logging.LogRecord) -> None:
        self.make_room()
        super().emit(record)

    def make_room(self) -> None:
        with suppress(OSError):  # no such file, or a full disk: the next line still matters
            status = os.fstat(self.stream.fileno())
            if status.st_size >= MAX_BYTES and os.path.samestat(status, self._file.stat()):
                older = self._file.with_name(f"{self._file.name}.1")
                older.touch(mode=0o600)
                shutil.copyfile(self._file, older)
                self.stream.seek(0)
                self.stream.truncate()


@contextmanager
def logged(file: Path) -> Iterator[None]:
    """Start the log. A crash in the block is its last entry; a refusal to start stays plain."""
    handler = _Rotating(file)
    handler.setFormatter(_Plain() if sys.stderr.isatty() else _Json())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("cognix").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # or a line that cannot be written is printed unredacted
    threading.excepthook = lambda it: log.error("A thread failed", exc_info=it.exc_value)
    sys.unraisablehook = lambda it: log.error("A clean-up failed", exc_info=it.exc_value)
    try:
        yield
    except (ConfigError, StartupError) as error:
        handler.make_room()
        raise StartupError(redact(str(error))) from None
    except Exception as error:
        log.critical("Cognix failed: %r.", error, exc_info=error)
        sys.exit(1)
