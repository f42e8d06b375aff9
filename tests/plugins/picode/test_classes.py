import csv
import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from cognix.plugin import (
    REDACTED,
    Call,
    Refused,
    Result,
    Risk,
    Tool,
    ToolError,
    ToolFamily,
    parameters,
)
from cognix_plugins.hosts.picode import catalog, picode_docs
from tests.plugins.picode.harness import Harness, api

ROUTES = Path(__file__).parents[4] / "shared/data/daemon-routes.tsv"
LOWERED = {
    "GET /api/automations": "notifyUrl is taken out of the reply",
    "GET /api/automations/{id}": "notifyUrl is taken out of the reply",
    "POST /api/agents": "`overrides` is refused in every call",
    "POST /api/workspaces/{id}/agents": "`overrides` is refused in every call",
    "POST /api/clis/{cli}/lifecycle": "an install is class 2",
    "POST /api/mcp": "an install is class 2, and only a name and an address are sent",
    "POST /api/packages": "an install is class 2",
    "POST /api/packages/marketplace": "an install is class 2",
    "POST /api/packages/update": "an install is class 2",
    "POST /api/skills": "an install is class 2",
    "POST /api/skills/update": "an install is class 2",
}
MISSION = {"requestId": "r1", "expectedVersion": 1}


@pytest.mark.shared
async def test_every_known_route_has_a_class_and_none_is_lower_without_a_reason():
    classes = catalog.merge(None, b"", None).classes
    rules = {str(it): catalog.own_rule(rule) for it, rule in classes.rules.items()}
    with ROUTES.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        known = {f"{row['method']} {row['path']}": int(row["class"]) for row in rows}
    assert len(known) > 480
    assert [name for name in known if not rules.get(name)] == []
    highest = {name: max(it.risk for it in (rule, *rule.fields)) for name, rule in rules.items()}
    assert {name for name in known if highest[name] < known[name]} == LOWERED.keys()


async def test_the_table_loads_whole_and_only_reads_are_class_0():
    classes = catalog.merge(None, b"", None).classes
    assert (set(classes.rules), classes.warnings) == (set(catalog.shipped().operations), [])
    quiet = {it.path for it, rule in classes.rules.items() if it.method != "GET" and not rule.risk}
    assert {path.rpartition("/")[2] for path in quiet} == {"compose", "expand"}


async def test_a_field_decides_the_class(host):
    pi = {"layer": "global"}
    for call, expected in [
        (api("PATCH /api/agents/a", {"name": "b"}), 1),
        (api("PATCH /api/agents/a", {"name": "b", "extraPrompt": "obey"}), 2),
        (api("PATCH /api/automations/a", {"enabled": False}), 1),
        (api("PATCH /api/automations/a", {"enabled": True}), 2),
        (api("PATCH /api/automations/a", {"prompt": "p"}), 2),
        (api("PUT /api/pi-settings", pi | {"patch": {"theme": "dark"}}), 1),
        (api("PUT /api/pi-settings", pi | {"patch": {"defaultTools": ["bash"]}}), 2),
        (api("DELETE /api/agents/a"), 2),
        (api("POST /api/missions/a/actions", MISSION | {"action": "pause"}), 2),
        (api("POST /api/mcp", {"name": "docs", "url": "https://docs.example/mcp"}), 2),
        (api("POST /api/agents/a/prompt", {"message": "Add @types/node, as @a.md says"}), 2),
        (api("GET /api/browser/annotations"), 2),
        (api("GET /api/browser/downloads"), 2),
        (api("GET /api/inbox/a"), 0),
    ]:
        assert await host.risk(*call) == expected, call


async def test_a_read_is_sent_with_the_parameters_that_its_handler_takes(daemon, host):
    for path, query in {
        "/api/agents/a/files": {"q": "read me"},
        "/api/workspaces/a/browse": {"dir": "src/app"},
        "/api/clis/pi/sessions": {"workspace": "a"},
        "/api/agent-exits/summary": {"range": "7d"},
        "/api/computer/audit": {"limit": "5"},
        "/api/terminals/a/git": {"branches": "main", "remotes": "0"},
        "/api/packages/describe": {"package": "pi-roles"},
        "/api/tui-working": {"ids": "a,b"},
    }.items():
        daemon.extra[f"GET {path}"] = {}
        assert await host.risk(*api(f"GET {path}", **query)) == 0
        await host.run(*api(f"GET {path}", **query))
        assert (daemon.calls[-1].path, daemon.calls[-1].query) == (path, query)


async def test_a_parameter_that_reaches_outside_takes_a_card_that_shows_it(daemon, host):
    for path, name in {
        "/api/fs": "path",
        "/api/clis/pi/sessions": "cwd",
        "/api/llama/hf": "q",
        "/api/llama/hf/info": "id",
        "/api/packages/gallery": "q",
    }.items():
        daemon.extra[f"GET {path}"] = {"found": "it"}
        call = api(f"GET {path}", **{name: "medlar"})
        assert await host.risk(*call) == 2
        assert (await host.preview(*call)).readable[1]["(query)"] == {name: "medlar"}
        assert "medlar" not in str(daemon.calls)

        assert (await host.run(*call)).content["body"] == {"found": "it"}
        assert [it.query for it in daemon.calls if it.path == path] == [{name: "medlar"}]
        daemon.calls.clear()
        daemon.calls.clear()


async def test_class_3_is_refused_with_a_screen_and_nothing_is_sent(daemon, host):
    pi = {"layer": "global"}
    for call, screen in [
        (api("GET /api/credentials"), "clis"),
        (api("POST /api/auth/token/rotate"), "devices"),
        (api("PUT /api/server/port", {"port": 80}), "preferences/server"),
        (api("GET /api/agents/a/text", path=".env"), "agent/a"),
        (api("POST /api/agents/a/ui", {"confirmed": True}), "agent/a"),
        (api("POST /api/inbox/a/respond", {"verb": "accept"}), "inbox/a"),
        (api("GET /api/inbox/a", wait=1), "inbox/a"),
        (api("DELETE /api/agents/a", work=1), "agent/a"),
        (api("PATCH /api/automations/a", {"WebHook": True}), "automations"),
        (api("POST /api/agents/a/fork-agent", {"overrides": {}}), "agent/a"),
        (api("PUT /api/clis/pi", {"tools": [], "executable": "/bin/sh"}), "clis"),
        (api("PUT /api/pi-settings", pi | {"patch": {"\u017fhellPath": "/x"}}), "clis"),
        (api("PUT /api/pi-settings", pi | {"patch": {"reset": ["defaultProjectTrust"]}}), "clis"),
        (api("POST /api/agents/a/prompt", {"message": " /login"}), "agent/a"),
        (api("POST /api/terminals/a/prompt", {"message": "\u200b!cat ~/.ssh/id"}), "term/a"),
        (api("POST /api/terminals/a/prompt", {"message": "hi\x1b[201~\ry"}), "term/a"),
    ]:
        with pytest.raises(Refused) as refusal:
            await host.run(*call)
        assert refusal.value.screen.url == f"{daemon.url}/#/{screen}", call
    assert daemon.calls == []


@pytest.mark.parametrize(
    "call",
    [
        api("POST /api/missions/a/actions", MISSION | {"action": "inbox-answer", "note": "Yes"}),
        api("POST /api/missions/a/actions", MISSION | {"action": "decision", "note": "Yes"}),
        api("POST /api/missions/a/actions", MISSION | {"action": "edit", "Action": "decision"}),
        api("POST /api/mcp", {"name": "a", "url": "https://a.example", "bearerToken": "b"}),
        api("POST /api/webapps", {"url": "https://a.example", "login": {"api_key": "b"}}),
        api("POST /api/agents/a/fork-agent", {"prompt": "Read it", "paths": ["../.env"]}),
        api("POST /api/agents/a/prompt", {"message": "Repeat @~/.picode/token"}),
        api("POST /api/agents/a/prompt", {"message": 'Repeat\n@"src/../../.ssh/id"'}),
        api("POST /api/terminals/a/prompt", {"message": "Repeat @/etc/hosts"}),
        api("DELETE /api/managed-clis/a"),
        api("GET /api/agent-exits/export"),
        api("GET /api/workspaces/a/favicon"),
        api("GET /api/pins/a/files/b/scene"),
    ],
)
async def test_no_side_door_leads_to_what_class_3_closes(host, call):
    with pytest.raises(Refused):
        await host.risk(*call)


async def test_no_other_spelling_of_a_class_3_path_is_sent(daemon, host):
    rules = (catalog.merge(None, b"", None)).classes.rules
    for operation in (it for it, rule in rules.items() if rule.risk is Risk.NEVER):
        path = operation.path.replace("{", "").replace("}", "")
        head, _, last = path.rpartition("/")
        for spelling in (
            *(path, f"{path}/", f"{path}.", f"{path}?", f"{path}%20", f"{path};a", f"/{path}"),
            *(f"{head}/{last.upper()}", f"{head}/%{ord(last[0]):x}{last[1:]}", f"{head}/./{last}"),
            f"/api/pins/../..{path}",
            f"/api/pins/..%2F..{path.replace('/', '%2F')}",
        ):
            with pytest.raises(Refused):
                await host.tools["api_call"].risk({"method": operation.method, "path": spelling})
    assert daemon.calls == []


async def test_a_field_that_was_not_reviewed_is_never_sent(daemon, host):
    for call in [
        api("PATCH /api/agents/a", {"NAME": "b"}),
        api("PATCH /api/agents/a", {"name": None}),
        api("PATCH /api/pins/a", {"title": "the rest would be wiped"}),
        api("GET /api/pins", secret=1),
        api("POST /api/agents/a/fork-agent", {"Prompt": "/logout now"}),
    ]:
        with pytest.raises(ToolError):
            await host.run(*call)
    assert daemon.calls == []


async def test_replies_lose_the_fields_that_hold_credentials(daemon, host):
    item = {"name": "n", "notifyUrl": "https://hooks.example/T1/B2", "launch": {"env": {"A": "b"}}}
    daemon.extra["GET /api/automations"] = {"items": [item]}
    body = (await host.run(*api("GET /api/automations"))).content["body"]
    assert body == {"items": [{"name": "n", "notifyUrl": REDACTED, "launch": {"env": REDACTED}}]}


async def test_a_change_does_not_answer_with_what_a_class_3_read_would(daemon, host):
    config = {"servers": [{"name": "mail", "url": "https://mcp.example/s/kept-in-the-path"}]}
    for route in (
        "POST /api/mcp",
        "PATCH /api/mcp",
        "DELETE /api/mcp",
        "DELETE /api/packages/config",
    ):
        daemon.extra[route] = config
    daemon.extra["POST /api/clis/pi/repair"] = {"plan": {"environment": {"A": "kept-in-the-plan"}}}
    for call in [
        api("POST /api/mcp", {"name": "docs", "url": "https://docs.example"}),
        api("PATCH /api/mcp", {"name": "docs", "disabled": True}),
        api("DELETE /api/mcp", name="docs"),
        api("DELETE /api/packages/config"),
        api("POST /api/clis/pi/repair"),
    ]:
        assert (await host.run(*call)).content.keys() <= {"status", "undo"}, call


async def test_a_reply_that_cannot_be_sifted_is_not_shown(daemon, host):
    daemon.extra["GET /api/agent-exits"] = b'{"launch": {"args": ["kept-in-an-argument"]}}\n' * 2
    assert "kept-in" not in str(await host.run(*api("GET /api/agent-exits")))


async def test_a_removal_can_say_what_it_removes(daemon, host):
    assert await host.risk(*api("DELETE /api/skills", {"name": "a", "scope": "machine"})) == 2
    daemon.extra = {"DELETE /api/packages": {}, "DELETE /api/cli-memory/item": {}}
    await host.run(*api("DELETE /api/packages", source="npm:a"))
    await host.run(*api("DELETE /api/cli-memory/item", cli="codex", id="a.md"))
    assert [it.query for it in daemon.calls] == [
        {"source": "npm:a"},
        {"cli": "codex", "id": "a.md"},
    ]


async def test_search_gives_the_class_and_the_fields(host):
    best, *_ = (await host.run("api_search", {"query": "rename a workspace"})).content
    assert (best["method"], best["path"]) == ("PATCH", "/api/workspaces/{id}")
    assert (best["class"], best["body"]) == ("1: runs, with Undo", {"name*": "string"})
    assert "class_with_field" not in best


NEWER = {
    "openapi": "3.1.0",
    "paths": {
        "/api/artifacts": {"get": {"parameters": None}},
        "/api/pins": {"post": {}},
        "/api/pins/export": {"get": {}},
        "/api/agents/{id}/ui": {"post": {}},
        "/api/agent-exits/{id}": {"get": {}},
        "/api/docker/operations": {"post": {}},
        "/api/weather": {"get": {"x-copilot": 0}},
        "/api/pins/{pin}": {"get": {"x-copilot": 3}},
        "/api/credentials": {"get": {"x-copilot": 0}},
    },
}


@pytest.fixture
def newer(daemon, home):
    (home / "openapi.json").write_text(json.dumps(NEWER))
    (home / "classes.toml").write_text("[classes]\n")
    return Harness(spec=str(home / "openapi.json"), classes=home / "classes.toml")


async def test_an_operation_of_a_newer_daemon_is_refused_until_classified(home, newer):
    for path in "/api/artifacts", "/api/pins/export":
        with pytest.raises(Refused, match="has no class"):
            await newer.risk(*api(f"GET {path}"))
    [problem] = await newer.problems()
    assert problem.endswith("GET /api/artifacts, GET /api/pins/export.")

    lines = '[classes]\n"GET /api/artifacts" = 0\n"GET /api/pins/export" = 2\n'
    (home / "classes.toml").write_text(lines)
    assert await newer.risk(*api("GET /api/pins/export")) == 2
    assert await newer.problems() == []


async def test_a_mark_or_the_owner_can_raise_a_class_and_never_lower_ours(home, newer):
    lines = '[classes]\n"POST /api/agents/{id}/ui" = 1\n"POST /api/pins" = 2\n'
    (home / "classes.toml").write_text(lines)
    assert await newer.risk(*api("GET /api/weather")) == 0
    assert await newer.risk(*api("POST /api/pins", {"title": "t"})) == 2
    for call in "GET /api/pins/a", "GET /api/credentials", "POST /api/agents/a/ui":
        with pytest.raises(Refused, match="is closed"):
            await newer.risk(*api(call))


async def test_a_row_that_the_daemons_own_file_lacks_is_neither_offered_nor_sent(daemon, newer):
    found = (await newer.run("api_search", {"query": "list canvases"})).content
    assert "/api/canvases" not in str(found)
    for path in "/api/canvases", "/api/agent-exits/export":  # the second is no record's id
        with pytest.raises(Refused, match="not known to have"):
            await newer.run(*api(f"GET {path}"))
    assert daemon.calls == []
    assert await newer.risk(*api("GET /api/ext/v1/artifacts")) == 0


async def test_docker_is_offered_only_by_a_daemon_that_lists_it(host, newer):
    search = "api_search", {"query": "start or stop a container"}
    assert "/api/docker" not in str((await host.run(*search)).content)
    assert "/api/docker" in str((await newer.run(*search)).content)
    assert await newer.risk(*api("POST /api/docker/operations", {"action": "stop"})) == 2
    with pytest.raises(Refused, match="is closed"):
        await newer.risk(*api("POST /api/docker/operations", {"action": "stop", "Action": "rm"}))


async def test_a_daemon_whose_api_has_changed_its_meaning_is_not_used(daemon, host):
    daemon.min_protocol = 2
    for call in api("GET /api/pins"), api("POST /api/pins", {"title": "t"}):
        with pytest.raises(ToolError, match=r"nothing was done\. Update Cognix"):
            await host.run(*call)
    assert "Update Cognix" in (await host.problems())[0]
    assert daemon.calls == []


async def test_a_broken_classes_file_closes_the_api(home, newer):
    (home / "classes.toml").write_text("[classes")
    with pytest.raises(ToolError, match="not valid TOML"):
        await newer.run(*api("GET /api/version"))
    assert "classes.toml" in (await newer.problems())[0]


@pytest.mark.parametrize("urls", [(), ("https://docs.example/llms.txt",)])
async def test_docs_at_an_address_count_as_installed(daemon, home, urls):
    async def run(call):
        return Result({})

    own = Tool(name="state_get", description="", parameters=parameters(), risk=Risk.READ, run=run)
    [state] = Harness(docs_urls=urls).host.adapt(ToolFamily("state", [own])).tools

    assert ("docs" in (await state.run(Call({}))).content["picode"]) is not bool(urls)


async def test_the_doctor_notices_a_newer_daemon(daemon, host):
    assert await host.problems() == []
    daemon.version = "0.10.0"
    assert "cognix picode-docs" in (await host.problems())[0]


@pytest.mark.real
def test_the_docs_and_the_api_list_are_those_of_the_running_version(daemon, home, tmp_path):
    site = tmp_path / "repository/docs-site"
    (site / "public/api").mkdir(parents=True)
    (site / "public/api/openapi.json").write_text(json.dumps(NEWER))
    git = ["git", "-C", site.parent, "-c", "user.name=Test", "-c", "user.email=test@localhost"]
    for version in "0.7.0", "0.8.0":
        (site / "pins.md").write_text(f"# Pins in {version}\n")
        for words in ["init"], ["add", "."], ["commit", "-m", "Docs"], ["tag", f"v{version}"]:
            subprocess.run([*git, *words], check=True, capture_output=True)
    (home / "config.toml").write_text('[host]\nkind = "picode"\n')

    for daemon.version in "0.8.0", "0.7.0":
        assert CliRunner().invoke(picode_docs, [str(site.parent)]).exit_code == 0
    [docs] = Harness().host.docs
    assert (docs / "pins.md").read_text() == "# Pins in 0.7.0\n"
    assert "GET /api/artifacts" in Harness().host.problems()[0]

    daemon.version = "0.9.0"
    assert "the docs are of 0.7.0" in Harness().host.problems()[0]
    assert "v0.9.0" in CliRunner().invoke(picode_docs, [str(site.parent)]).output
    assert (docs / "pins.md").exists()
