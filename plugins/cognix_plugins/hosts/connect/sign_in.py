"""Takes an app's token at a hidden prompt, and keeps it only once the app has accepted it."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
from attrs import define, evolve

from cognix.plugin import ConfigError, HostConfig, config_path, visible

from ..openapi.calls import auth
from ..openapi.editing import replace_file
from . import review, table


@define
class TokenPrompt:
    """`config` is the host with the token that was typed last, or else with its own."""

    config: HostConfig
    _files: contextlib.ExitStack
    _typed: Path | None = None

    def ask(self, what: str, *, was_refused: bool) -> bool:
        """Whether the owner gave a token to try."""
        if not review.has_terminal():
            return False
        if was_refused:
            click.echo(f"The app did not accept {'that' if self._typed else 'the saved'} {what}.")
        while True:
            question = f"The app's {what} (it stays hidden; Enter to go on without)"
            text = click.prompt(question, hide_input=True, default="", show_default=False)
            if not text.strip():
                return False
            self._typed = file = self._typed or self._new_file()
            replace_file(file, text.strip() + "\n")
            self.config = evolve(self.config, token_file=file)
            try:
                if auth.credential(file, "basic" if ":" in text else "bearer"):
                    return True
            except ConfigError as error:
                click.echo(visible(str(error).replace(str(file), "That")))

    @property
    def has_token(self) -> bool:
        return self._typed is not None

    def save(self, file: Path) -> None:
        assert self._typed
        if file.exists():
            file.chmod(0o600)
        replace_file(file, self._typed.read_text(encoding="utf-8"))

    def _new_file(self) -> Path:
        """Beside the config, where no agent can read it."""
        table.make_folder()
        folder = tempfile.TemporaryDirectory(prefix=".token-", dir=config_path().parent)
        return Path(self._files.enter_context(folder), "token")


@contextlib.contextmanager
def token_prompt(config: HostConfig) -> Iterator[TokenPrompt]:
    with contextlib.ExitStack() as files:
        yield TokenPrompt(config, files)
