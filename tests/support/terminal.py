"""A program on a real pty, and the screen that a person would see."""

import time
from contextlib import suppress

import pexpect
import pyte

PATIENCE = 60
ROWS, COLUMNS = 300, 100  # tall, so that nothing scrolls out


class Terminal:
    def __init__(self, command, env, cwd):
        self.raw = b""
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self._lines = [""] * ROWS
        program, *arguments = map(str, command)
        self._child = pexpect.spawn(
            program, arguments, env=env, cwd=cwd, dimensions=(ROWS, COLUMNS)
        )
        self._child.delaybeforesend = None
        self._screen.write_process_input = self._child.send

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    @property
    def text(self):
        # `Screen.display` measures every cell each time, which costs more than the program does.
        for row in self._screen.dirty:
            cells = self._screen.buffer[row]
            used = range(max(cells, default=-1) + 1)
            self._lines[row] = "".join(cells[column].data for column in used).rstrip()
        self._screen.dirty.clear()
        return "\n".join(self._lines).rstrip()

    def press(self, keys):
        self._child.send(keys)

    def enter(self, line):
        self.press(f"{line}\r")

    def sees(self, *texts):
        return self.until(lambda shown: all(text in shown for text in texts))

    def ready(self):
        """Wait for the chat's empty prompt."""
        return self.until(lambda shown: shown.endswith("›"))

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
        """As when its window is closed: the program gets SIGHUP."""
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
