"""What is in Gitea: two repositories of made-up issues, how to read them and how to reset them."""

import base64
import itertools
import random
from collections.abc import Iterator
from typing import Any

import httpx2
from attrs import Factory, define

SHOP, SITE = "/repos/ada/shop", "/repos/ada/site"
PAGE_SIZE = 50
GUIDE = "docs/guide/install.md"
LABELS = ["bug", "feature", "docs", "question", "defect", "needs-info", "payments", "ui", "api"]

_PARTS = "cart checkout search login invoice profile wishlist catalog coupon review export menu"
_KINDS = {
    "bug": "The {} page crashes on save",
    "feature": "Add a dark theme to the {} page",
    "docs": "Explain the {} page in the manual",
    "question": "How do I translate the {} page?",
}
_FAULTS = [
    ("The {} page is slow to load", "Loading the {} page takes ages"),
    ("The {} page is blank in Safari", "Safari shows nothing on the {} page"),
    ("Text overlaps on the {} page", "Words run into each other on the {} page"),
    *((f"The {{}} page {it}", "") for it in ("has no title", "loses focus", "prints badly")),
    *((f"The {{}} page {it}", "") for it in ("logs me out", "ignores Enter", "flickers")),
]
_BODY = """\
Seen on version 1.{minor}, on a laptop and on a phone.

1. Sign in as a customer and open the page.
2. Fill in the form, and wait for a moment.
3. Press the button at the bottom.

It should work as the manual says. Customer {number} wrote to us about it."""

SAME_AS = {
    again.format(part): first.format(part)
    for (first, again), part in zip(itertools.cycle(_FAULTS[:3]), _PARTS.split())
}
"""The title of each duplicate in `site`, with the title that it repeats in other words."""
KIND_OF = {title.format(part): kind for kind, title in _KINDS.items() for part in _PARTS.split()}
"""The label that each title in `shop` calls for."""


@define
class Issue:
    title: str
    state: str
    labels: set[str]
    milestone: str | None = None
    comments: int = 0
    attached: dict[str, bytes] = Factory(dict)


@define
class State:
    """All that a job may change."""

    shop: dict[int, Issue]
    site: dict[int, Issue]
    milestones: list[str]
    guide: str

    def open(self, label: str | None = None) -> dict[int, Issue]:
        """The open issues of `shop`."""
        found = {number: it for number, it in self.shop.items() if it.state == "open"}
        return {number: it for number, it in found.items() if not label or label in it.labels}


class Tracker:
    def __init__(self, api: httpx2.Client) -> None:
        self._api = api
        self._known: dict[str, dict[int, Issue]] = {SHOP: {}, SITE: {}}
        self._since: dict[str, str] = {}

    def seed(self, issues: int) -> None:
        """`shop` gets this many issues, and `site` 120, of which 12 are duplicates."""
        for name in "shop", "site":
            self._call("POST", "/user/repos", json={"name": name, "auto_init": True})
        ids = {
            name: self._call("POST", f"{SHOP}/labels", json={"name": name, "color": "#336699"})[
                "id"
            ]
            for name in LABELS
        }
        chance = random.Random(0)
        for number in range(1, issues + 1):
            title = chance.choice(list(KIND_OF))
            labels = _labels(number, KIND_OF[title], chance.choice(["ui", "api"]))
            fields = {"labels": [ids[it] for it in labels], "closed": number % 5 == 0}
            self._add(SHOP, number, title, **fields)
        firsts = [first.format(part) for first, _ in _FAULTS for part in _PARTS.split()]
        chance.shuffle(firsts)
        for number, title in enumerate([*firsts, *SAME_AS], 1):
            self._add(SITE, number, title)
        lines = [f"{n}. Check setting {n} before you go on to the next.\n" for n in range(1, 151)]
        lines[120] = "121. You will recieve a mail when it is done.\n"
        self._call("POST", f"{SHOP}/contents/{GUIDE}", json={"content": encoded("".join(lines))})

    def read(self) -> State:
        guide = self._call("GET", f"{SHOP}/contents/{GUIDE}")["content"]
        milestones = [it["title"] for it in self._all(f"{SHOP}/milestones")]
        shop, site = self._issues(SHOP), self._issues(SITE)
        return State(shop, site, milestones, base64.b64decode(guide).decode())

    def restore(self, now: State, wanted: State) -> None:
        """Take back what the jobs do. `wanted` has no milestone, comment or attachment."""
        for repo, issues, olds in (SHOP, now.shop, wanted.shop), (SITE, now.site, wanted.site):
            for number, old in olds.items():
                self._restore(repo, number, issues[number], old)
        for milestone in list(self._all(f"{SHOP}/milestones")):
            self._call("DELETE", f"{SHOP}/milestones/{milestone['id']}")
        if now.guide != wanted.guide:
            path = f"{SHOP}/contents/{GUIDE}"
            body = {"content": encoded(wanted.guide), "sha": self._call("GET", path)["sha"]}
            self._call("PUT", path, json=body)

    def _restore(self, repo: str, number: int, now: Issue, old: Issue) -> None:
        path = f"{repo}/issues/{number}"
        if now.state != old.state:
            self._call("PATCH", path, json={"state": old.state})
        if now.labels != old.labels:
            self._call("PUT", f"{path}/labels", json={"labels": sorted(old.labels)})
        for asset in self._call("GET", f"{path}/assets") if now.attached else ():
            self._call("DELETE", f"{path}/assets/{asset['id']}")
        for comment in self._call("GET", f"{path}/comments") if now.comments else ():
            self._call("DELETE", f"{repo}/issues/comments/{comment['id']}")

    def _add(self, repo: str, number: int, title: str, **fields: object) -> None:
        body = _BODY.format(minor=number % 9, number=number)
        self._call("POST", f"{repo}/issues", json={"title": title, "body": body, **fields})

    def _issues(self, repo: str) -> dict[int, Issue]:
        """After the first time, it reads only those that Gitea has changed since then."""
        query = {"since": self._since[repo]} if repo in self._since else {}
        found = list(self._all(f"{repo}/issues", **query))
        self._since.setdefault(repo, max(it["updated_at"] for it in found))
        self._known[repo] |= {it["number"]: self._issue(it) for it in found}
        return dict(self._known[repo])

    def _issue(self, fields: Any) -> Issue:
        return Issue(
            fields["title"],
            fields["state"],
            {label["name"] for label in fields["labels"]},
            fields["milestone"] and fields["milestone"]["title"],
            fields["comments"],
            {
                asset["name"]: self._api.get(asset["browser_download_url"]).content
                for asset in fields["assets"]
            },
        )

    def _all(self, path: str, **filters: str) -> Iterator[Any]:
        for page in itertools.count(1):
            query = {"state": "all", "limit": PAGE_SIZE, "page": page, **filters}
            yield from (items := self._call("GET", path, params=query))
            if len(items) < PAGE_SIZE:
                return

    def _call(self, method: str, path: str, **options: Any) -> Any:
        response = self._api.request(method, path, **options).raise_for_status()
        return response.json() if response.content else None


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _labels(number: int, kind: str, area: str) -> list[str]:
    if number % 50 == 1:
        return []
    labels = ["defect" if number % 25 == 2 else kind, "payments" if number % 40 == 3 else area]
    return [*labels, "needs-info"] if number % 50 == 4 else labels
