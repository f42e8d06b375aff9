"""One reply, printed as it grows."""

from cognix.plugin import JsonObject

from .._shared.records import place_of
from .markdown import Markdown, closed_length
from .screen import Screen, one_line, styled
from .usage import SCREENS

_STEP_ENDINGS = {"done": "", "refused": " (refused)", "failed": " (failed)"}


class _Growing:
    """A text that arrives in pieces, which may repeat, and is taken from the front."""

    def __init__(self) -> None:
        self.text = ""
        self._taken = 0

    def add(self, offset: int, piece: str) -> str:
        """Returns what is new. A piece past the end is dropped: its saved copy will follow."""
        new = piece[len(self.text) - offset :] if offset <= len(self.text) else ""
        self.text += new
        return new

    def replace(self, text: str) -> None:
        """Adopt the last form. If that rewrote what was taken, it is all to be taken again."""
        if not text.startswith(self.text[: self._taken].rstrip()):
            self._taken = 0
        self.text = text

    def take(self, *, whole_blocks: bool = False) -> str:
        rest = self.text[self._taken :]
        taken = rest[: closed_length(rest)] if whole_blocks else rest
        self._taken += len(taken)
        return taken


class Reply:
    """The answer and its sources go to `screen`; the work that led to it goes to `aside`."""

    def __init__(self, screen: Screen, aside: Screen, *, thinking: bool, prefix: str) -> None:
        self._screen = screen
        self._aside = aside
        self._shows_thinking = thinking
        self._prefix = prefix
        self._streams = screen is not aside and not screen.is_terminal
        self._text = _Growing()
        self._thinking = _Growing()
        self._steps: dict[str, JsonObject] = {}
        self._latest = "Working"

    @property
    def verb(self) -> str:
        """What the brain is doing now."""
        running = [s for s in self._steps.values() if s["state"] == "running" and not _is_retry(s)]
        return str(running[-1]["label"]) if running else self._latest

    def add_text(self, field: str, offset: int, piece: str) -> None:
        if field == "thinking" and (new := self._thinking.add(offset, piece)):
            self._latest = "Thinking"
            if "\n" in new:
                self._print_thinking(whole_blocks=True)
        elif field == "text" and (new := self._text.add(offset, piece)):
            self._latest = "Writing"
            self._print_thinking()
            if self._streams or "\n" in new:
                self._print_text(whole_blocks=not self._streams)

    def add_step(self, step: JsonObject) -> None:
        before = self._steps.get(step["id"])
        self._steps[step["id"]] = step
        if before is None:
            self._latest = "Retrying" if _is_retry(step) else "Working"
            self._print_thinking()
            if not _is_retry(step):
                self._print_text()
        line = self._describe(step)
        if line and (before is None or line != self._describe(before)):
            self._aside.show(line, style="dim", mark="·", group="steps")

    def catch_up(self, message: JsonObject) -> None:
        """Take in all that a stored message holds."""
        self.add_text("thinking", 0, message["thinking"] or "")
        for step in message["steps"]:
            self.add_step(step)
        if message["outcome"] is None:
            self.add_text("text", 0, message["text"])

    def flush(self) -> None:
        """Print what waits for its block to close."""
        self._print_thinking()
        self._print_text()

    def finish(self, message: JsonObject) -> None:
        self.catch_up(message)
        self._text.replace(message["text"])
        self.flush()
        if self._streams and message["text"] and not message["text"].endswith("\n"):
            self._screen.stream("\n")
        lead = "Looked at" if message["unanswered"] else "Source"
        for source in message["sources"]:
            self._screen.hint(f"{lead}: {place_of(source)}", group="sources")
        show_links(self._screen, message, self._prefix, group="sources")
        if message["unbacked"]:
            pages = ", ".join(message["unbacked"])
            self._aside.warn(f"The answer cites {pages}, which no tool returned. Check it.")
        if message["unanswered"]:
            self._aside.show(
                f"The docs do not answer this. It is noted in {self._prefix}gaps.",
                style="yellow",
                mark="?",
            )

    def _describe(self, step: JsonObject) -> str:
        """Empty if a card or a receipt speaks for the step."""
        return "" if step["action"] else step_line(step)

    def _print_thinking(self, *, whole_blocks: bool = False) -> None:
        text = self._thinking.take(whole_blocks=whole_blocks).strip()
        if text and self._shows_thinking:
            self._aside.show(text, style="dim italic", mark="~")

    def _print_text(self, *, whole_blocks: bool = False) -> None:
        text = self._text.take(whole_blocks=whole_blocks)
        if text and self._streams:
            self._screen.stream(text)
        elif text.strip():
            self._screen.show(Markdown(text) if self._screen.is_terminal else text)


def show_links(screen: Screen, message: JsonObject, prefix: str, *, group: str) -> None:
    lead = "" if message.get("kind") == "handoff" else "Show me "  # those titles say what to do
    for link in message["links"]:
        line = styled((f"{lead}{link['title']}: ", ""), (link_target(link, prefix), "cyan"))
        screen.show(line, mark="→", group=group)


def link_target(link: JsonObject, prefix: str) -> str:
    name = own_screen(link)
    return f"{prefix}{name}" if name else str(link["url"])


def own_screen(link: JsonObject) -> str | None:
    """The slash command that a link to one of Cognix's own screens stands for."""
    scheme, _, name = str(link["url"]).partition(":")
    return SCREENS.get(name) if scheme == "cognix" else None


def _is_retry(step: JsonObject) -> bool:
    return bool(step["tool"] == "retry")


def step_line(step: JsonObject) -> str:
    """Empty while the status line speaks for the step."""
    if not (_is_retry(step) or step["state"] in _STEP_ENDINGS):
        return ""
    ending = "" if _is_retry(step) else _STEP_ENDINGS[step["state"]]
    summary = f" · {one_line(step['summary'], 200)}" if step["summary"] else ""
    return f"{step['label']}{ending}{summary}"
