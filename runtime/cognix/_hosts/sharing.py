"""Whose data the brain holds, so that a planted instruction cannot carry it to another host."""

from collections.abc import Sequence

from attrs import evolve, frozen

from cognix._home.host_config import MAIN, origin
from cognix._store import messages, watches
from cognix._store.context import SUMMARY
from cognix._store.database import Store, Transaction
from cognix._store.settings import SettingsTable
from cognix._store.state import Slot

from .hosts import Hosts


@frozen
class _Former:
    """An app that was called, and then removed or replaced."""

    name: str
    origin: str | None
    shared_with: set[str]
    position: int
    """Where the thread stood by then."""


_CALLED = Slot("hosts.called", list[str])
_ORIGINS = Slot("hosts.origins", dict[str, str | None])
_FORMER = Slot("hosts.former", list[_Former])


@frozen
class Sharing:
    """A host's data counts as held from the first call to it, or watch on it, since what the brain
    said of it stays in the thread. That ends at the first hand-off after the host has gone."""

    _store: Store
    _settings: SettingsTable
    _hosts: Hosts

    def note_call(self, host: str) -> None:
        if host not in (called := _CALLED.read(self._store) or []):
            with self._store.transaction() as tx:
                _CALLED.write(tx, [*called, host])
                tx.emit("hosts.changed", {})

    def strangers(self, host: str) -> list[str]:
        """The other hosts whose data the brain holds, and that may not share with this one."""
        here = origin(self._hosts[host].config) if host in self._hosts else None
        found = [
            f"the former {it.name}"
            for it in self._former()
            if host not in it.shared_with and not (here and here == it.origin)
        ]
        if len(self._hosts) == 1:
            return found
        watched = map(self._hosts.of_watch, watches.load(self._store).values())
        held, settings = {*(_CALLED.read(self._store) or ()), *watched}, self._settings.current
        others = (it for it in self._hosts if it in held and it != host)
        return [*(it for it in others if not settings.may_share(it, host)), *found]

    def titled(self, host: str | None, title: str) -> str:
        return self._hosts.titled(host, title)

    def caution(self, strangers: Sequence[str], host: str) -> str:
        label = self._hosts.label
        return f"It could carry data from {', '.join(map(label, strangers))} to {label(host)}."

    def is_remote(self, host: str) -> bool:
        """A host that was removed just now is not known to be on this machine."""
        return host not in self._hosts or self._hosts[host].is_remote

    def tidy(self) -> None:
        """Part with apps that are gone, so that the next one under that name inherits nothing."""
        store, hosts = self._store, self._hosts
        before, stored = _ORIGINS.read(store) or {}, _CALLED.read(store)
        called = self._called_before_names() if stored is None else stored
        origins = {name: origin(it.config) or before.get(name) for name, it in hosts.items()}
        staying = {name for name in hosts if before.get(name) in (None, origins[name])}
        kept = [name for name in called if name in staying]
        gone = [self._as_former(name, before.get(name)) for name in called if name not in staying]
        former = [evolve(it, shared_with=it.shared_with & staying) for it in self._former() + gone]

        def save(tx: Transaction) -> None:
            _CALLED.write(tx, kept)
            _ORIGINS.write(tx, origins)
            _FORMER.write(tx, former)
            tx.emit("hosts.changed", {})

        if (kept, origins) != (stored, before):
            store.write_soon(save)
        self._settings.keep_hosts(list(hosts), sharing=staying)

    def _called_before_names(self) -> list[str]:
        """A thread from before hosts had names holds the one host's data."""
        return [MAIN] if self._hosts[MAIN].host.families and messages.latest(self._store, 1) else []

    def _as_former(self, name: str, was_at: str | None) -> _Former:
        shared = {it for it in self._hosts if self._settings.current.may_share(name, it)}
        return _Former(name, was_at, shared, messages.last_position(self._store))

    def _former(self) -> list[_Former]:
        if not (former := _FORMER.read(self._store)):
            return []
        summary = SUMMARY.read(self._store)
        return [it for it in former if not summary or summary.position <= it.position]
