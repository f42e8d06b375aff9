"""The `docs` family: where answers and their sources come from."""

from collections.abc import Sequence

from cognix.plugin import (
    App,
    Call,
    Passage,
    Result,
    Risk,
    Source,
    Tool,
    ToolError,
    ToolFamily,
    hookimpl,
    parameters,
)

_PART_CHARACTERS = 14_000
"""Well inside the gate's bound: a passage that was cut off must not count as a source."""
_PASSAGE_OVERHEAD = 40
_SURE_RESULTS = 3
_RESULT_CHARACTERS = 4000
"""A fourth and a fifth result are given only within this."""


@hookimpl
def cognix_tool_families(app: App) -> list[ToolFamily]:
    async def search(call: Call) -> Result:
        findings = await app.docs.find([call.arguments["query"], *call.arguments.get("also", ())])
        found = list(findings.passages)
        while len(found) > _SURE_RESULTS and sum(len(it.text) for it in found) > _RESULT_CHARACTERS:
            found.pop()
        content = [{"path": it.path, "heading": it.heading, "text": it.text} for it in found]
        if findings.outline:
            content.append({"weak_match": f"If none answers, docs_read one of: {findings.outline}"})
        if findings.note:
            content.append({"note": findings.note})
        summary = f"{len(found)} result{'' if len(found) == 1 else 's'}"
        return Result(content, f"{summary} so far" if findings.note else summary, _sources(found))

    async def read(call: Call) -> Result:
        path, number = call.arguments["path"], int(call.arguments.get("part", 1))
        parts = _parts(await app.docs.read(path) or await app.docs.read(path.partition("#")[0]))
        if not parts:
            raise ToolError("There is no such page. Use a path that docs_search gave.")
        if not 1 <= number <= len(parts):
            raise ToolError(f"That page has parts 1 to {len(parts)}.")
        part, position = parts[number - 1], f"{number} of {len(parts)}"
        sections = [{"heading": passage.heading, "text": passage.text} for passage in part]
        content = {"path": part[0].path, "part": position, "sections": sections}
        return Result(content, f"part {position}" if len(parts) > 1 else "", _sources(part))

    async def gap(call: Call) -> Result:
        return Result("Recorded. Say that you don't know.", gap=call.arguments["question"])

    text = {"type": "string"}
    tools = [
        Tool(
            name="docs_search",
            description="Search the docs. In `also`, put 2-4 rewordings in the docs' own terms.",
            parameters=parameters(
                query=text, also={"type": "array", "items": text}, optional=["also"]
            ),
            risk=Risk.READ,
            run=search,
        ),
        Tool(
            name="docs_read",
            description="Read a page of the docs. A long one comes in parts.",
            parameters=parameters(path=text, part={"type": "integer"}, optional=["part"]),
            risk=Risk.READ,
            run=read,
        ),
        Tool(
            name="docs_gap",
            description="Record a gap in the docs. Needless after [[unknown]].",
            parameters=parameters(question={**text, "minLength": 1}),
            risk=Risk.READ,
            run=gap,
        ),
    ]
    return [ToolFamily("docs", tools)]


def _sources(passages: Sequence[Passage]) -> list[Source]:
    return [Source(passage.path, passage.heading, passage.url) for passage in passages]


def _parts(passages: Sequence[Passage]) -> list[list[Passage]]:
    parts: list[list[Passage]] = []
    room = 0
    for passage in passages:
        size = len(repr(passage)) + _PASSAGE_OVERHEAD
        if size > room:
            parts.append([])
            room = _PART_CHARACTERS
        parts[-1].append(passage)
        room -= size
    return parts
