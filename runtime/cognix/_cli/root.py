"""The command group: the runtime's own commands, and those that plugins bring."""

import errno
from functools import partial
from typing import Any

import click

import cognix
from cognix._home.folders import Home
from cognix._model.errors import StartupError
from cognix._plugins import Plugins
from cognix.plugin import ConfigError, Launcher
from cognix.plugin._hosts import LAUNCHER

from .allow import allow
from .backup import backup, restore
from .brains import brains
from .demo import demo
from .docs import docs
from .doctor import doctor
from .eval import evaluate
from .hosts import hosts
from .service import service

_PURPOSES = {
    "Talk": "demo chat ask open stop search explain docs files",
    "Connect apps": "connect hosts classes",
    "Decide and undo": "show confirm deny undo activity",
    "Be told": "watch remind snooze notices notify quiet pause resume",
    "Delegate code": "allow agents",
    "Keep the thread": "memory context summarize handoff export share artifacts gaps",
    "Set up": "brains settings persona timezone spend tokens",
    "Run the service": "service serve doctor backup restore eval",
}


class _Group(click.Group):
    """Loads plugins only until it has the command, so that one that hangs delays no other."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self.commands.update(ctx.obj.commands(until=cmd_name))
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self.commands.update(ctx.obj.commands())
        return super().list_commands(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """By purpose, so that all fit on one screen. Any other command is listed last."""
        shown = [it for it in self.list_commands(ctx) if not self.commands[it].hidden]
        groups = {
            purpose: [it for it in names.split() if it in shown]
            for purpose, names in _PURPOSES.items()
        }
        groups["More"] = [it for it in shown if not any(it in names for names in groups.values())]
        with formatter.section("Commands, each with a --help of its own"):
            formatter.write_dl([(name, " ".join(it)) for name, it in groups.items() if it])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ConfigError, StartupError) as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            if why := _disk_trouble(error):
                raise click.ClickException(why) from None
            raise


def _disk_trouble(error: Exception) -> str | None:
    """Any command can meet a full disk. SQLite may call that a mere I/O error."""
    sqlite_code = getattr(error, "sqlite_errorname", None) or ""
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_full or sqlite_code == "SQLITE_FULL":
        return Home.locate().why_unwritable() or "The disk is full. Make room, and try again."
    if sqlite_code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return Home.locate().why_unwritable()
    return None


@click.command()
@click.pass_obj
def serve(plugins: Plugins) -> None:
    """Run the headless service in the foreground."""
    from cognix._service.logs import logged
    from cognix._service.serve import serve

    home = Home.locate()
    with logged(home.log_file):
        serve(home, plugins)


def _launcher(plugins: Plugins) -> Launcher:
    from cognix._home.config import load_config
    from cognix._hosts.hosts import Hosts

    home = Home.locate()
    return Hosts(plugins, load_config(home.config), home).launch


def build() -> click.Group:
    plugins = Plugins.installed()

    @click.group(
        cls=_Group,
        invoke_without_command=True,
        context_settings={"help_option_names": ["-h", "--help"], "obj": plugins},
    )
    @click.version_option(cognix.__version__, message="cognix %(version)s")
    @click.pass_context
    def root(ctx: click.Context) -> None:
        """A copilot beside your app, on the agent CLI that you already pay for.

        With no command, it opens the chat.
        """
        ctx.meta[LAUNCHER] = partial(_launcher, plugins)
        if ctx.invoked_subcommand is None:
            if not (chat := root.get_command(ctx, "chat")):
                raise click.ClickException("No surface has a chat. `cognix doctor` says why.")
            ctx.invoke(chat)

    for command in (serve, service, doctor, docs, brains, backup, restore, allow, evaluate, hosts):
        root.add_command(command)
    root.add_command(demo)
    return root
