"""The real `cognix` command, on a pty or on pipes, against a real service."""

import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress

import pexpect
import pyte
import pytest

from cognix.testing import Service
from tests.support import agent

COGNIX = [sys.executable, "-m", "cognix"]
PATIENCE = 60


class Terminal:
    """What a person would see: a tall screen, so that nothing scrolls out of it."""

    def __init__(self, arguments, env, cwd):
        self.raw = b""
        self._screen = pyte.Screen(100, 300)
        self._stream = pyte.ByteStream(self._screen)
        self._child = pexpect.spawn(
            COGNIX[0], [*COGNIX[1:], *arguments], env=env, cwd=cwd, dimensions=(300, 100)
        )
        self._child.delaybeforesend = None
        self._screen.write_process_input = self._child.send

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def press(self, keys):
        self._child.send(keys)

    def enter(self, line):
        self.press(f"{line}\r")

    def sees(self, *texts):
        return self.until(lambda shown: all(text in shown for text in texts))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(self.text):
            assert time.monotonic() < deadline, f"The screen shows:\n{self.text}"
            assert self._read() or condition(self.text), f"It exited, showing:\n{self.text}"
        return self.text

    def exit_status(self):
        deadline = time.monotonic() + PATIENCE
        while self._read():
            assert time.monotonic() < deadline, f"It still runs, showing:\n{self.text}"
        return self._child.wait()

    def close(self):
        self._child.close(force=True)

    def _read(self):
        try:
            with suppress(pexpect.TIMEOUT):
                for _ in range(100):
                    data = self._child.read_nonblocking(65536, timeout=0.05)
                    self.raw += data
                    self._stream.feed(data)
        except pexpect.EOF:
            return False
        return True


@pytest.fixture
def service(request, tmp_path):
    """With the fake agent as its brain. Parametrise it with the agent's flags."""
    home = tmp_path / "home"
    flags = getattr(request, "param", ())
    with Service(home, agent.config(home, *flags), env={"LANG": "C.UTF-8"}) as service:
        yield service


@pytest.fixture
def terminal(service, tmp_path):
    with ExitStack() as stack:

        def run(*arguments, **env):
            env = {**service.env, "TERM": "xterm-256color", **env}
            return stack.enter_context(closing(Terminal(arguments, env, tmp_path)))

        yield run


@pytest.fixture
def chat(terminal):
    chat = terminal()
    chat.until(lambda shown: shown.endswith("›"))
    return chat


@pytest.fixture
def spawn(service, tmp_path):
    with ExitStack() as stack:

        def run(*arguments, **env):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = subprocess.Popen(
                [*COGNIX, *arguments], env=service.env | env, cwd=tmp_path, text=True, **pipes
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield run


@pytest.fixture
def shell(spawn):
    """Run a command to its end; give its status, output and errors."""

    def run(*arguments, stdin=b"", **env):
        process = spawn(*arguments, **env)
        process.stdin.buffer.write(stdin)
        out, err = process.communicate(timeout=PATIENCE)
        return process.returncode, out, err

    return run
