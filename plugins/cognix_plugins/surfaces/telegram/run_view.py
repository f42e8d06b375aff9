"""How an agent's run looks in Telegram. All that is Cognix's stands above the agent's own words."""

from cognix.client import Agent, Card, Message, Step

from .._shared.api import steps_in
from .._shared.runs import cost, is_steering, standing, verdict_of
from . import cards
from .markdown import render
from .post import Button, Post, posts
from .text import Text, join, units

_STEPS, _FILES, _STEERINGS = 5, 10, 3
_LINE_CHARACTERS, _WORDS_CHARACTERS = 80, 300
_ANSWER_CHARACTERS, _ANSWER_SPANS = 1200, 60
_MARKS = {"done": "✓", "failed": "✗", "refused": "⊘"}


def draw(run: Message, agent: Agent, edits: Card | None) -> Post:
    """With the answer if that fits; `long_answer` has it otherwise."""
    is_latest = agent.message == run.id
    state = verdict_of(run) or standing(agent)
    asked = run.context.get("asked", "") if isinstance(run.context, dict) else ""
    facts: list[Text | str] = [
        Text.styled(f"🤖 {agent.name}", "bold"),
        state,
        cost(agent) if is_latest else "",
    ]
    follow_up = is_latest and agent.follow_up
    head: list[Text | str] = [
        join(" · ", facts),
        Text.styled(_cut(asked), "italic"),
        _cut(run.reason or "", _WORDS_CHARACTERS),
        f"Then Cognix goes on with: {_cut(follow_up, _WORDS_CHARACTERS)}" if follow_up else "",
    ]
    hint = "Reply to this message to steer it." if run.is_running else ""
    answer = Text() if run.is_running else _short_answer(run) or Text("Its answer is below.")
    parts = [join("\n", head), _steps(run), _edits(edits), Text.styled(hint, "italic"), answer]
    buttons = [Button("Stop the agent", "halt", run.id)] if run.is_running else []
    if edits and steps_in(edits, "applied"):
        buttons += [*undo_buttons(edits), Button("Show the diff", "diff", edits.id)]
    if is_latest and agent.copy and edits and edits.state in ("expired", "refused"):
        buttons += [
            Button("Review its edits", "review", run.id),
            Button("Drop its copy", "drop", run.id),
        ]
    pieces = posts(join("\n\n", parts))
    if pieces[1:]:  # the answer must stay whole
        pieces = posts(join("\n\n", [head[0], answer]))
    return Post(pieces[0].text, buttons)


def long_answer(run: Message, name: str) -> list[Post]:
    """What the agent wrote, if the message of its run has no room for that."""
    if _short_answer(run) is not None:
        return []
    return posts(join("\n\n", [Text.styled(f"🤖 {name}", "bold"), render(run.text)]))


def undo_buttons(card: Card) -> list[Button]:
    if not card.can_undo:
        return []
    has_files = card.agent and len(steps_in(card, "applied")) > 1
    one = [Button("Undo one file", "pick", card.id)] if has_files else []
    return [Button(card.buttons["undo"], "undo", card.id), *one]


def file_buttons(edits: Card) -> list[Button]:
    applied = sorted(at for at in steps_in(edits, "applied") if edits.steps[at].reversible)
    return [
        Button(
            f"↩ {at + 1}. {edits.steps[at].title.rpartition('/')[2]}", "back", f"{edits.id}:{at}"
        )
        for at in applied[: cards.MOST_STEPS]
    ]


def diff(edits: Card) -> list[Post]:
    steps = (
        cards.step_text(at + 1, step) for at, step in enumerate(edits.steps[: cards.MOST_STEPS])
    )
    pieces = posts(join("\n\n", steps))
    if pieces[cards.CARD_MESSAGES :] or edits.steps[cards.MOST_STEPS :]:
        rest = f"That is only the start. `cognix show {edits.id} all` has the whole diff."
        return [*pieces[: cards.CARD_MESSAGES], *posts(rest)]
    return pieces


def _short_answer(run: Message) -> Text | None:
    if len(run.text) > _ANSWER_CHARACTERS:
        return None
    text = render(run.text) if run.text.strip() else Text()
    fits = units(text.plain) <= _ANSWER_CHARACTERS and len(text.spans) <= _ANSWER_SPANS
    return text if fits else None


def _steps(run: Message) -> Text:
    """The latest, which stand for the receipts of its requests, and what the owner has told it."""
    work = [step for step in run.steps if not is_steering(step)]
    earlier = f"{len(work) - _STEPS:,} earlier, then:" if work[_STEPS:] else ""
    said = [f"{_cut(it.label)} · {it.summary}" for it in run.steps if is_steering(it)]
    return join("\n", [earlier, *map(_step, work[-_STEPS:]), *said[-_STEERINGS:]])


def _step(step: Step) -> Text:
    """The agent wrote its label. In code, Telegram makes no link or command of that."""
    return join(" ", [_MARKS.get(step.state, "⏳"), Text.styled(_cut(step.label), "code")])


def _edits(edits: Card | None) -> Text:
    if not edits:
        return Text()
    if edits.state == "pending":
        return Text.styled(f"Waiting for your review, below: {', '.join(edits.counts)}.", "bold")
    lines = [
        join(
            " ",
            [
                Text.styled(_cut(it.title, 50), "code"),
                "" if it.state == "applied" else f"({it.state})",
            ],
        )
        for it in edits.steps[:_FILES]
        if steps_in(edits, "applied")
    ]
    more = f"and {len(edits.steps) - _FILES:,} more" if lines and edits.steps[_FILES:] else ""
    head = Text.styled(f"Its edits: {edits.progress or edits.headline}", "bold")
    note = edits.note if steps_in(edits, "applied") | steps_in(edits, "undone") else ""
    reason = _cut(edits.reason or "", _WORDS_CHARACTERS)
    return join("\n", [head, *lines, more, reason, _cut(note, 2 * _WORDS_CHARACTERS)])


def _cut(text: str, most: int = _LINE_CHARACTERS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
