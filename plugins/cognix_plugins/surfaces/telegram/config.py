"""The `[telegram]` table of `config.toml`, and the token that it points to."""

import re
from pathlib import Path

from attrs import frozen

from cognix.plugin import ConfigError, JsonObject, config_path, decode_text, register_secret

TOKEN_FILE = "telegram-token"

_TOKEN = re.compile(r"[\w:-]{1,200}", re.ASCII)
_MAX_FILE_BYTES = 4096


@frozen(kw_only=True)
class Config:
    token_file: Path | None = None
    api_url: str = "https://api.telegram.org"
    owner_id: int | None = None

    @property
    def token_path(self) -> Path:
        return self.token_file or config_path().with_name(TOKEN_FILE)

    def read_token(self) -> str:
        try:
            with self.token_path.open("rb") as file:
                token = as_token(decode_text(file.read(_MAX_FILE_BYTES), self.token_path))
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        else:
            if token:
                return token
            problem = "must hold the bot's token and nothing else"
        raise ConfigError(f"{self.token_path} {problem}. `cognix telegram` writes it.")

    def holds(self, token: str) -> bool:
        try:
            return self.read_token() == token
        except ConfigError:
            return False

    def summary(self) -> JsonObject:
        return {
            "token_file": str(self.token_path),
            "api_url": self.api_url,
            "owner_id": self.owner_id,
        }


def as_token(text: str) -> str | None:
    """The token, if the text can be one. From here on it is redacted wherever it turns up."""
    token = text.strip().strip("\"'`")
    if not _TOKEN.fullmatch(token):
        return None
    register_secret(token)
    register_secret(token.rpartition(":")[2])
    return token
