"""Cards. They are drawn from stored actions, and never from a model's words."""

import json
import re
from collections.abc import Collection, Iterable

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cognix.client import Card, PlanStep
from cognix.plugin import JsonObject

from .._shared.api import diff_of, is_edits, own_words, starts_agent
from .screen import one_line, styled
from .terminal import Terminal

_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_FIELD = re.compile(r"-\w+: ")
_THING_STYLE = "italic cyan"
_ONE_LINE_CALL = 60
_ONE_SCREEN_STEPS = 15
_CHANGE_CHARACTERS = 60


def draw(term: Terminal, card: Card, *, exact: bool = False, skip: Collection[int] = ()) -> None:
    """Print a card whole: however long it is, the scrollback has the rest.

    The call of a change to an app is left out if a diff shows it, unless `exact`.
    """
    body, show = _thing(card), f"{term.prefix}show {card.id}"
    some = "1,3-5" if len(card.steps) >= 5 else str(len(card.steps))
    if card.steps and card.agent and card.state == "pending":
        body += _files(card, skip)
    elif card.steps:
        body += _plan(card, skip)
        what = (
            "files, with their diffs" if card.agent else "steps, with their diffs and exact calls"
        )
        body.append(styled((f"{show} {some} opens {what}.", "dim")))
    elif (card.host or starts_agent(card)) and card.diff and not exact:
        body += [*_diff(card), Text(), styled((f"{show} has the exact call.", "dim"))]
    else:
        body += [_call(card, as_lines=bool(card.agent)), *_diff(card), Text()]
    if card.state == "pending":
        term.shown.add(card.id)
        if card.note:
            body += [styled((card.note, "yellow")), Text()]
        handle = term.handle(card)
        confirm = f"{term.prefix}confirm {handle}"
        for name, label in card.options.items():
            body.append(styled((f"{label}: ", ""), (f"{confirm} --{name}", "magenta")))
        confirm += f" [--skip {some}]" if card.steps[1:] else ""
        deny = f"{term.prefix}deny {handle}{' [REASON]' if card.agent else ''}"
        expiry = f" · expires {term.time(card.expires_at)}" if card.expires_at else ""
        foot = f"{confirm} · {deny}{expiry}"
        term.screen.frame(f"{card.headline}: {own_words(card)}", body, foot, style="magenta")
    else:
        undo = undo_hint(term, card)
        if is_edits(card) and card.note:
            body.append(styled((card.note, "yellow")))
        if undo and card.steps[1:]:
            undo += f" [--only {some}]"
        facts = [verdict(card), card.progress, card.by, undo]
        term.screen.frame(own_words(card), body, " · ".join(filter(None, facts)), style="blue")


def open_steps(term: Terminal, card: Card, positions: Iterable[int]) -> None:
    for position in sorted(positions):
        step = card.steps[position]
        body = [*_thing(step), *([] if card.agent else [_call(step)]), *_diff(step)]
        if step.note:
            body.append(styled((step.note, "yellow")))
        head = f"Step {position + 1} of {len(card.steps)}: {own_words(step)}"
        foot = ": ".join(filter(None, [step.state, step.reason]))
        term.screen.frame(head, body, foot, style="blue")


def _thing(card: Card | PlanStep) -> list[RenderableType]:
    """Anyone may have written its title, so that stands in, where the card's words never do."""
    if not card.thing:
        return []
    lines = [(f"“{card.thing.title}”", _THING_STYLE), (card.thing.url, "cyan")]
    return [Padding.indent(styled((text, style)), 4) for text, style in lines if text]


def _call(card: Card | PlanStep, *, as_lines: bool = False) -> Text:
    arguments = (_as_lines if as_lines else _as_json)(card.call.arguments)
    return styled((card.call.tool, "bold"), (arguments, ""))


def _diff(card: Card | PlanStep) -> list[RenderableType]:
    """The signs have a column of their own, so that a folded line cannot begin with one."""
    table = Table.grid()
    table.add_column(width=1)
    table.add_column(overflow="fold")
    for line in diff_of(card).split("\n"):
        style = _DIFF_STYLES.get(line[:1], "")
        table.add_row(styled((line[:1], style)), styled((line[1:], style)))
    return [Text(), table] if card.diff else []


def _plan(card: Card, skip: Collection[int]) -> list[RenderableType]:
    """The counts come again under a long list, which has pushed them off the screen."""
    counts = [*(styled((line, "bold")) for line in card.counts), Text()]
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", style="dim")
    table.add_column(overflow="fold")
    for position, step in enumerate(card.steps):
        state = "skipped" if position in skip else step.state
        table.add_row(f"{position + 1}.", _step_line(step, state))
    return [*counts, table, Text(), *(counts if len(card.steps) > _ONE_SCREEN_STEPS else ())]


def _files(card: Card, skip: Collection[int]) -> list[RenderableType]:
    """An agent's edits: the whole diff, by file, and then the counts."""
    body: list[RenderableType] = []
    for position, step in enumerate(card.steps):
        is_out = position in skip or step.state == "skipped"
        head = f"{position + 1}. {'[skipped] ' * is_out}{step.title}"
        body.append(styled((head, "bold"), (f" {step.reason}" if step.reason else "", "yellow")))
        body += [*_diff(step)[1:], Text()]
    return [*body, *(styled((line, "bold")) for line in card.counts)]


def _step_line(step: PlanStep, state: str) -> Text:
    """The end of its link tells apart two things with one title."""
    url = step.thing and step.thing.url
    if state == "pending":
        state = "" if step.reversible else "no Undo"
    return styled(
        (f"[{state}] " if state else "", "yellow"),
        (own_words(step), ""),
        (f" “{step.thing.title}”" if step.thing else "", _THING_STYLE),
        (f" {'/'.join(url.split('/')[3:][-2:])}" if url else "", "cyan"),
        (f" {one_line(_gist(step), _CHANGE_CHARACTERS)}", "dim"),
    )


def _gist(step: PlanStep) -> str:
    """What it adds, or else the plain fields that it removes."""
    lines = diff_of(step).split("\n")
    added, removed = ([line for line in lines if line.startswith(sign)] for sign in "+-")
    fields = [line[1:] for line in removed if _FIELD.match(line)]
    return f"removes {', '.join(fields)}" if fields and not added else " ".join(added or removed)


def verdict(card: Card) -> str:
    return ": ".join(filter(None, [card.headline, card.reason]))


def undo_hint(term: Terminal, card: Card) -> str:
    return f"{term.prefix}undo {card.id}" if card.can_undo else ""


def _as_json(arguments: JsonObject) -> str:
    indent = 2 if len(json.dumps(arguments, ensure_ascii=False)) > _ONE_LINE_CALL else None
    return f" {json.dumps(arguments, ensure_ascii=False, indent=indent)}"


def _as_lines(arguments: JsonObject) -> str:
    """An agent's command as the shell will get it, with no JSON escapes to see through."""
    lines = []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(f"{name}: {text}".replace("\n", "\n    "))
    return "".join(f"\n{line}" for line in lines)
