"""For agents that attach the file behind any `@path` in a prompt, and cannot be told not to."""

import re

_MENTION = re.compile(
    r"""
    (?<![a-z0-9_])                          # not in an email address
    @
    (?![a-z0-9][a-z0-9_/-]*[.,:;!?)`]?      # not a plain name: the working folder is empty
       (?:[ \n]|\Z))
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def defuse(prompt: str) -> str:
    """Replace each `@` that could name a file with one that only looks the same."""
    return _MENTION.sub("\N{FULLWIDTH COMMERCIAL AT}", prompt)
