import sys

import pytest

from cognix._brains.conversation import open_conversation
from cognix.plugin import BrainError, Launch, Wire

ROUTINE = [
    'timestamp=2031-05-01T12:00:00.000Z level=INFO run=1 message="stream error"',
    "\x1b[2m2031-05-01T12:00:00.000001Z\x1b[0m \x1b[32m INFO\x1b[0m core: started",
    "2031-05-01 12:00:00,001 [DEBUG] agent: started",
    "2031-05-01 12:00:00,001 - agent - INFO - started",
    '{"level": "info", "message": "started"}',
    "INFO:agent:started",
]
TELLING = [
    'timestamp=2031-05-01T12:00:00.000Z level=ERROR message="no [INFO] file"',
    "Cannot read the file info.json",
    "Information is missing",
    "TypeError: cannot set DEBUG",
]


class Deaf(Wire):
    open = prompt = interrupt = receive = lambda *_: ()


async def test_a_crash_is_explained_without_routine_log_entries(tmp_path):
    log = "\n".join(TELLING + ROUTINE)
    argv = [sys.executable, "-S", "-c", "import sys; sys.exit(sys.argv[1])", log]
    async with open_conversation(Launch(argv=argv, env={}, wire=Deaf()), tmp_path) as talk:
        with pytest.raises(BrainError) as caught:
            await talk.receive()
    assert str(caught.value) == f"It exited with status 1: {' '.join(TELLING)}"
