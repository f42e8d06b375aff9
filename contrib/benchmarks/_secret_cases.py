"""Reads the labelled cases in questions/secrets/, and fills in their made-up values.

A line is one case: a text, or a JSON value if it begins with `json `. In a line,

- `⏎` is a line break;
- `‹a20›` is 20 random characters of an alphabet below, and `‹uuid›` is a UUID;
- `«...»` marks a secret;
- `⟪...⟫` is encoded in base64.

A line that begins with `# ` names the group of the cases under it.
"""  # noqa: RUF002

import base64
import contextlib
import json
import random
import re
import string
import uuid
from collections.abc import Callable
from pathlib import Path

from attrs import frozen

from cognix.plugin import Json

FOLDER = Path(__file__).parent / "questions/secrets"

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALPHANUMERIC,
    "b": _ALPHANUMERIC + "+/",
    "u": _ALPHANUMERIC + "-_",
    "w": string.ascii_letters,
    "d": string.digits,
    "n": "123456789",
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "l": string.ascii_lowercase,
    "L": string.ascii_uppercase,
    "c": string.ascii_lowercase + string.digits,
    "C": string.ascii_uppercase + string.digits,
    "t": string.ascii_lowercase + "234567",
    "U": string.ascii_uppercase + "234567",
    "B": "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
}
_TELLING_PIECE = 6
"""A secret is missed if this many of its characters in a row are left."""


@frozen
class Case:
    group: str
    value: Json
    secrets: list[str]

    def is_failed_by(self, redact: Callable[[Json], Json]) -> bool:
        """Whether a piece of a secret is left or, if the case has none, anything has changed."""
        result = redact(self.value)
        if not self.secrets:
            return bool(result != self.value)
        left = json.dumps(result, ensure_ascii=False)
        for run in re.findall(r"[A-Za-z0-9+/]{12,}", left):
            with contextlib.suppress(ValueError):
                left += base64.b64decode(run + "==").decode("latin-1")
        return any(
            secret[start : start + _TELLING_PIECE] in left
            for secret in self.secrets
            for start in range(max(len(secret) - _TELLING_PIECE, 0) + 1)
        )


def read_cases(name: str, seed: int = 0) -> list[Case]:
    generator, group, cases = random.Random(seed), "", []
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            group = line[2:]
            continue
        text = re.sub(r"‹(\w+)›", lambda slot: _fill(slot[1], generator), line.replace("⏎", "\n"))
        secrets = re.findall("«(.*?)»", text)
        text = re.sub("[«»]", "", text)
        text = re.sub("(?s)⟪(.*?)⟫", lambda it: base64.b64encode(it[1].encode()).decode(), text)
        cases.append(Case(group, json.loads(text[5:]) if line[:5] == "json " else text, secrets))
    return cases


def _fill(slot: str, generator: random.Random) -> str:
    if slot == "uuid":
        return str(uuid.UUID(int=generator.getrandbits(128), version=4))
    return "".join(generator.choices(_ALPHABETS[slot[0]], k=int(slot[1:])))
