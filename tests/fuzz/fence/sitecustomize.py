"""Keeps a fuzzed service from reaching an address, starting a program or writing outside its home.

Python loads this at start-up, with its folder in PYTHONPATH. An attempt fails, and is noted in the
file `trespasses` in the home.
"""

import os
import sys

HOME = os.path.realpath(os.environ["COGNIX_HOME"])
STARTS = {"subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system"}
CHANGES = {"os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "sqlite3.connect"}
LIFELINE = "kill -KILL 0\n"
listeners = []


def is_outside(path):
    if isinstance(path, int) or path in (":memory:", os.devnull):
        return False
    return os.path.commonpath([HOME, os.path.realpath(os.fsdecode(path))]) != HOME


def trespasses(event, arguments):
    match event, arguments:
        case "socket.bind", (listener, _):
            listeners.append(listener)
        case "socket.connect" | "socket.sendto", (_, address):
            return address not in (it.getsockname() for it in listeners if it.fileno() >= 0)
        case "socket.getaddrinfo" | "socket.gethostbyname", (host, *_):
            return host not in ("127.0.0.1", b"127.0.0.1")
        case "open", (path, _, flags) if flags & (os.O_WRONLY | os.O_RDWR):
            return is_outside(path)
        case _, (path, *_) if event in CHANGES:
            return is_outside(path)
        case "subprocess.Popen", (_, argv, *_):  # the docs' indexer, which is fenced in too
            return not (argv[-1] == "cognix._docs.index_worker" or argv[-1].endswith(LIFELINE))
    return event in STARTS


def audit(event, arguments):
    if trespasses(event, arguments):
        # As it loads, trio tries `ldconfig` to find a library.
        if "trio" not in sys.modules or hasattr(sys.modules["trio"], "run"):
            with open(f"{HOME}/trespasses", "a") as notes:  # noqa: PTH123
                print(event, arguments, file=notes)
        raise PermissionError(f"{event} is fenced off")


sys.dont_write_bytecode = True
sys.addaudithook(audit)
