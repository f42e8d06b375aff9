"""What a CLI sent to the model, in the same terms for every dialect."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

Json = dict[str, Any]


@attrs.frozen
class Conversation:
    """What a dialect reads from the body of a request."""

    tools: list[str]
    system: str
    prompt: str
    results: list[str]


@attrs.frozen
class ModelRequest:
    """One request to the model."""

    dialect: str
    """`anthropic`, `chat` or `responses`."""
    path: str
    """The path, without its query."""
    headers: Mapping[str, str] = attrs.field(repr=False)
    """The headers, with their names in lower case."""
    body: Json = attrs.field(repr=False)
    size: int
    """The length of the body in bytes."""
    tools: list[str]
    """The names on offer. A tool inside a namespace is `<namespace>__<name>`."""
    system: str = attrs.field(repr=False)
    prompt: str
    """The text of the last user message that has any."""
    results: list[str]
    """The text of each tool result, oldest first."""

    @property
    def text(self) -> str:
        """Every string in the body, one to a line: the place to look for a leak."""
        return "\n".join(_strings(self.body))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def text_of(content: str | list[Json] | None) -> str:
    """Return the text of a message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or [] if "text" in block)


def texts_by(messages: list[Json], *roles: str) -> list[str]:
    """Return the text of each message that has some and comes from one of `roles`."""
    texts = (text_of(each.get("content")) for each in messages if each.get("role") in roles)
    return [text for text in texts if text]


def last_prompt(messages: list[Json]) -> str:
    return next(reversed(texts_by(messages, "user")), "")


def offered_name(name: str, offered: list[str]) -> str:
    """Return the name under which a tool was offered, or `name` if it was not.

    Only a whole prefix is skipped, so that `read` is never taken for `cognix_docs_read`.
    """
    for prefix in ("", "(mcp_+)?cognix_+", ".+__"):
        for candidate in offered:
            if re.fullmatch(prefix + re.escape(name), candidate):
                return candidate
    return name
