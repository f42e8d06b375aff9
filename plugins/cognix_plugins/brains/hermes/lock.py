"""Starts Hermes with our tools, the owner's providers, and nothing else of theirs.

`hermes acp` has no option that turns its tools off. So it gets a home of its own, whose only
plugin is `inside.py`.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

from cognix.plugin import Launch, Session

from . import owner
from .wire import HermesWire

_LOCK = {
    "plugins": {"enabled": ["cognix"]},
    "tools": {"tool_search": {"enabled": "off"}},  # or it hides our tools behind three of its own
    "agent": {"environment_probe": False},
    "auxiliary": {"title_generation": {"enabled": False}},
}


def launch(session: Session) -> Launch:
    import yaml

    home = session.scratch / "profiles" / "cognix"
    plugin = home / "plugins" / "cognix"
    plugin.mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("inside.py"), plugin / "__init__.py")
    (plugin / "plugin.yaml").write_text("name: cognix\n")
    (plugin / "instructions.txt").write_text(session.instructions, "utf-8", errors="replace")

    settings = owner.provider_settings(session.env)
    if session.model:
        settings["model"]["default"] = session.model
    (home / "config.yaml").write_text(yaml.safe_dump(settings | _LOCK, sort_keys=False))
    (home / ".env").write_text(owner.dotenv(session.env), "utf-8")
    (home / "state.db").symlink_to(session.keep / "state.db")
    _share_logins(session.env, home, session.scratch)

    env = {name: value for name, value in session.env.items() if owner.is_inherited(name)}
    env.setdefault("HERMES_SHARED_AUTH_DIR", str(owner.root(session.env) / "shared"))
    env["HERMES_HOME"] = str(home)
    return Launch(argv=session.command, env=env, wire=HermesWire(session))


def _share_logins(env: Mapping[str, str], home: Path, root: Path) -> None:
    """A refresh token works once, so a copy would sign the owner out. Hermes writes through links.

    A profile falls back on the logins of its root, so ours is laid out as a profile too.
    """
    for theirs, ours in {owner.root(env): root, owner.home(env): home}.items():
        for name in ("auth.json", ".anthropic_oauth.json", ".op.env"):
            if (theirs / name).exists():
                (ours / name).symlink_to(theirs / name)
        if (theirs / "auth.json").exists():
            (ours / "auth.lock").symlink_to(theirs / "auth.lock")
