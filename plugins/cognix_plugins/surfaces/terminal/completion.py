"""What Tab offers: a command, or the card, agent or message that it is for."""

from collections.abc import Callable, Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from .screen import clean, one_line
from .transcript import Transcript
from .usage import USAGE


class Commands(Completer):
    def __init__(self, transcript: Transcript, seen: Callable[[], frozenset[str]]) -> None:
        """`seen` gives the cards that were on the screen before the owner began to type."""
        self._transcript = transcript
        self._seen = seen

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        *before, typed = document.text_before_cursor.split(" ")
        for choice, about in self._choices(before).items():
            if choice.startswith(typed) and (typed or before):
                yield Completion(choice, -len(typed), display_meta=clean(one_line(about)))

    def _choices(self, before: list[str]) -> dict[str, str]:
        cards, seen = self._transcript.cards, self._seen()
        match before:
            case []:
                return {f"/{name}": about for name, (_, about) in USAGE.items()}
            case ["/confirm" | "/deny" | "/show"]:
                return {key: card.title for key, card in cards.items() if key in seen}
            case ["/agents"]:
                return dict.fromkeys(["show", "stop", "rename", "message"], "")
            case ["/agents", _]:
                agents = reversed(self._transcript.agents.values())
                return {agent.id: f"{agent.name} · {agent.state}" for agent in agents}
            case ["/watch"]:
                return dict.fromkeys(
                    ["kinds", "add", "edit", "pause", "resume", "check", "delete"], ""
                )
            case ["/edit"]:
                return dict(reversed(self._transcript.sent.items()))
            case _:
                return {}
