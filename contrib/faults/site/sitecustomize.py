"""Moves the wall clock of the service alone, by the seconds in the file that FAULTS_CLOCK names."""

import ctypes
import gc
import os
import struct
import time
from datetime import datetime, tzinfo


def _follow(path: str) -> None:
    file, real = os.open(path, os.O_RDONLY), time.time

    def seconds() -> float:
        return real() + float(struct.unpack("d", os.pread(file, 8, 0))[0])

    def now(cls: type[datetime], tz: tzinfo | None = None) -> datetime:
        return cls.fromtimestamp(seconds(), tz)

    time.time = seconds
    # In the type itself: with a subclass in its place, the service would meet two kinds of date.
    gc.get_referents(datetime.__dict__)[0]["now"] = classmethod(now)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime))


if _path := os.environ.pop("FAULTS_CLOCK", None):
    _follow(_path)
