"""`cognix notify`: how a script, or a hook of the owner's own agent, reports to the watches."""

import json
import os
import sys
from pathlib import Path

import click

from cognix.plugin import JsonObject, Risk, Surface, hookimpl, redact

PATIENCE_SECONDS = 5

_STATES = ("waiting", "finished", "failed", "working")
_LONGEST_TEXT = 200


@hookimpl
def cognix_surfaces() -> list[Surface]:
    return [Surface(name="hook", confirms=Risk.READ, commands=[notify])]


class _NeverBlocks(click.Command):
    """Exits with 1 on a usage error. To an agent's hook, click's 2 means "block the agent"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.ClickException(error.format_message()) from None


@click.command(cls=_NeverBlocks)
@click.argument("state", type=click.Choice(_STATES))
@click.argument("name", required=False)
@click.option("--detail", metavar="TEXT", help="A line to show under the notice.")
@click.option("--claude-hook", is_flag=True, help="Read a Claude Code hook's input for the rest.")
def notify(state: str, name: str | None, detail: str | None, claude_hook: bool) -> None:
    """Report an outside agent's state to the watches.

    `working` makes no notice: it resolves a wait. This never starts the service.
    """
    import asyncio

    from cognix.client import ApiError, NotRunningError

    report = _from_claude(sys.stdin.buffer.read()) if claude_hook else {}
    for field, text in ("name", name), ("detail", detail):
        if text and text.strip():
            data = text.encode(errors="surrogateescape")
            report[field] = _line(_strictly(data, f"The {field}"))
    if "name" not in report:
        raise click.ClickException(f"Name the agent, as in `cognix notify {state} shop`.")
    try:
        watched = asyncio.run(_send({"state": state, **report}))
    except TimeoutError:
        raise click.ClickException(f"The service gave no answer in {PATIENCE_SECONDS} s.") from None
    except (ApiError, NotRunningError) as error:
        if not (claude_hook and isinstance(error, NotRunningError)):
            raise click.ClickException(str(error)) from None
        click.echo(error, err=True)  # a failure would show in the owner's session at every step
        return
    if not watched and state != "working":
        click.echo(f"No watch wants this. Add one: `cognix watch add agent.{state}`.", err=True)


async def _send(report: JsonObject) -> bool:
    import asyncio

    from cognix.client import connect

    async with asyncio.timeout(PATIENCE_SECONDS), connect(surface="hook") as client:
        return bool((await client.request("POST", "/notify", json=report))["watched"])


def _from_claude(data: bytes) -> JsonObject:
    try:
        event = json.loads(_strictly(data, "Standard input"))
        # `cwd` follows the agent's `cd`; the variable stays where the session began.
        folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"])
        report = {"name": folder.name or str(folder), "subject": f"claude:{event['session_id']}"}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise click.ClickException("Standard input is not a Claude Code hook's JSON.") from None
    if said := event.get("message") or event.get("last_assistant_message") or event.get("error"):
        report["detail"] = str(said)
    return {field: _line(text) for field, text in report.items()}


def _strictly(data: bytes, origin: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise click.ClickException(f"{origin} is not UTF-8: {error}.") from None


def _line(text: str) -> str:
    """One short line of valid Unicode. Secrets go first, as a cut could disguise one."""
    line = " ".join(redact(text).encode(errors="replace").decode().split())
    return line if len(line) <= _LONGEST_TEXT else line[: _LONGEST_TEXT - 1] + "…"
