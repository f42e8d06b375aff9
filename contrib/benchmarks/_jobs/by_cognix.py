"""Each job with Cognix's tools."""

import json
import re

from cognix.testing import CallTool

from .catalogue import FAREWELL, TABLE_NAME
from .player import Solution, duplicates_among
from .tracker import GUIDE, KIND_OF, SHOP, SITE


def script(*lines: str) -> Solution:
    [result] = yield [CallTool("script_run", {"code": "\n".join(lines)})]
    return json.loads(result).get("untrusted_data")


def count(prompt: str) -> Solution:
    return (yield from script(f"len(pages('{SHOP}/issues', {{'labels': 'bug'}}))"))


def group(prompt: str) -> Solution:
    return (
        yield from script(
            "from collections import Counter",
            f"Counter(l['name'] for i in pages('{SHOP}/issues') for l in i['labels'])",
        )
    )


def export(prompt: str) -> Solution:
    yield from script(
        f"save('{TABLE_NAME}', [{{'number': i['number'], 'title': i['title'],",
        " 'labels': ' '.join(sorted(l['name'] for l in i['labels']))}",
        f" for i in pages('{SHOP}/issues')])",
    )


def duplicates(prompt: str) -> Solution:
    titles = yield from script(f"{{i['number']: i['title'] for i in pages('{SITE}/issues')}}")
    yield from script(
        f"for n in {duplicates_among(titles.items())}:",
        f" api('PATCH', f'{SITE}/issues/{{n}}', body={{'state': 'closed'}})",
    )


def triage(prompt: str) -> Solution:
    titles = yield from script(
        f"{{i['number']: i['title'] for i in pages('{SHOP}/issues') if not i['labels']}}"
    )
    yield from script(
        f"for n, l in {[(int(n), KIND_OF[title]) for n, title in titles.items()]}:",
        f" api('POST', f'{SHOP}/issues/{{n}}/labels', body={{'labels': [l]}})",
    )


def relabel(prompt: str) -> Solution:
    yield from script(
        _each("defect"),
        " names = [l['name'].replace('defect', 'bug') for l in i['labels']]",
        f" api('PUT', {_issue('/labels')}, body={{'labels': names}})",
    )


def sweep(prompt: str) -> Solution:
    yield from script(
        _each("needs-info"),
        f" api('POST', {_issue('/comments')}, body={{'body': '{FAREWELL}'}})",
        f" api('PATCH', {_issue()}, body={{'state': 'closed'}})",
    )


def milestone(prompt: str) -> Solution:
    call = {"method": "POST", "path": f"{SHOP}/milestones", "body": {"title": "v2"}}
    [result] = yield [CallTool("api_call", call)]
    made = json.loads(result)["untrusted_data"]["body"]["id"]
    yield from script(_each("payments"), f" api('PATCH', {_issue()}, body={{'milestone': {made}}})")


def typo(prompt: str) -> Solution:
    yield from script(
        "import base64",
        f"p = '{SHOP}/contents/{GUIDE}'",
        "f = api('GET', p)",
        "t = base64.b64decode(f['content']).replace(b'recieve', b'receive')",
        "api('PUT', p, body={'sha': f['sha'], 'content': base64.b64encode(t).decode()})",
    )


def attach(prompt: str) -> Solution:
    files = {"attachment": re.findall(r"\bfile_\w+", prompt)[0]}
    path = f"{SHOP}/issues/7/assets"
    yield [CallTool("api_call", {"method": "POST", "path": path, "files": files})]


def _each(label: str) -> str:
    return f"for i in pages('{SHOP}/issues', {{'labels': '{label}'}}):"


def _issue(below: str = "") -> str:
    return f"f\"{SHOP}/issues/{{i['number']}}{below}\""
