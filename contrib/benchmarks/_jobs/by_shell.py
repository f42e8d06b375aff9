"""Each job with Claude Code's shell, `curl` and `jq`. `$GITEA` is the API, `$TOKEN` its token."""

import json

from cognix.testing import CallTool

from .catalogue import FAREWELL, LOG_NAME, TABLE_NAME
from .player import Solution, duplicates_among
from .tracker import GUIDE, KIND_OF, SHOP, SITE

BY_LABEL = "[.[].labels[].name] | group_by(.) | map({(.[0]): length}) | add"
AS_TABLE = (
    '["number","title","labels"], (.[] | [.number, .title, ([.labels[].name] | sort | join(" "))])'
    " | @csv"
)
TITLES = "map({(.number | tostring): .title}) | add"
UNLABELLED = f"map(select(.labels == [])) | {TITLES}"

_CURL = 'curl -sSf -H "Authorization: token $TOKEN"'
_SEND = f"{_CURL} -o /dev/null"


def shell(command: str) -> Solution:
    [result] = yield [CallTool("Bash", {"command": command})]
    return result


def count(prompt: str) -> Solution:
    url = f"$GITEA{SHOP}/issues?labels=bug&limit=1"
    return int((yield from shell(f"{_SEND} -w '%header{{x-total-count}}' \"{url}\"")))


def group(prompt: str) -> Solution:
    return json.loads((yield from shell(f"{_list(SHOP, 20)} | jq -sc 'add | {BY_LABEL}'")))


def export(prompt: str) -> Solution:
    yield from shell(f"{_list(SHOP, 20)} | jq -sr 'add | {AS_TABLE}' > {TABLE_NAME}")


def duplicates(prompt: str) -> Solution:
    titles = json.loads((yield from shell(f"{_list(SITE, 3)} | jq -sc 'add | {TITLES}'")))
    numbers = ",".join(map(str, duplicates_among(titles.items())))
    closed = '\'{"state":"closed"}\''
    yield from shell(f'{_SEND} -X PATCH --json {closed} "$GITEA{SITE}/issues/{{{numbers}}}"')


def triage(prompt: str) -> Solution:
    titles = json.loads((yield from shell(f"{_list(SHOP, 20)} | jq -sc 'add | {UNLABELLED}'")))
    pairs = " ".join(f"{number}:{KIND_OF[title]}" for number, title in titles.items())
    yield from shell(
        f"for p in {pairs}; do {_SEND} "
        r'--json "{\"labels\":[\"${p#*:}\"]}" '
        f'"$GITEA{SHOP}/issues/${{p%:*}}/labels"; done'
    )


def relabel(prompt: str) -> Solution:
    line = r'"\(.number) \({labels: ([.labels[].name] - ["defect"] + ["bug"])})"'
    yield from shell(
        f"{_list(SHOP, 1, 'defect')} | jq -r '.[] | {line}' | while read -r n b; do "
        f'{_SEND} -X PUT --json "$b" "$GITEA{SHOP}/issues/$n/labels"; done'
    )


def sweep(prompt: str) -> Solution:
    yield from shell(
        f"for n in $({_list(SHOP, 1, 'needs-info')} | jq '.[].number'); do "
        f"""{_SEND} --json '{{"body":"{FAREWELL}"}}' "$GITEA{SHOP}/issues/$n/comments"; """
        f"""{_SEND} -X PATCH --json '{{"state":"closed"}}' "$GITEA{SHOP}/issues/$n"; done"""
    )


def milestone(prompt: str) -> Solution:
    yield from shell(
        f"""m=$({_CURL} --json '{{"title":"v2"}}' "$GITEA{SHOP}/milestones" """
        "| jq -c '{milestone: .id}'); "
        f"for n in $({_list(SHOP, 1, 'payments')} | jq '.[].number'); do "
        f'{_SEND} -X PATCH --json "$m" "$GITEA{SHOP}/issues/$n"; done'
    )


def typo(prompt: str) -> Solution:
    edit = '{sha, content: (.content | @base64d | gsub("recieve"; "receive") | @base64)}'
    yield from shell(
        f'u="$GITEA{SHOP}/contents/{GUIDE}"; '
        f"""{_CURL} "$u" | jq '{edit}' | {_SEND} -X PUT --json @- "$u\""""
    )


def attach(prompt: str) -> Solution:
    yield from shell(f'{_SEND} -F attachment=@{LOG_NAME} "$GITEA{SHOP}/issues/7/assets"')


def _list(repo: str, pages: int, label: str = "") -> str:
    query = f"labels={label}&" if label else ""
    return f'{_CURL} "$GITEA{repo}/issues?{query}limit=50&page=[1-{pages}]"'
