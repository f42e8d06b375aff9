"""The `App` that plugins are given. It has that protocol's members, and no others."""

from collections.abc import Callable, Sequence

from attrs import frozen

from cognix._store import export, messages
from cognix._store.database import Store
from cognix.plugin import (
    Activity,
    Agents,
    Docs,
    Files,
    JsonObject,
    Screen,
    Settings,
    Texts,
    Watches,
)


@frozen(kw_only=True)
class PluginApp:
    docs: Docs
    settings: Settings
    memory: Texts
    artifacts: Texts
    watches: Watches
    agents: Agents
    files: Files
    activity: Activity
    screens: Sequence[Screen]
    _status: Callable[[], JsonObject]
    _store: Store

    def status(self) -> JsonObject:
        return self._status()

    def search_thread(self, query: str, limit: int = 10) -> Sequence[JsonObject]:
        return messages.search(self._store, query, limit)

    def message_text(self, message_id: str) -> str | None:
        message = messages.get(self._store, message_id)
        return message.text if message else None

    def export_thread(self) -> str:
        return "".join(export.as_markdown(self._store))
