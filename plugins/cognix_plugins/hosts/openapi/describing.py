"""What a spec says in words, as pages for the docs search."""

import re
from collections.abc import Iterable

from .spec.operations import Operation, Spec


def pages(spec: Spec) -> dict[str, str]:
    """An overview, and a page for each tag with a section for each operation that has words."""
    groups: dict[str, list[Operation]] = {tag: [] for tag in spec.tags}
    for operation in spec.operations:
        if operation.summary or operation.description:
            first = operation.path.strip("/").partition("/")[0]
            groups.setdefault(next(iter(operation.tags), first), []).append(operation)
    found = {}
    if spec.introduction:
        found["overview.md"] = f"# {spec.title or 'Overview'}\n\n{spec.introduction}"
    for tag, operations in groups.items():
        if operations or spec.tags.get(tag):
            name = re.sub(r"\W+", "-", tag.lower()).strip("-")[:80] or "other"
            text = page(tag, spec.tags.get(tag, ""), operations)
            found[f"{name}.md"] = f"{found.get(f'{name}.md', '')}\n\n{text}".strip()
    return found


def page(title: str, about: str, operations: Iterable[Operation]) -> str:
    return "\n\n".join([f"# {title}", about, *map(_section, operations)])


def _section(operation: Operation) -> str:
    """Its description is one line, which must not read as a heading or open a code block."""
    summary, text = operation.summary, operation.description
    heading = operation.name if text.startswith(summary) and len(summary) > 80 else summary
    call = f"`{operation}`{' (deprecated)' if operation.deprecated else ''}"
    return f"## {heading or operation}\n\n{call} {text if text != heading else ''}"
