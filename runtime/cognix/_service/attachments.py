"""The parts of surfaces and hosts that live inside the service."""

from collections.abc import Callable
from functools import partial

import trio
from attrs import Factory, define

from cognix._actors import Supervisor
from cognix._hosts.hosts import Hosts, OpenHost
from cognix._plugins import Plugins
from cognix.plugin import Attachment, ConfigError, HostKind, Link, Surface

from .link import ServiceLink


@define
class Attachments:
    """Each attachment with its link, by name. Those of hosts come and go with their hosts."""

    _plugins: Plugins
    _hosts: Hosts
    _new_link: Callable[[str], ServiceLink]
    _supervisor: Supervisor
    all: dict[str, Attachment] = Factory(dict)
    links: dict[str, ServiceLink] = Factory(dict)
    _of_hosts: dict[str, OpenHost] = Factory(dict)
    _running: dict[str, trio.CancelScope] = Factory(dict)
    _tasks: trio.Nursery | None = None

    @property
    def channels(self) -> list[str]:
        return [name for name, attachment in self.all.items() if attachment.is_channel]

    def attach_surfaces(self) -> None:
        for surface in self._plugins.surfaces.values():
            self._attach(surface.name, surface, surface.attach)

    def attach_hosts(self) -> None:
        """Bring the hosts' attachments in line with the hosts as they are now."""
        current = {it.key: it for it in self._hosts.values() if not it.failure}
        for key in [key for key, old in self._of_hosts.items() if current.get(key) is not old]:
            self._detach(key)
        for key, opened in current.items():
            if key not in self._of_hosts:
                self._of_hosts[key] = opened
                try:
                    self._attach(key, self._plugins.hosts()[opened.config.kind], opened.host.attach)
                except ConfigError as error:
                    if len(self._hosts) == 1:
                        raise
                    self.links[key] = self._new_link(key)
                    self.links[key].complain(str(error))

    def start(self, tasks: trio.Nursery) -> None:
        """Run each as an actor, and any that is attached later."""
        self._tasks = tasks
        for name in self.all:
            self._start(name)

    def _attach(
        self, name: str, place: Surface | HostKind, attach: Callable[[Link], Attachment | None]
    ) -> None:
        link = self._new_link(name)
        if attachment := self._plugins.attach(place, partial(attach, link)):
            self.links[name], self.all[name] = link, attachment
            self._start(name)

    def _start(self, name: str) -> None:
        if not (self._tasks and (run := self.all[name].run)):
            return
        scope = self._running[name] = trio.CancelScope()

        async def supervised() -> None:
            with scope:
                await self._supervisor.supervise(name, None, run)

        self._tasks.start_soon(supervised)

    def _detach(self, name: str) -> None:
        if scope := self._running.pop(name, None):
            scope.cancel()
        for table in self.all, self.links, self._of_hosts, self._supervisor.states:
            table.pop(name, None)
