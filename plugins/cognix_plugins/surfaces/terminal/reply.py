"""A reply or an agent's run, printed as it grows."""

from collections.abc import Callable
from typing import TypeAlias

from cognix.client import Agent, Message, Step
from cognix.plugin import Screen as Link

from .._shared.api import action_of
from .._shared.attached import described
from .._shared.runs import cost, is_steering, verdict_of
from .._shared.sources import Footnotes, address_of, place_of, whole_length
from .screen import AgentScreen, Screen, one_line, styled
from .terminal import Terminal
from .usage import SCREENS

_Ready: TypeAlias = Callable[[str], int]
"""Says how much of a text can be printed now."""

_STEP_ENDINGS = {"done": "", "refused": " (refused)", "failed": " (failed)"}
_RUN_ENDINGS = {
    "completed": ("finished.", "green"),
    "interrupted": ("was interrupted: its work is not complete.", "yellow"),
    "limit": ("was cut short by a usage limit: its work is not complete.", "yellow"),
    "failed": ("failed.", "red"),
}


class Reply:
    """Prints a reply: its answer and sources to `screen`, its thinking and steps to `aside`."""

    def __init__(self, screen: Screen, aside: Screen, *, thinking: bool, prefix: str) -> None:
        self._screen = screen
        self._aside = aside
        self._shows_thinking = thinking
        self._prefix = prefix
        self._streams = screen is not aside and not screen.is_terminal
        self._texts = {"thinking": "", "text": ""}
        self._printed = {"thinking": 0, "text": 0}
        """How many characters of each text have been printed."""
        self._steps: dict[str, Step] = {}
        self._latest = "Working"
        self._footnotes = Footnotes()

    @property
    def verb(self) -> str:
        """What the brain is doing now."""
        running = [s for s in self._steps.values() if s.state == "running" and not _is_retry(s)]
        return running[-1].label if running else self._latest

    def update(self, message: Message) -> None:
        """Print what is new in the message. An unfinished block waits for the rest of it."""
        if new := self._extend("thinking", message.thinking):
            self._latest = "Thinking"
            if "\n" in new:
                self._print_thinking(_closed_length)
        for step in message.steps:
            self._add_step(step)
        if message.outcome:
            self._finish(message)
        elif new := self._extend("text", message.text):
            self._latest = "Writing"
            self._print_thinking()
            if self._streams or "\n" in new:
                self._print_text(whole_length if self._streams else _closed_length)

    def flush(self) -> None:
        """Print what waits for its block to close."""
        self._print_thinking()
        self._print_text()

    def _extend(self, field: str, text: str) -> str:
        new = text[len(self._texts[field]) :]
        self._texts[field] += new
        return new

    def _take(self, field: str, ready: _Ready) -> str:
        rest = self._texts[field][self._printed[field] :]
        taken = rest[: ready(rest)]
        self._printed[field] += len(taken)
        return taken

    def _add_step(self, step: Step) -> None:
        before = self._steps.get(step.id)
        if step == before:
            return
        self._steps[step.id] = step
        if before is None:
            self._latest = "Retrying" if _is_retry(step) else "Working"
            self._print_thinking()
            if not _is_retry(step):
                self._print_text()
        line = self._describe(step)
        if line and (before is None or line != self._describe(before)):
            self._aside.show(line, style="dim", mark="·", group="steps")

    def _finish(self, message: Message) -> None:
        if not message.text.startswith(self._texts["text"][: self._printed["text"]].rstrip()):
            self._printed["text"] = 0  # the last form rewrote what was printed
            self._footnotes = Footnotes()
        self._texts["text"] = message.text
        self.flush()
        if self._streams and message.text and not message.text.endswith("\n"):
            self._screen.stream("\n")
        self._print_sources(message)
        show_links(self._screen, message, self._prefix, group="sources")
        show_files(self._screen, message, self._prefix, group="sources")
        if message.unbacked:
            pages = ", ".join(message.unbacked)
            self._aside.warn(f"The answer cites {pages}, which no tool returned. Check it.")
        if message.unanswered:
            self._aside.show(
                f"The docs do not answer this. It is noted in {self._prefix}gaps.",
                style="yellow",
                mark="?",
            )

    def _print_sources(self, message: Message) -> None:
        lead = "Looked at" if message.unanswered else "Source"
        for source in message.sources:
            place = self._footnotes.mark(source) + place_of(source)
            self._screen.hint(f"{lead}: {place}", group="sources")
            if address := address_of(source):
                self._screen.show_unbroken(f"  {address}", is_joined=True)
        for cited in self._footnotes.without_source(message.sources):
            self._screen.hint(f"Cited: {cited}", group="sources")

    def _with_footnotes(self, text: str) -> str:
        return self._footnotes.number(text)

    def _describe(self, step: Step) -> str:
        """Return the step's line, or nothing if a card or a receipt shows the step."""
        return "" if step.action else _step_line(step)

    def _print_thinking(self, ready: _Ready = len) -> None:
        text = self._take("thinking", ready).strip()
        if text and self._shows_thinking:
            self._aside.show(text, style="dim italic", mark="~")

    def _print_text(self, ready: _Ready = len) -> None:
        text = self._with_footnotes(self._take("text", ready))
        if text and self._streams:
            self._screen.stream(text)
        elif text.strip() and self._screen.is_terminal:
            from .markdown import Markdown

            self._screen.show(Markdown(text))
        elif text.strip():
            self._screen.show(text)


def _closed_length(text: str) -> int:
    from .markdown import closed_length  # its parser is slow to import, and few commands need it

    return closed_length(text)


def show_links(screen: Screen, message: Message, prefix: str, *, group: str) -> None:
    for link in message.links:
        says_what_to_do = message.kind == "handoff" or action_of(link)
        lead = "" if says_what_to_do else "Show me "
        line = styled((f"{lead}{link.title}: ", ""), (link_target(link, prefix), "cyan"))
        screen.show(line, mark="→", group=group)


def show_files(screen: Screen, message: Message, prefix: str, *, group: str) -> None:
    for file in message.files:
        how = "" if message.role == "owner" else f" · {prefix}files save {file.id}"
        screen.show(styled((described(file), ""), (how, "cyan")), mark="▤", group=group)


def link_target(link: Link, prefix: str) -> str:
    if action_id := action_of(link):
        return f"{prefix}{'undo' if link.name == 'undo' else 'show'} {action_id}"
    name = own_screen(link)
    return f"{prefix}{name}" if name else link.url


def own_screen(link: Link) -> str | None:
    """The slash command that a link to one of Cognix's own screens stands for."""
    scheme, _, name = link.url.partition(":")
    return SCREENS.get(name.partition("?")[0]) if scheme == "cognix" else None


def _is_retry(step: Step) -> bool:
    return step.tool == "retry"


def _step_line(step: Step) -> str:
    """Return the step's line, or nothing while the status row shows the step."""
    is_remark = _is_retry(step) or is_steering(step)
    if not (is_remark or step.state in _STEP_ENDINGS):
        return ""
    ending = "" if is_remark else _STEP_ENDINGS[step.state]
    summary = f" · {one_line(step.summary, 200)}" if step.summary else ""
    return f"{step.label}{ending}{summary}"


class AgentOutput(Reply):
    """Prints one run of an agent, under its name."""

    def __init__(self, term: Terminal, agent: Agent, *, thinking: bool) -> None:
        self.agent = agent
        self._agent_screen = screen = AgentScreen(term.screen, lambda: name_of(self.agent))
        super().__init__(screen, screen, thinking=thinking, prefix=term.prefix)

    def _finish(self, message: Message) -> None:
        super()._finish(message)
        ending, style = _RUN_ENDINGS[str(message.outcome)]
        verdict, _, mishaps = (verdict_of(message) or "").partition(", ")
        if mishaps:
            ending = f"{verdict.lower()}, {mishaps}."
            style = "yellow" if style == "green" else style
        spent = cost(self.agent) if self.agent.message == message.id else ""
        remarks = [message.reason, spent and f"It has cost {spent}."]
        self._agent_screen.close(ending, style, reason=" ".join(filter(None, remarks)))

    def remark(self, text: str) -> None:
        """Print a line of Cognix's own about this run."""
        self._agent_screen.show(text, style="cyan", mark="•", group="steps")

    def _with_footnotes(self, text: str) -> str:
        """An agent has no sources."""
        return text

    def _describe(self, step: Step) -> str:
        """Show a step that had a card too, since the card only says that it was allowed."""
        return _step_line(step)


class DetailedAgentOutput(AgentOutput):
    def _describe(self, step: Step) -> str:
        head = _step_line(step) or f"{step.label} ({step.state})"
        details = [step.input, step.diff, step.output]
        return "\n".join([head, *(text.rstrip() for text in details if text and text not in head)])


def name_of(agent: Agent) -> str:
    return one_line(agent.name, 40)
