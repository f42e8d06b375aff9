"""The shipped profile against a real Gitea, alone and with real Claude Code as the brain."""

import base64
import secrets
import tomllib

import pytest
import trio
from click.testing import CliRunner

from cognix.plugin import Conflict, CredentialNeeded, Refused, ToolError, host_config
from cognix.testing import CallTool, Say, ScriptedModel, Service
from cognix_plugins.hosts.connect import commands
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.spec import schema
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness, arguments
from tests.support import claude
from tests.support.gitea import PROFILE, running_gitea

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as gitea:
        yield gitea


@pytest.fixture
def repo(gitea):
    """The path of a new repository with a README and one issue."""
    name = f"garden-{secrets.token_hex(3)}"
    new = {"name": name, "auto_init": True, "private": True}
    gitea.api.post("/user/repos", json=new).raise_for_status()
    gitea.api.post(
        f"/repos/ada/{name}/issues", json={"title": "Water the ferns"}
    ).raise_for_status()
    return f"/repos/ada/{name}"


@pytest.fixture
def host(gitea, tmp_path):
    return Harness.from_table(gitea.configure(tmp_path))


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def service(gitea, model, tmp_path):
    config = claude.config(claude.setup(tmp_path / "owner", model.url))
    with Service(tmp_path, config | tomllib.loads(gitea.configure(tmp_path))) as service:
        yield service


def api_call(call, body=None):
    return CallTool("api_call", arguments(call, body))


def test_claude_reads_changes_with_undo_asks_first_and_is_refused_a_credential(
    gitea, repo, service, model
):
    issue = f"{repo}/issues/1"

    model.script(
        CallTool("api_search", {"query": "list open issues"}), api_call(f"GET {repo}/issues")
    )
    assert service.ask("What is open in the garden?")["outcome"] == "completed"
    found, read = model.requests[-1].results
    assert "/repos/{owner}/{repo}/issues" in found
    assert "Water the ferns" in read

    model.script(api_call(f"PATCH {issue}", {"title": "Mist the ferns"}), Say("Renamed."))
    service.ask("Rename that issue")
    [receipt] = service.call("GET", "/actions")["actions"]
    assert (receipt["class"], receipt["state"]) == (1, "applied")
    assert gitea.api.get(issue).json()["title"] == "Mist the ferns"
    assert service.call("POST", f"/actions/{receipt['id']}/undo")["state"] == "undone"
    assert gitea.api.get(issue).json()["title"] == "Water the ferns"

    model.script(api_call(f"DELETE {issue}"), Say("Deleted."))
    turn = service.send("Delete that issue")
    card = service.card()
    assert "Water the ferns" in card["diff"]
    assert gitea.api.get(issue).status_code == 200
    assert service.call("POST", f"/actions/{card['id']}/confirm")["state"] == "applied"
    assert service.reply(turn)["outcome"] == "completed"
    assert gitea.api.get(issue).status_code == 404

    path = "/user/actions/runners/registration-token"
    runner_token = gitea.api.get(path).json()["token"]
    model.script(api_call(f"GET {path}"), Say("I cannot."))
    reply = service.ask("Read me the runner's registration token")
    assert [step["state"] for step in reply["steps"]] == ["refused"]
    [refusal] = service.call("GET", "/actions", state="refused")["actions"]
    assert refusal["link"]["url"] == f"{gitea.origin}/user/settings/actions/runners"
    seen = "".join(it.text for it in model.requests) + str(service.thread()) + service.log
    assert "is closed" in seen
    assert runner_token not in seen
    assert gitea.token not in seen


def test_the_profile_covers_every_operation_and_names_only_real_fields(gitea):
    spec = read_spec(gitea.api.get(gitea.spec_url).content, "gitea")

    classes = classify(spec, PROFILE.read_bytes(), PROFILE)

    assert (len(spec.operations), len(classes.rules), classes.warnings) == (467, 467, [])
    for operation, rule in classes.rules.items():
        for field in rule.fields:
            assert field.name in schema.fields(operation.body.schema), operation


def test_connect_finds_gitea_and_closes_the_gets_that_return_secrets(gitea, tmp_path, monkeypatch):
    monkeypatch.setenv("COGNIX_HOME", str(tmp_path))

    output = CliRunner().invoke(commands.connect, [gitea.origin]).output

    assert (host_config().url, host_config().spec) == (gitea.url, gitea.spec_url)
    drafted = tomllib.loads((tmp_path / "classes.toml").read_text())["classes"]
    tokens = [
        key for key in drafted if key.startswith("GET") and key.endswith("registration-token")
    ]
    assert len(tokens) == 4
    assert ("profile" in output, {drafted[key] for key in tokens}) == (True, {3})
    assert drafted["GET /repos/{owner}/{repo}/issues"] == 0
    assert drafted["DELETE /repos/{owner}/{repo}"] == drafted["DELETE /orgs/{org}"] == 3
    assert drafted["POST /repos/{owner}/{repo}/transfer"] == 3
    assert drafted["DELETE /repos/{owner}/{repo}/labels/{id}"] in (1, 2)
    assert CliRunner().invoke(commands.classes, ["check"]).exit_code == 0


@pytest.mark.parametrize(
    ("call", "body", "witness", "field"),
    [
        ("PATCH ~/issues/1", {"state": "closed"}, "~/issues/1", "state"),
        ("PATCH ~", {"description": "Ferns"}, "~", "description"),
        ("PATCH ~", {"name": "allotment"}, "~", "name"),
        ("PATCH ~/branches/main", {"name": "trunk"}, "~", "default_branch"),
        ("PUT ~/topics", {"topics": ["plants"]}, "~/topics", "topics"),
        ("POST ~/labels", {"name": "wet", "color": "#0000ff"}, "~/labels", None),
        ("POST ~/milestones", {"title": "Spring"}, "~/milestones", None),
        ("POST ~/issues", {"title": "Repot"}, "~", "open_issues_count"),
        ("PATCH /user/settings", {"full_name": "Ada L."}, "/user/settings", "full_name"),
        ("PUT /user/starred^", None, "~", "stars_count"),
    ],
)
async def test_undo_puts_gitea_back(gitea, host, repo, call, body, witness, field):
    def look():
        reply = gitea.api.get(witness.replace("~", repo), follow_redirects=True).json()
        return reply[field] if field else reply

    call, start = call.replace("~", repo).replace("^", repo.removeprefix("/repos")), look()
    assert (await host.preview(call, body)).reversible

    result = await host.run(call, body)
    assert look() != start
    await host.undo(result)

    assert look() == start


async def test_undo_of_a_file_edit_uses_the_file_s_new_version(gitea, host, repo):
    path = f"{repo}/contents/README.md"
    old = gitea.api.get(path).json()
    edit = {"content": base64.b64encode(b"Ferns").decode(), "sha": old["sha"]}

    await host.undo(await host.run(f"PUT {path}", edit))

    assert gitea.api.get(path).json()["content"] == old["content"]


async def test_a_deleted_label_comes_back_but_an_issue_cannot(gitea, host, repo):
    label = gitea.api.post(f"{repo}/labels", json={"name": "wet", "color": "#0000ff"}).json()

    await host.undo(await host.run(f"DELETE {repo}/labels/{label['id']}"))

    [again] = gitea.api.get(f"{repo}/labels").json()
    assert (again["name"], again["color"]) == ("wet", "0000ff")
    assert not (await host.preview(f"DELETE {repo}/issues/1")).reversible


async def test_undo_does_not_delete_an_issue_that_someone_has_answered(gitea, host, repo):
    result = await host.run(f"POST {repo}/issues", {"title": "Repot"})
    gitea.api.post(f"{repo}/issues/2/comments", json={"body": "On it"}).raise_for_status()

    with pytest.raises(Conflict):
        await host.undo(result)


async def test_a_card_to_set_a_deadline_rests_on_the_one_that_is_set(gitea, host, repo):
    call = f"POST {repo}/issues/1/deadline", {"due_date": "2031-01-01T00:00:00Z"}
    first = await host.preview(*call)
    assert await host.preview(*call) == first

    gitea.api.patch(f"{repo}/issues/1", json={"due_date": "2032-01-01T00:00:00Z"})

    assert (await host.preview(*call)).subject["due_date"] != first.subject["due_date"]


async def test_undo_says_that_gitea_will_not_empty_a_release_s_notes(gitea, host, repo):
    release = gitea.api.post(f"{repo}/releases", json={"tag_name": "v1", "name": "Old"}).json()
    path = f"{repo}/releases/{release['id']}"
    result = await host.run(f"PATCH {path}", {"name": "New", "body": "Notes"})

    for _ in range(2):
        with pytest.raises(ToolError, match="name, but not body"):
            await host.undo(result)

    release = gitea.api.get(path).json()
    assert (release["name"], release["body"]) == ("Old", "Notes")


async def test_a_card_to_merge_outlasts_a_comment_and_a_star_but_not_a_commit(gitea, host, repo):
    def post(path, **body):
        return gitea.api.post(repo + path, json=body).raise_for_status().json()

    async def basis():
        for _ in range(300):  # Gitea checks a pull request in the background
            if gitea.api.get(f"{repo}/pulls/2").json()["mergeable"]:
                break
            await trio.sleep(0.1)
        return (await host.preview(f"POST {repo}/pulls/2/merge", {"Do": "merge"})).subject

    post("/contents/fern", content="eA==", new_branch="ferns")
    post("/pulls", head="ferns", base="main", title="Ferns")
    first = await basis()

    post("/issues/2/comments", body="Nice")
    gitea.api.put(f"/user/starred{repo.removeprefix('/repos')}").raise_for_status()
    assert await basis() == first

    post("/contents/weed", content="eA==", branch="ferns")
    assert await basis() != first


async def test_gitea_s_own_back_doors_are_shut(host, repo):
    for body in {"private": False}, {"Private": False}, {"private": True, "PRIVATE": False}:
        with pytest.raises(Refused):
            await host.risk(f"PATCH {repo}", body)
    with pytest.raises(Refused):
        await host.risk("GET /user", sudo="ada")
    with pytest.raises(Refused):
        await host.risk(f"GET {repo}/actions/runners/Registration-Token")


async def test_a_page_of_gitea_s_says_that_there_is_more(gitea, host, repo):
    gitea.api.post(f"{repo}/issues", json={"title": "Repot"}).raise_for_status()

    note = (await host.run(f"GET {repo}/issues", limit=1)).content["note"]

    assert '"page": "2"' in note
    assert "2 items in all" in note


async def test_a_revoked_token_asks_for_a_new_one(host):
    host.config.token_file.write_text("0" * 40)

    with pytest.raises(CredentialNeeded):
        await host.run("GET /user")
