"""A first classes file, guessed from a spec's words.

A guess may add a card or close an operation. It never picks class 1, and gives class 0 only to a
GET that shows no sign of acting. It never writes `volatile` or `linkable`, which excuse a check.
"""

import json
import re
from collections.abc import Sequence

from attrs import frozen

from cognix.plugin import Json, JsonObject, Risk, visible

from ..classes.rules import FieldRule, Rule
from ..spec.grammar import DELETES
from ..spec.operations import Operation
from . import fields, hiding, purposes
from .signs import Layout, Signs

TITLE = "# What Cognix may do in this app. Each class was drafted from the spec: review them all."
PROBABLY_A_READ = "probably a read"

_HEADER = f"""\
{TITLE}
#
#   0  reads: runs at once           2  consequential: you confirm a card first
#   1  reversible: runs, with Undo   3  never: refused, as is anything with no class
#
# Edits apply at once. `cognix classes check` finds operations with no class.

[classes]
"""


@frozen
class Guess:
    operation: Operation
    rule: Rule
    reason: str = ""

    @property
    def risk(self) -> Risk:
        return self.rule.risk

    @property
    def probably_reads(self) -> bool:
        return self.reason.startswith(PROBABLY_A_READ)

    def __str__(self) -> str:
        """Its line in a classes file."""
        table = {
            "class": int(self.risk),
            "fields": {it.name: field_value(it) for it in self.rule.fields},
            "hide": list(self.rule.hide),
        }
        table = {key: value for key, value in table.items() if value or key == "class"}
        line = f"{to_toml(str(self.operation))} = {to_toml(table)}"
        remark = ": ".join(filter(None, [self.operation.summary[:80].rstrip("."), self.reason]))
        return f"{line}  # {visible(remark)}" if remark else line


def guess(operations: Sequence[Operation]) -> list[Guess]:
    """A guess for each operation. Those that differ only in a placeholder's name share one."""
    found: dict[str, Guess] = {}
    layout = Layout(operations)
    for operation in operations:
        new = _guess(operation, Signs(operation, layout))
        key = operation.identity
        found[key] = max(found.get(key, new), new, key=lambda it: it.risk)
    return list(found.values())


def render(guesses: Sequence[Guess]) -> str:
    return _HEADER + "".join(f"{it}\n" for it in guesses)


def field_value(rule: FieldRule) -> JsonObject:
    """A field's rule as a classes file has it."""
    return {"class": int(rule.risk)} | ({"unless": list(rule.unless)} if rule.unless else {})


def to_toml(value: Json) -> str:
    """A value on one line. A table that has only a class is that number."""
    if isinstance(value, dict):
        if value.keys() == {"class"} and isinstance(value["class"], int):
            return str(value["class"])
        pairs = (f"{_key(name)} = {to_toml(it)}" for name, it in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(to_toml, value))}]"
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\ud800-\udfff]", "\ufffd", text).replace("\x7f", r"\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else to_toml(name)


def _guess(operation: Operation, signs: Signs) -> Guess:
    if word := purposes.credential(signs):
        return Guess(operation, Rule(Risk.NEVER), f'may involve secrets ("{word}")')
    if name := hiding.only_secret(operation.reply):
        return Guess(operation, Rule(Risk.NEVER), f'may involve secrets (returns "{name}")')

    hide = hiding.hidden(operation, signs.place, signs.on_item)
    risk, reason = _weigh_get(signs) if operation.method == "GET" else _weigh_change(signs)
    if risk is Risk.NEVER:
        return Guess(operation, Rule(risk), reason)
    reads = risk is Risk.READ or reason.startswith(PROBABLY_A_READ)
    if reads and not hide and (word := hiding.may_hold_secrets(operation, signs.place)):
        risk, reason, reads = Risk.CONSEQUENTIAL, f'a read that may hold secrets ("{word}")', False
    # A probable read keeps its fields of class 2, which count once the owner has lowered it.
    raising = [it for it in fields.raising(operation, reads) if reads or it.risk > risk]
    return Guess(operation, Rule(risk, raising, hide=hide), reason)


def _weigh_get(signs: Signs) -> tuple[Risk, str]:
    sure = signs.says_act() or fields.always_acting(signs.operation)
    if not (sign := sure or signs.hints_act()):
        if signs.is_free_form():
            return Risk.CONSEQUENTIAL, "takes a free-form query or address"
        return Risk.READ, ""
    reads = not sure and (signs.says_read or signs.answers_a_list)
    reason = purposes.why_closed(signs)
    if reason and (not reads or (sign in signs.last and (sign in reason or sign in DELETES))):
        return Risk.NEVER, reason  # a likely read is closed only for the verb that it ends in
    if reads and _is_bounded(signs):
        return Risk.CONSEQUENTIAL, f'{PROBABLY_A_READ}, but for "{sign}"'
    return Risk.CONSEQUENTIAL, f'a GET that may change something ("{sign}")'


def _weigh_change(signs: Signs) -> tuple[Risk, str]:
    if reason := purposes.why_closed(signs):
        return Risk.NEVER, reason
    return Risk.CONSEQUENTIAL, PROBABLY_A_READ if signs.posts_a_read and _is_bounded(signs) else ""


def _is_bounded(signs: Signs) -> bool:
    return not (signs.is_free_form() or fields.takes_free_form(signs.operation))
