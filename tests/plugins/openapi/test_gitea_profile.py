"""The shipped profile's `volatile` fields and closed lines, held against a real Gitea."""

import pytest

from cognix.plugin import Risk
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.drafting import draft
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.support.gitea import PROFILE, running_gitea

pytestmark = pytest.mark.real

REPO = "/repos/ada/garden"


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as gitea:
        yield gitea


@pytest.fixture(scope="module")
def rules(gitea):
    spec = read_spec(gitea.api.get(gitea.spec_url).content, "gitea")
    return classify(spec, PROFILE.read_bytes(), PROFILE).rules


def moved(before, after, name=""):
    """The names of the fields that differ, at any depth."""
    if isinstance(before, dict) and isinstance(after, dict):
        return {it for key in before | after for it in moved(before.get(key), after.get(key), key)}
    return set() if before == after else {name}


def test_bystanders_move_only_volatile_fields_and_a_review_moves_more(gitea, rules):
    def post(path, **body):
        gitea.api.post(path, json=body).raise_for_status()

    volatile = {str(it): set(rule.volatile) for it, rule in rules.items()}
    post("/user/repos", name="garden", auto_init=True)
    post("/admin/users", username="bob", email="bob@example.com", password="Ferns-and-moss-9")
    post(f"{REPO}/contents/fern", content="eA==", new_branch="ferns")
    post(f"{REPO}/pulls", head="ferns", base="main", title="Ferns")
    excused = volatile["GET /repos/{owner}/{repo}/pulls/{index}"]
    settling = {"mergeable"}  # Gitea works it out in the background
    first = gitea.api.get(f"{REPO}/pulls/1").json()

    for path in "/user/starred/ada/garden", "/user/following/bob":
        gitea.api.put(path).raise_for_status()
    post(f"{REPO}/issues", title="Water")
    post(f"{REPO}/issues/1/comments", body="Nice")
    second = gitea.api.get(f"{REPO}/pulls/1").json()
    post(f"{REPO}/pulls/1/reviews", body="Wait", event="COMMENT")
    third = gitea.api.get(f"{REPO}/pulls/1").json()

    assert {"stars_count", "comments"} < moved(first, second) <= excused | settling
    assert "review_comments" in moved(second, third) - excused


def test_the_profile_opens_no_change_that_the_draft_closes_but_deleting_an_issue(rules):
    closed = [it.operation for it in draft.guess(list(rules)) if it.risk is Risk.NEVER]

    opened = [str(it) for it in closed if it.method != "GET" and rules[it].risk < Risk.NEVER]

    assert opened == ["DELETE /repos/{owner}/{repo}/issues/{index}"]
