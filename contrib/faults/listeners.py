"""Many readers of the event stream, in one thread.

They are bare sockets: a hundred HTTP clients would cost more than the service that they measure.
"""

import re
import selectors
import socket
import threading
from enum import StrEnum
from random import Random
from typing import Self
from urllib.parse import urlsplit

from attrs import define

_EVENT = re.compile(rb"^id: (\d+)\nevent: (\S+)$", re.MULTILINE)


class Habit(StrEnum):
    LIVE = "live"
    RECONNECTING = "reconnecting"
    """Hangs up now and then, perhaps within an event, and resumes from the last whole one."""
    STALLED = "stalled"
    """Reads nothing until it is woken at the end."""


@define
class Listener:
    habit: Habit
    cursor: int
    gaps: int = 0
    """Events that did not follow the one before."""
    resets: int = 0
    connections: int = 0
    _unread: bytes = b""

    def connect(self, url: str, token: str) -> socket.socket:
        address, connection = urlsplit(url), socket.socket()
        if self.habit is Habit.STALLED:  # so that the service soon has nowhere to write
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect((address.hostname, address.port))
        connection.sendall(
            f"GET /api/copilot/events HTTP/1.0\r\nHost: {address.netloc}\r\n"
            f"Authorization: Bearer {token}\r\nLast-Event-ID: {self.cursor}\r\n\r\n".encode()
        )
        self.connections += 1
        self._unread = b""
        return connection

    def hear(self, data: bytes) -> None:
        whole, _, self._unread = (self._unread + data).rpartition(b"\n\n")
        for number, name in _EVENT.findall(whole):
            if name == b"reset":
                self.resets += 1
            elif int(number) != self.cursor + 1:
                self.gaps += 1
            self.cursor = int(number)

    def has_all(self, cursor: int) -> bool:
        """Only one that stalled may be told `reset`, which says that it has fallen off the log."""
        told_to_start_over = self.resets and self.habit is not Habit.STALLED
        return self.cursor >= cursor and not self.gaps and not told_to_start_over


class Audience:
    """Of each twenty listeners, three reconnect and three stall. Use it in a `with`."""

    def __init__(self, url: str, token: str, cursor: int, size: int) -> None:
        habits = [Habit.LIVE, Habit.RECONNECTING, Habit.STALLED] * 3 + [Habit.LIVE] * 11
        self.listeners = [Listener(habits[index % len(habits)], cursor) for index in range(size)]
        self._address = url, token
        self._selector = selectors.DefaultSelector()
        self._asleep: dict[socket.socket, Listener] = {}
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._read)

    def __enter__(self) -> Self:
        for listener in self.listeners:
            if listener.habit is Habit.STALLED:
                self._asleep[listener.connect(*self._address)] = listener
            else:
                self._follow(listener.connect(*self._address), listener)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.wake()
        self._over.set()
        self._thread.join()
        for key in list(self._selector.get_map().values()):
            self._hang_up(key.data[0])
        self._selector.close()

    def wake(self) -> None:
        while self._asleep:
            self._follow(*self._asleep.popitem())

    def _follow(self, connection: socket.socket, listener: Listener) -> None:
        self._selector.register(connection, selectors.EVENT_READ, (connection, listener))

    def _hang_up(self, connection: socket.socket) -> None:
        self._selector.unregister(connection)
        connection.close()

    def _read(self) -> None:
        random = Random(0)
        while not self._over.wait(0.03):
            for key, _ in self._selector.select(0):
                connection, listener = key.data
                if not (data := connection.recv(2**20)):
                    self._hang_up(connection)
                elif listener.habit is Habit.RECONNECTING and random.random() < 0.05:
                    listener.hear(data[: random.randrange(len(data))])
                    self._hang_up(connection)
                    self._follow(listener.connect(*self._address), listener)
                else:
                    listener.hear(data)
