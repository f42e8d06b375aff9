"""Whose data the brain holds, so that a planted instruction cannot carry it to another host."""

from attrs import frozen

from cognix._home.host_config import MAIN
from cognix._store import messages, watches
from cognix._store.database import Store, Transaction
from cognix._store.settings import SettingsTable
from cognix._store.state import Slot

from .hosts import Hosts

_CALLED = Slot("hosts.called", list[str])


@frozen
class Sharing:
    """A host's data counts as held from the first call to it, or watch on it, until the host is
    removed. What the brain said of that data stays in the thread, which every session is given."""

    _store: Store
    _settings: SettingsTable
    _hosts: Hosts

    def note_call(self, host: str) -> None:
        if host not in (called := self._called()):
            with self._store.transaction() as tx:
                _save(tx, [*called, host])

    def strangers(self, host: str) -> list[str]:
        """The other hosts whose data the brain holds, and that may not share with this one."""
        if len(self._hosts) == 1:
            return []
        watched = {self._host_of(watch) for watch in watches.load(self._store).values()}
        held, settings = {*self._called(), *watched}, self._settings.current
        return [
            it for it in self._hosts if it in held - {host} and not settings.may_share(it, host)
        ]

    def titled(self, host: str | None, title: str) -> str:
        """A card's title, which begins with its host's name where there are several."""
        return f"{host}: {title}" if host and len(self._hosts) > 1 else title

    def is_remote(self, host: str) -> bool:
        return self._hosts[host].is_remote

    def tidy(self) -> None:
        """Forget hosts that are gone, so that another app under the same name inherits nothing."""
        called = _CALLED.read(self._store)
        if called is None:  # a thread from before hosts had names holds the one host's data
            has_data = self._hosts[MAIN].host.families and messages.latest(self._store, 1)
            kept = [MAIN] if has_data else []
        else:
            kept = [name for name in called if name in self._hosts]
        if kept != called:
            self._store.write_soon(lambda tx: _save(tx, kept))
        self._settings.keep_hosts(list(self._hosts))

    def _called(self) -> list[str]:
        return _CALLED.read(self._store) or []

    def _host_of(self, watch: watches.Watch) -> str | None:
        name = watch.fields.get("host", MAIN)
        kinds = self._hosts[name].host.watch_kinds if name in self._hosts else ()
        return name if any(kind.name == watch.kind for kind in kinds) else None


def _save(tx: Transaction, called: list[str]) -> None:
    _CALLED.write(tx, called)
    tx.emit("hosts.changed", {})
