"""Each job with the tools that FastMCP makes of the spec, and the shell for what they return.

Claude Code puts a long result in a file, which `jq` then reads. A shorter one goes to the model,
which is taken to read it without a mistake.
"""

import base64
import json
import re
import subprocess

from cognix.testing import CallTool

from .by_shell import AS_TABLE, BY_LABEL, TITLES, UNLABELLED, shell
from .catalogue import FAREWELL, LOG_NAME, TABLE_NAME
from .player import Solution, duplicates_among
from .tracker import GUIDE, KIND_OF, encoded

_LIST, _EDIT = "issueListIssues", "issueEditIssue"
_NUMBERS = "map(.number)"
_SAVED = re.compile(r"/\S+/tool-results/[\w.-]*\w")


def count(prompt: str) -> Solution:
    yield _load(_LIST)
    return sum((yield from _read(_pages(4, labels="bug"), "length")))


def group(prompt: str) -> Solution:
    yield _load(_LIST)
    [counts] = yield from _read(_pages(16), BY_LABEL)
    return counts


def export(prompt: str) -> Solution:
    yield _load(_LIST)
    files = " ".join(_SAVED.search(it)[0] for it in (yield _pages(16)))
    yield from shell(f"jq -sr 'map(.result) | add | {AS_TABLE}' {files} > {TABLE_NAME}")


def duplicates(prompt: str) -> Solution:
    yield _load(_LIST, _EDIT)
    parts = yield from _read(_pages(3, repo="site"), TITLES)
    numbers = duplicates_among(pair for part in parts for pair in part.items())
    yield [_call(_EDIT, repo="site", index=n, state="closed") for n in numbers]


def triage(prompt: str) -> Solution:
    yield _load(_LIST, "issueAddLabel")
    [titles] = yield from _read(_pages(16), UNLABELLED)
    yield [_call("issueAddLabel", index=int(n), labels=[KIND_OF[it]]) for n, it in titles.items()]


def relabel(prompt: str) -> Solution:
    yield _load(_LIST, "issueReplaceLabels")
    pairs = 'map([.number, [.labels[].name] - ["defect"] + ["bug"]])'
    [issues] = yield from _read(_pages(1, labels="defect"), pairs)
    yield [_call("issueReplaceLabels", index=n, labels=labels) for n, labels in issues]


def sweep(prompt: str) -> Solution:
    yield _load(_LIST, "issueCreateComment", _EDIT)
    [numbers] = yield from _read(_pages(1, labels="needs-info"), _NUMBERS)
    comments = [_call("issueCreateComment", index=n, body=FAREWELL) for n in numbers]
    yield [*comments, *(_call(_EDIT, index=n, state="closed") for n in numbers)]


def milestone(prompt: str) -> Solution:
    yield _load(_LIST, "issueCreateMilestone", _EDIT)
    made, page = yield [_call("issueCreateMilestone", title="v2"), *_pages(1, labels="payments")]
    [numbers] = yield from _digest([page], _NUMBERS)
    yield [_call(_EDIT, index=n, milestone=_value(made)["id"]) for n in numbers]


def typo(prompt: str) -> Solution:
    yield _load("repoGetContents", "repoUpdateFile")
    [result] = yield [_call("repoGetContents", filepath=GUIDE)]
    file = _value(result)
    text = base64.b64decode(file["content"]).decode().replace("recieve", "receive")
    yield [_call("repoUpdateFile", filepath=GUIDE, sha=file["sha"], content=encoded(text))]


def attach(prompt: str) -> Solution:
    tool = "issueCreateIssueAttachment"
    _, text = yield [*_load(tool), CallTool("Bash", {"command": f"cat {LOG_NAME}"})]
    yield [_call(tool, index=7, name=LOG_NAME, attachment=f"{text}\n")]


def _load(*tools: str) -> list[CallTool]:
    names = ",".join(f"mcp__gitea__{it}" for it in tools)
    return [CallTool("ToolSearch", {"query": f"select:{names}"})]


def _call(tool: str, **arguments: object) -> CallTool:
    return CallTool(f"mcp__gitea__{tool}", {"owner": "ada", "repo": "shop", **arguments})


def _pages(pages: int, **query: str) -> list[CallTool]:
    return [_call(_LIST, limit=50, page=page + 1, **query) for page in range(pages)]


def _read(calls: list[CallTool], program: str) -> Solution:
    return (yield from _digest((yield calls), program))


def _digest(results: list[str], program: str) -> Solution:
    """What a `jq` program gives for the pages in view, and for those in files."""
    files = [found[0] for it in results if (found := _SAVED.search(it))]
    items = [item for it in results if not _SAVED.search(it) for item in _value(it)["result"]]
    parts = []
    if items:
        parts.append(subprocess.check_output(["jq", program], input=json.dumps(items), text=True))
    if files:
        command = f"jq -sc 'map(.result) | add | {program}' {' '.join(files)}"
        parts.append((yield from shell(command)))
    return [_value(part) for part in parts]


def _value(result: str) -> object:
    """Claude Code may put a reminder after it."""
    return json.JSONDecoder().raw_decode(result)[0]
