"""Where the daemon is, and its tokens. All is read afresh: a restart may change any of it."""

import json
import os
import re
from pathlib import Path

from attrs import frozen

from cognix.plugin import (
    ConfigError,
    HostConfig,
    Json,
    JsonObject,
    ToolError,
    decode_text,
    register_secret,
)

from ..openapi.tables import MAIN, file_suffix

_USUAL_URL = "https://localhost:8445"
_LOOPBACK = re.compile(r"//(?:localhost|127\.0\.0\.1|\[::1\])(?=:|$)")
_LANDMARKS = ("server.json", "cert.pem")


@frozen
class Address:
    config: HostConfig
    extension_file: Path
    """What the extension's process leaves while the daemon runs it: `{url, token, ca_file}`."""

    @property
    def folder(self) -> Path:
        """The daemon's data folder."""
        for clue in self.config.token_file, self._extension.get("ca_file"):
            if clue and any(Path(clue).with_name(it).is_file() for it in _LANDMARKS):
                return Path(clue).parent
        return Path(os.environ.get("PICODE_DATA") or Path.home() / ".picode").absolute()

    @property
    def identity(self) -> str:
        """Tells one daemon from another, whichever port it has today."""
        return self.config.url or str(self.folder)

    @property
    def url(self) -> str | None:
        """None if no daemon has ever said where it is."""
        url = self.config.url or self._published.get("url") or self._extension.get("url")
        return str(url).rstrip("/") if url else None

    @property
    def browser_url(self) -> str:
        return str(self._published.get("publicUrl") or self.url or _USUAL_URL).rstrip("/")

    @property
    def token_file(self) -> Path:
        """The token in the data folder is not for a named host whose `url` is another daemon's."""
        config = self.config
        if config.token_file:
            return config.token_file
        known = [it.get("url") for it in (self._published, self._extension)]
        if config.name == MAIN or not config.url or any(_is_same(config.url, it) for it in known):
            return self.folder / "token"
        return self.extension_file.with_name(f"host-token{file_suffix(config.name, config.url)}")

    def certificate(self) -> str:
        """The daemon's own certificate; empty if there is none."""
        fallback = Path(self._extension.get("ca_file") or "")
        try:
            return _read(self.folder / "cert.pem") or _read(fallback)
        except ConfigError as error:
            raise ToolError(str(error)) from None

    def owner_token(self) -> str:
        token = _read(self.token_file).strip().strip("\"'")
        register_secret(token)
        if not (token.isascii() and token.isprintable()):
            raise ConfigError(f"{self.token_file} must hold PiCode's token, and nothing else.")
        return token

    def extension_token(self) -> str:
        return str(self._extension.get("token") or "")

    @property
    def _published(self) -> JsonObject:
        return _read_object(self.folder / "server.json")

    @property
    def _extension(self) -> JsonObject:
        """Empty if the daemon that runs the extension is another than this host's."""
        found, config = _read_object(self.extension_file), self.config
        register_secret(str(found.get("token") or ""))
        url = config.url
        if config.token_file:
            if config.token_file.parent == Path(found.get("ca_file") or "").parent:
                return found
            url = url or _read_object(config.token_file.with_name("server.json")).get("url")
        elif config.name == MAIN:
            return found
        return found if not url or _is_same(url, found.get("url")) else {}


def _is_same(url: str, other: Json) -> bool:
    """Whether two addresses are one daemon's, however each spells this machine."""
    one, another = (_LOOPBACK.sub("//", str(it).lower().rstrip("/")) for it in (url, other))
    return one == another


def _read(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError:
        return ""


def _read_object(path: Path) -> JsonObject:
    """Empty also for a file that the daemon is halfway through writing."""
    try:
        value = json.loads(_read(path))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
