"""What a CLI writes outside its protocol, which is often the only clue to why it died."""

import re

from cognix.plugin import redact

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A log entry's level: first in the line, after a time or a logger's name, in brackets, or a field.
_LEVEL = re.compile(
    r"""(?:^|\d[Zz]?\]? +| [-|] |\[|\blevel"?[=:] ?"?)"""
    r"(trace|debug|info|warn(?:ing)?|error|fatal|critical)\b",
    re.IGNORECASE,
)


def is_routine(line: str) -> bool:
    """Whether a line is a log entry below a warning, which says nothing of why a CLI died."""
    level = _LEVEL.search(line[:100])
    return level is not None and level[1].lower() in ("trace", "debug", "info")


def excerpt(line: str) -> str:
    return str(redact(_ESCAPES.sub("", line[:2000]))[:300])
