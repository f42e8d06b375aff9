"""What `cognix telegram` does."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import tomlkit
import trio

from cognix.client import ApiError, Client, NotRunningError, connect
from cognix.plugin import ConfigError, config_path, decode_text, host_config, visible

from .._shared.api import Api
from .._shared.files import write_private
from .api import Fault, TelegramError, open_bot
from .config import TOKEN_FILE, Config, as_token
from .pairing import GUESSES, LIFE_SECONDS

_LOOK_SECONDS = 0.3
_MAX_INPUT_BYTES = 4096
_UNPAIRED = {
    "expired": "The code has expired. If you sent it, `cognix doctor` says why it did not arrive.",
    "guessed": f"The bot was sent {GUESSES} wrong codes, so the right one no longer works.",
}


def set_up() -> None:
    try:
        config = _read_config()
        token = _ask_token(config)
        name = trio.run(_check, config, token)
        _write(config.token_path, f"{token}\n")
        _add_table()
        click.echo(f"The bot is @{visible(name)}. Its token is in {config.token_path}.")
        if trio.run(_needs_restart, config):
            click.echo("Restarting the service, so that it reads the config.")
            _stop_service()
        click.echo(trio.run(_pair, config, name))
    except (ConfigError, OSError, TelegramError, ApiError, NotRunningError) as error:
        raise click.ClickException(visible(str(error))) from None


def _document() -> tomlkit.TOMLDocument:
    host_config()  # a file that the service would refuse is refused here, in the same words
    path = config_path()
    return tomlkit.parse(decode_text(path.read_bytes(), path) if path.exists() else "")


def _read_config() -> Config:
    defaults = {"token_file": TOKEN_FILE, "api_url": Config().api_url, "owner_id": None}
    match defaults | _document().unwrap().get("telegram", {}):
        case {
            "token_file": str(file),
            "api_url": str(url),
            "owner_id": int() | None as owner,
            **others,
        } if not others:
            path = config_path().parent / Path(file).expanduser()
            return Config(token_file=path, api_url=url, owner_id=owner)
        case _:
            raise ConfigError(
                f"{config_path()}: [telegram] takes only the texts `token_file` and `api_url`, "
                "and the number `owner_id`."
            )


def _ask_token(config: Config) -> str:
    saved = None
    with suppress(ConfigError):
        saved = config.read_token()
    if sys.stdin.isatty():
        click.echo("In Telegram, send /newbot to @BotFather. It gives you a token.")
        prompt = "Token (Enter keeps the saved one)" if saved else "Token (it will not show)"
        typed = click.prompt(prompt, hide_input=True, default=saved and "", show_default=False)
    else:
        typed = decode_text(sys.stdin.buffer.readline(_MAX_INPUT_BYTES), "Standard input")
    if token := as_token(typed) if typed.strip() else saved:
        return token
    raise ConfigError("That is not a bot's token: digits, a colon, then letters and digits.")


async def _check(config: Config, token: str) -> str:
    """The bot's name. Polling cannot work while it has a webhook, so that goes."""
    async with open_bot(config.api_url, token) as bot:
        try:
            name = str((await bot.call("getMe"))["username"])
        except TelegramError as error:
            if error.fault is Fault.REVOKED:
                raise ConfigError(
                    "Telegram does not accept that token. Nothing was saved."
                ) from None
            raise
        with suppress(TelegramError):  # if one stays, `cognix doctor` says so
            if (await bot.call("getWebhookInfo"))["url"]:
                await bot.call("deleteWebhook")
                click.echo(
                    "The bot had a webhook. It is removed, so that Cognix gets the messages."
                )
    return name


def _add_table() -> None:
    """Keeps every other line and comment."""
    document = _document()
    if "token_file" not in document.get("telegram", {}):
        document.setdefault("telegram", {})["token_file"] = TOKEN_FILE
        _write(config_path(), tomlkit.dumps(document), keep_mode=True)


def _write(path: Path, text: str, *, keep_mode: bool = False) -> None:
    """In one step, and never open to others on the way."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = path.stat().st_mode if keep_mode and path.exists() else None
    write_private(path, text.encode())
    if mode:
        path.chmod(mode)


async def _needs_restart(config: Config) -> bool:
    """Whether a service runs that was started with another table, or with none."""
    with suppress(NotRunningError):
        async with connect(surface="telegram") as client:
            with suppress(ApiError):
                if (await client.request("GET", "/telegram/pairing"))["config"] == config.summary():
                    return False
            if await _is_at_work(client):
                raise ConfigError(
                    "The service has to restart, and it is in the middle of work. "
                    "Run `cognix telegram` again when that is done: the token is saved."
                )
            return True
    return False


async def _is_at_work(client: Client) -> bool:
    api = Api(client)
    return (await api.thread()).state == "working" or any(a.is_running for a in await api.agents())


def _stop_service() -> None:
    command = [sys.executable, "-m", "cognix", "service", "stop"]
    if (status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode) != 0:
        raise SystemExit(status)  # it has said why


async def _pair(config: Config, name: str) -> str:
    async with connect(surface="telegram", start=True) as client:
        code = (await client.request("POST", "/telegram/pairing"))["code"]
        if not code:
            return f"Its owner is {config.owner_id}, as `owner_id` says. Open its chat and write."
        click.echo(f"\nOpen https://t.me/{visible(name)}?start={code} and press Start,")
        click.echo(f"or send the bot this code: {code}")
        click.echo(f"It works once, for {LIFE_SECONDS // 60} minutes. Waiting…")
        return f"Paired with {visible(await _wait_for_owner(client))}."


async def _wait_for_owner(client: Client) -> str:
    pairing = {"state": "waiting"}
    while pairing["state"] == "waiting":
        await trio.sleep(_LOOK_SECONDS)
        pairing = await client.request("GET", "/telegram/pairing")
    if pairing["state"] != "paired":
        raise ConfigError(f"{_UNPAIRED[pairing['state']]} Run `cognix telegram` for a new one.")
    return pairing["owner"]
