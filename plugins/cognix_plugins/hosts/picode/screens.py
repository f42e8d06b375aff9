"""The daemon's screens, and which one has what an API path is about."""

from urllib.parse import quote

from cognix.plugin import Screen

from .address import Address

_SCREENS = {
    "agents": ("Agents and workspaces", ""),
    "inbox": ("Inbox", "inbox"),
    "automations": ("Automations", "automations"),
    "pins": ("Pins", "pins"),
    "missions": ("Missions", "missions"),
    "snippets": ("Snippets", "snippets"),
    "history": ("Agent history", "history"),
    "clis": ("Agent CLIs: sign-ins, settings and packages", "clis"),
    "models": ("Local models", "llama/models"),
    "webhooks": ("Webhooks", "integrations/webhooks"),
    "devices": ("Devices", "devices"),
    "browser": ("Browser", "browser"),
    "computer": ("Computer", "computer"),
    "system": ("System", "system"),
    "appearance": ("Appearance", "preferences/appearance"),
    "notifications": ("Notifications", "preferences/notifications"),
    "server": ("Server", "preferences/server"),
    "backup": ("Backup", "preferences/backup"),
}
_CLI_ROUTES = (
    *("agy", "claude-code", "cli-memory", "cli-settings", "codex", "credentials", "grok"),
    *("hermes", "mcp", "muse", "oauth", "opencode", "packages", "pi-settings", "providers"),
)
_SCREEN_OF_ROUTE = {
    **dict.fromkeys(_CLI_ROUTES, "clis"),
    **dict.fromkeys(("auth", "share", "pair"), "devices"),
    "llama": "models",
    "push": "notifications",
    "snips": "snippets",
}
_ITEM_PAGES = {"agents": "agent", "terminals": "term", "pins": "pins", "inbox": "inbox"}


def screens(address: Address) -> dict[str, Screen]:
    origin = address.browser_url
    return {
        name: Screen(name, title, f"{origin}/#/{route}")
        for name, (title, route) in _SCREENS.items()
    }


def screen_for(address: Address, path: str, title: str = "") -> Screen:
    """Where the owner sees, or does by hand, what a path such as /api/agents/4/ui is about."""
    route, item, *_ = *path.removeprefix("/api").split("/")[1:], "", ""
    if item and route in _ITEM_PAGES:
        page = _ITEM_PAGES[route]
        url = f"{address.browser_url}/#/{page}/{quote(item, safe='%')}"
        return Screen(page, title or "PiCode", url)
    known = screens(address)
    return known.get(_SCREEN_OF_ROUTE.get(route, route), known["agents"])
