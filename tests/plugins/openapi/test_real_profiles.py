"""Each shipped profile on its real server, named from an owner's file that has only classes."""

import base64
import json
import secrets

import pytest
import tomlkit
import trio

from cognix.plugin import Conflict, HostConfig, Refused, Risk, Thing
from cognix_plugins.hosts.openapi.classes import profiles
from cognix_plugins.hosts.openapi.classes.rules import classify, shipped
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import Harness
from tests.plugins.watches.sources import Tracker
from tests.support.gitea import running_gitea
from tests.support.jupyter import running_jupyter
from tests.support.prefect import running_prefect

pytestmark = pytest.mark.real


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def host_on(name, server, folder):
    lines = tomlkit.loads(shipped()[name].read_text()).unwrap()["classes"]
    own = {
        key: {it: line[it] for it in ("class", "fields", "hide") if it in line}
        for key, line in lines.items()
        if isinstance(line, dict)
    }
    classes, token = folder / "classes.toml", folder / "token"
    classes.write_text(tomlkit.dumps({"profile": name, "classes": lines | own}))
    token.write_text(getattr(server, "token", ""))
    url = str(server.api.base_url).rstrip("/")
    return Harness(
        HostConfig(kind="openapi", url=url, spec=server.spec_url, classes=classes, token_file=token)
    )


async def goes_back(host, call, body, look):
    start = look()
    assert (await host.preview(call, body)).reversible

    result = await host.run(call, body)
    assert look() != start
    assert not result.note
    await host.undo(result)

    assert look() == start


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture(scope="module")
def prefect():
    with running_prefect() as server:
        yield server


@pytest.fixture(scope="module")
def jupyter():
    with running_jupyter() as server:
        yield server


@pytest.mark.parametrize("name", shipped())
def test_a_profile_is_picked_has_a_line_for_every_operation_and_its_check_works(name, request):
    server = request.getfixturevalue(name)
    spec = read_spec(server.api.get(server.spec_url).content, name)

    profile = profiles.pick(spec)
    classes = classify(spec, shipped()[name].read_bytes(), shipped()[name])

    assert profile.name == name
    assert (list(classes.rules), classes.warnings) == (list(spec.operations), [])
    assert server.api.get(profile.check).is_success
    assert len(profile.questions) == 3


@pytest.fixture(scope="module")
def shop(gitea, tmp_path_factory):
    """A repository with a little of everything, which each test leaves as it found it."""

    def post(path, **body):
        return gitea.api.post(path, json=body).raise_for_status().json()

    name = f"shop-{secrets.token_hex(3)}"
    repo = f"/repos/ada/{name}"
    post("/user/repos", name=name, auto_init=True)
    bug, wet = (post(f"{repo}/labels", name=it, color="#0000ff")["id"] for it in ("bug", "wet"))
    spring = post(f"{repo}/milestones", title="Spring")["id"]
    post(f"{repo}/issues", title="Water the ferns", labels=[bug])
    post(f"{repo}/issues", title="Repot", assignees=["ada"], milestone=spring)
    post(f"{repo}/contents/docs/guide.md", content=encoded("Water\nthe frens\n"))
    post(f"{repo}/branches", new_branch_name="spare")
    post(f"{repo}/wiki/new", title="Care notes", content_base64=encoded("Mist"))
    gitea.api.put(f"{repo}/topics/plants").raise_for_status()
    host = host_on("gitea", gitea, tmp_path_factory.mktemp("gitea"))
    sha = gitea.api.get(f"{repo}/contents/docs/guide.md").json()["sha"]
    return host, repo, {"BUG": bug, "WET": wet, "SPRING": spring, "SHA": sha, "NAME": name}


GUIDE, ISSUE, REPOT = "/contents/docs%2Fguide.md", "/issues/1", "/issues/2"
PAGE, TEXT = "/wiki/page/Care-notes", encoded("Ferns\n")


@pytest.mark.parametrize(
    ("call", "body", "witness", "field"),
    [
        (f"POST {ISSUE}/labels", {"labels": ["WET"]}, ISSUE, "labels"),
        (f"POST {REPOT}/labels", {"labels": ["wet"]}, REPOT, "labels"),
        (f"PUT {ISSUE}/labels", {"labels": ["WET"]}, ISSUE, "labels"),
        (f"DELETE {ISSUE}/labels/BUG", None, ISSUE, "labels"),
        (f"POST {ISSUE}/comments", {"body": "On it"}, f"{ISSUE}/comments", None),
        (f"PATCH {ISSUE}", {"assignees": ["ada"]}, ISSUE, "assignees"),
        (f"PATCH {REPOT}", {"assignees": []}, REPOT, "assignees"),
        (f"PATCH {ISSUE}", {"milestone": "SPRING"}, ISSUE, "milestone"),
        (f"PATCH {REPOT}", {"milestone": 0}, "/issues?milestones=Spring", "count"),
        (f"POST {ISSUE}/deadline", {"due_date": "2031-01-01T00:00:00Z"}, ISSUE, "due_date"),
        (f"POST {ISSUE}/pin", None, ISSUE, "pin_order"),
        (f"PUT {ISSUE}/lock", {"lock_reason": "Spam"}, ISSUE, "is_locked"),
        (f"POST {ISSUE}/reactions", {"content": "+1"}, f"{ISSUE}/reactions", None),
        (
            f"POST {ISSUE}/dependencies",
            {"owner": "ada", "repo": "NAME", "index": 2},
            f"{ISSUE}/dependencies",
            None,
        ),
        (
            f"POST {ISSUE}/blocks",
            {"owner": "ada", "repo": "NAME", "index": 2},
            f"{ISSUE}/blocks",
            None,
        ),
        ("POST /contents/docs%2Fnew.md", {"content": TEXT}, "/contents/docs/new.md", "content"),
        (
            "POST /contents/new.md",
            {"content": TEXT, "branch": "spare"},
            "/contents/new.md?ref=spare",
            "content",
        ),
        (f"PUT {GUIDE}", {"content": TEXT, "sha": "SHA"}, GUIDE, "content"),
        (
            f"PUT {GUIDE}",
            {"content": TEXT, "sha": "SHA", "branch": "spare"},
            f"{GUIDE}?ref=spare",
            "content",
        ),
        (f"DELETE {GUIDE}", {"sha": "SHA"}, GUIDE, "content"),
        ("DELETE /branches/spare", None, "/branches/spare", "commit"),
        ("PUT /topics/ferns", None, "/topics", None),
        ("DELETE /topics/plants", None, "/topics", None),
        ("POST /wiki/new", {"title": "To do", "content_base64": TEXT}, "/wiki/pages", "count"),
        (f"PATCH {PAGE}", {"title": "Care notes", "content_base64": TEXT}, PAGE, "content_base64"),
        (f"DELETE {PAGE}", None, PAGE, "content_base64"),
    ],
)
async def test_gitea_goes_back(gitea, shop, call, body, witness, field):
    host, repo, known = shop

    def look():
        reply = gitea.api.get(repo + witness).json()
        return len(reply) if field == "count" else reply.get(field) if field else reply

    text = json.dumps(body)
    for name, value in known.items():
        call, text = call.replace(name, str(value)), text.replace(f'"{name}"', json.dumps(value))

    await goes_back(host, call.replace(" ", f" {repo}"), json.loads(text), look)


async def test_a_gitea_card_names_the_app_the_issue_and_the_label(gitea, shop):
    host, repo, known = shop

    card = await host.preview(f"PUT {repo}{ISSUE}/labels", {"labels": [known["WET"]]})
    removal = await host.preview(f"DELETE {repo}{ISSUE}/labels/{known['BUG']}")

    assert card.title == "Replace an issue's labels in Gitea"
    assert card.thing == Thing("Water the ferns", f"{gitea.origin}/ada/{known['NAME']}{ISSUE}")
    assert [it["labels"] for it in card.readable] == [
        [f"{known['BUG']} (bug)"],
        [f"{known['WET']} (wet)"],
    ]
    assert "(bug)" in str(removal.readable)
    assert not removal.deletes


async def test_a_gitea_file_edit_is_a_text_diff_and_its_undo_spares_a_later_commit(gitea, shop):
    host, repo, known = shop
    edit = f"PUT {repo}{GUIDE}", {"content": encoded("Water\nthe ferns\n"), "sha": known["SHA"]}

    card = await host.preview(*edit)
    result = await host.run(*edit)
    later = await host.run(
        edit[0], {"content": TEXT, "sha": gitea.api.get(repo + GUIDE).json()["sha"]}
    )

    assert card.thing.title == "docs/guide.md"
    texts = [it["content (from base64)"] for it in card.readable]
    assert texts == ["Water\nthe frens\n", "Water\nthe ferns\n"]
    with pytest.raises(Conflict, match="has changed since"):
        await host.undo(result)
    await host.undo(later)
    await host.undo(result)


@pytest.mark.parametrize(
    ("call", "body"),
    [
        (f"PATCH {REPOT}", {"assignee": "ada"}),
        (f"PATCH {ISSUE}", {"due_date": "2031-01-01T00:00:00Z"}),
        (f"PATCH {PAGE}", {"title": "Care", "content_base64": TEXT}),
        ("POST /contents/new.md", {"content": TEXT, "new_branch": "other"}),
    ],
)
async def test_gitea_promises_no_undo_that_it_could_not_give(shop, call, body):
    host, repo, _ = shop

    assert not (await host.preview(call.replace(" ", f" {repo}"), body)).reversible


async def test_undo_of_a_new_label_refuses_while_an_issue_has_it_and_then_asks(shop):
    host, repo, _ = shop
    made = await host.run(f"POST {repo}/labels", {"name": "dry", "color": "#ff0000"})
    used = await host.run(f"POST {repo}{ISSUE}/labels", {"labels": ["dry"]})

    with pytest.raises(Conflict, match="in use"):
        await host.undo(made)
    await host.undo(used)

    assert "found nothing that uses it" in (await host.undo(made)).note


async def test_a_new_milestone_can_be_undone_once_its_issues_have_left_it(shop):
    host, repo, _ = shop
    made = await host.run(f"POST {repo}/milestones", {"title": "Autumn"})
    await trio.sleep(1)  # Gitea's times are in seconds
    used = await host.run(f"PATCH {repo}{ISSUE}", {"milestone": made.content["body"]["id"]})

    with pytest.raises(Conflict, match="in use"):
        await host.undo(made)
    await host.undo(used)

    assert "found nothing that uses it" in (await host.undo(made)).note


@pytest.fixture(scope="module")
def flows(prefect, tmp_path_factory):
    def post(path, **body):
        return prefect.api.post(path, json=body).raise_for_status().json()

    name = f"nightly-{secrets.token_hex(3)}"
    flow = post("/flows/", name=name)["id"]
    schedules = [{"schedule": {"cron": "0 3 * * *"}}]
    made = post("/deployments/", name="prod", flow_id=flow, schedules=schedules)
    return host_on("prefect", prefect, tmp_path_factory.mktemp("prefect")), made


@pytest.mark.parametrize(
    ("call", "body", "field"),
    [
        ("POST ~/pause_deployment", None, "paused"),
        ("PATCH ~", {"description": "At night", "tags": ["etl"]}, "tags"),
        ("PATCH ~", {"concurrency_limit": 2}, "global_concurrency_limit"),
        ("PATCH ~/schedules/^", {"active": False}, "schedules"),
    ],
)
async def test_prefect_goes_back(prefect, flows, call, body, field):
    host, deployment = flows
    path = f"/deployments/{deployment['id']}"

    def look():
        value = prefect.api.get(path).json()[field]
        return [it["active"] for it in value] if field == "schedules" else value

    call = call.replace("~", path).replace("^", deployment["schedules"][0]["id"])
    await goes_back(host, call, body, look)


async def test_prefect_lists_freely_runs_by_card_and_keeps_its_secrets(prefect, flows):
    host, deployment = flows
    run = f"POST /deployments/{deployment['id']}/create_flow_run"
    kind = prefect.api.get("/block_types/slug/secret").json()["id"]
    wanted = {"block_schemas": {"block_type_id": {"any_": [kind]}}}
    [shape] = prefect.api.post("/block_schemas/filter", json=wanted).json()
    block = {"block_type_id": kind, "block_schema_id": shape["id"], "data": {"value": "ferns"}}
    prefect.api.post("/block_documents/", json=block | {"name": f"b{secrets.token_hex(3)}"})

    card, started = await host.preview(run, {}), await host.run(run, {})
    blocks = await host.run("POST /block_documents/filter", {})

    assert await host.risk("POST /deployments/filter", {}) is Risk.READ
    assert (card.title, card.thing.title) == ("Run a deployment in Prefect", "prod")
    assert (await host.risk(run, {}), card.reversible, started.undo) == (2, False, None)
    assert started.link.url.startswith(f"{prefect.origin}/runs/flow-run/")
    assert shape["id"] in str(blocks.content)
    assert "ferns" not in str(blocks.content)
    with pytest.raises(Refused):
        await host.risk("POST /block_documents/filter", {"include_secrets": True})


NOTEBOOK = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
CELL = {"id": "a", "cell_type": "markdown", "metadata": {}, "source": "Ferns"}


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("PUT work%2Fa.txt", {"type": "file", "format": "text", "content": "Moss"}),
        ("PUT work%2Fnew.txt", {"type": "file", "format": "text", "content": "Moss"}),
        ("PUT n.ipynb", {"type": "notebook", "content": NOTEBOOK | {"cells": [CELL]}}),
        ("PATCH work%2Fa.txt", {"path": "work/b.txt"}),
        ("POST work", {"copy_from": "work/a.txt"}),
        ("DELETE work%2Fa.txt", None),
        ("DELETE n.ipynb", None),
    ],
)
async def test_jupyter_goes_back(jupyter, tmp_path, call, body):
    def look():
        files = [it for it in jupyter.root.rglob("*.*") if it.is_file() and "checkp" not in str(it)]
        return {it: it.read_text() for it in files}

    (jupyter.root / "work").mkdir(exist_ok=True)
    (jupyter.root / "work/a.txt").write_text("Ferns\n")
    jupyter.api.put("/api/contents/n.ipynb", json={"type": "notebook", "content": NOTEBOOK})
    host = host_on("jupyter", jupyter, tmp_path)

    await goes_back(host, call.replace(" ", " /api/contents/"), body, look)


async def test_jupyter_runs_no_code_without_a_card_and_opens_no_shell(jupyter, tmp_path):
    host = host_on("jupyter", jupyter, tmp_path)
    (jupyter.root / "empty").mkdir(exist_ok=True)

    for call in "POST /api/kernels", "POST /api/sessions":
        assert await host.risk(call, {"name": "python3"}) is Risk.CONSEQUENTIAL
    assert not (await host.preview("DELETE /api/contents/empty")).reversible
    with pytest.raises(Refused):
        await host.risk("POST /api/terminals")


async def ready_made(host, **answers):
    """Each ready-made watch of a profile, added."""
    offered = host.host.watch_kinds[1].ready()
    return {it.name: await Tracker(host.host, **it.fields(answers)).add() for it in offered}


async def news(watches):
    return {name: told for name, it in watches.items() if (told := await it.titles())}


async def test_giteas_ready_made_watches(gitea, tmp_path):
    def post(path, **body):
        return gitea.api.post(f"/repos/ada/watched{path}", json=body).raise_for_status()

    def pull(title):
        post(f"/contents/{title}", content=encoded(title), new_branch=title)
        return post("/pulls", title=title, head=title, base="main").json()["number"]

    gitea.api.post("/user/repos", json={"name": "watched", "auto_init": True}).raise_for_status()
    old, dropped = pull("old"), pull("dropped")
    host = host_on("gitea", gitea, tmp_path)
    watches = await ready_made(host, owner="ada", repo="watched", label="on fire")

    issue = post("/issues", title="Smoke").json()["number"]
    pull("new")
    gitea.api.patch(f"/repos/ada/watched/pulls/{dropped}", json={"state": "closed"})
    assert await news(watches) == {"new_issue": ["Smoke"], "new_pull": ["new"]}

    post("/labels", name="on fire", color="#ff0000")
    post(f"/issues/{issue}/labels", labels=["on fire"])
    with trio.fail_after(20):  # Gitea checks a pull request in the background
        merge = f"/repos/ada/watched/pulls/{old}/merge"
        while gitea.api.post(merge, json={"Do": "merge"}).is_error:  # noqa: ASYNC110
            await trio.sleep(0.2)
    assert await news(watches) == {"labelled": ["Smoke"], "merged": ["old"]}


async def test_prefects_ready_made_watches(prefect, tmp_path):
    prefect.add_failed_run("nightly", "before", "Old news")
    host = host_on("prefect", prefect, tmp_path)
    watches = await ready_made(host)
    watches["plain"] = await Tracker(host.host, path="/flow_runs/filter").add()

    run = prefect.add_failed_run("nightly", "tuesday", "Disk full")
    flow = prefect.api.get(f"/flow_runs/{run}").json()["flow_id"]
    late = {"flow_id": flow, "name": "slow", "state": {"type": "SCHEDULED", "name": "Late"}}
    prefect.api.post("/flow_runs/", json=late).raise_for_status()
    [failed] = await watches["run_failed"].reports()

    assert (failed.text, failed.detail) == ("Run failed: “tuesday”", "Disk full")
    assert failed.link.url == f"{prefect.origin}/runs/flow-run/{run}"
    assert await news(watches) == {"run_late": ["slow"], "plain": ["tuesday", "slow"]}


async def test_jupyters_ready_made_watches(jupyter, tmp_path):
    (folder := jupyter.root / "lab/results").mkdir(parents=True)
    watches = await ready_made(host_on("jupyter", jupyter, tmp_path), folder="lab/results")

    (folder / "run 1.csv").touch()
    [made] = await watches["new_file"].reports()

    assert made.text == "New file in lab/results: “run 1.csv”"
    assert made.link.url == f"{jupyter.origin}/lab/tree/lab/results/run%201.csv"
    assert await news(watches) == {}
