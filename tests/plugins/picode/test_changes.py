import copy

import pytest

from cognix.plugin import Call, Conflict, OutcomeUnknown, Refused, Risk, Thing, ToolError
from tests.plugins.picode.harness import Harness, agent_set, api, in_picode
from tests.support.picode import Daemon
from tests.support.picode_state import FREE, Rejected

TASK = "Fix the failing test"


async def test_agents_are_listed_with_their_state(daemon, host):
    daemon.report(daemon.add_agent("asker", running=True), "waiting", "Delete it?")
    daemon.report(daemon.add_agent("typist", "codex", running=True), "working")
    daemon.add_agent("loner", workspace=FREE)
    found = (await host.run("agent_read", {})).content
    assert [(it["name"], it["state"], it.get("asks")) for it in found["agents"]] == [
        ("asker", "waiting", "Delete it?"),
        ("typist", "working", None),
        ("loner", "stopped", None),
    ]
    assert "kept-in-launch-env" not in str(found)


async def test_one_agent_is_read_with_its_last_result(daemon, host):
    agent = daemon.add_agent("Builder", running=True)
    daemon.finish(agent, "Shipped it.")
    result = await host.run("agent_read", {"agent": "builder"})
    assert result.content["inbox"][0]["body"] == "Shipped it."
    assert result.link.url == f"{daemon.url}/#/agent/{agent['id']}"


async def test_two_agents_of_one_name_are_never_guessed_between(daemon, host):
    twins = [daemon.add_agent("twin", running=True) for _ in range(2)]
    with pytest.raises(ToolError, match=f"more than one.*{twins[1]['id']}"):
        await host.run(*agent_set("stop", agent="twin"))


@pytest.mark.parametrize("cli", ["pi", "claude-code"])
async def test_a_new_agent_starts_with_its_task_and_has_no_undo(daemon, host, cli):
    call = agent_set("create", workspace="shop", cli=cli, name="fixer", text=TASK)
    preview = await host.preview(*call)
    assert await host.risk(*call) is Risk.CONSEQUENTIAL
    assert (preview.after["prompt"], "/srv/shop" in preview.title) == (TASK, True)
    assert daemon.changes == []

    result = await host.run(*call)
    [key] = daemon.agents
    assert (daemon.prompts, result.undo) == ([(key, TASK)], None)


@pytest.mark.parametrize("task", ["--dangerously-skip-permissions now", "logout"])
async def test_a_first_task_cannot_be_a_command_line_option(daemon, host, task):
    with pytest.raises(ToolError, match="Write a sentence"):
        await host.run(*agent_set("create", workspace="shop", cli="codex", text=task))
    with pytest.raises(ToolError, match="Write a sentence"):
        await host.run(*api("POST /api/agents/a/fork-agent", {"prompt": task}))
    assert daemon.changes == []


async def test_an_agent_that_cannot_start_is_not_left_behind(daemon, host, monkeypatch):
    def missing(agent):
        raise Rejected(503, "pi is not installed")

    monkeypatch.setattr(daemon, "_start", missing)
    with pytest.raises(ToolError, match="not installed"):
        await host.run(*agent_set("create", workspace="shop", cli="pi", text=TASK))
    assert daemon.agents == {}


async def test_half_a_change_that_cannot_be_removed_is_not_called_a_failure(daemon, host):
    handle = daemon.handle

    def refuse_the_rest(call):
        if call.method in ("PUT", "DELETE"):
            raise Rejected(409, "busy")
        return handle(call)

    daemon.handle = refuse_the_rest
    with pytest.raises(OutcomeUnknown, match="Only half"):
        await host.run(*in_picode("reminder_set", text="Tea", cron="0 9 * * *", timezone="UTC"))


@pytest.mark.parametrize("cli", ["pi", "claude-code"])
async def test_an_agent_is_started_messaged_stopped_and_removed(daemon, host, cli):
    agent = daemon.add_agent("builder", cli)
    await host.run(*agent_set("start", agent="builder"))
    daemon.report(agent, "idle")
    await host.run(*agent_set("message", agent="builder", text="Two\nlines"))
    await host.run(*agent_set("stop", agent="builder"))
    assert (daemon.prompts, agent["mode"]) == ([(agent["id"], "Two\nlines")], "stopped")
    await host.run(*agent_set("remove", agent="builder"))
    assert daemon.agents == {}


async def test_nothing_can_answer_an_agents_request(daemon, host):
    pi, codex = (daemon.add_agent(cli, cli, running=True) for cli in ("pi", "codex"))
    daemon.add_agent("silent", "hermes", running=True)
    daemon.report(pi, "waiting")
    daemon.report(codex, "waiting")
    item = daemon.file("approval", "agent", "asks", "May I?", pi["id"])
    daemon.extra["GET /api/missions/m"] = {"mission": {"assignment": {"agentId": pi["id"]}}}
    for call in [
        *(agent_set("message", agent=name, text="yes") for name in ("pi", "codex", "silent")),
        api(f"POST /api/agents/{pi['id']}/abort"),
        api(f"POST /api/agents/{pi['id']}/tasks", {"payload": "yes"}),
        api(f"POST /api/agents/{codex['id']}/prompt", {"message": "yes"}),
        api(f"POST /api/inbox/{item['id']}/state", {"state": "done"}),
        api(f"DELETE /api/inbox/{item['id']}"),
        api("POST /api/missions/m/actions", {"action": "pause", "requestId": "r1"}),
    ]:
        with pytest.raises(Refused, match="never answers"):
            await host.run(*call)
    assert daemon.changes == []


@pytest.mark.parametrize("assignment", [None, {"agentId": "removed"}])
async def test_the_card_of_a_mission_names_it(daemon, host, assignment):
    daemon.extra["GET /api/missions/m"] = {"mission": {"title": "Ship", "assignment": assignment}}
    call = api("POST /api/missions/m/actions", {"action": "cancel", "requestId": "r1"})
    assert (await host.preview(*call)).thing.title == "Ship"


async def test_a_question_that_comes_after_the_card_still_stops_the_message(daemon, host):
    agent = daemon.add_agent("builder", running=True)
    tool, arguments = agent_set("message", agent="builder", text="yes")
    preview = await host.preview(tool, arguments)
    daemon.report(agent, "waiting")
    with pytest.raises(Refused):
        await host.tools[tool].run(Call(arguments, preview.before))


async def test_a_card_for_a_name_rests_on_which_agent_had_it(daemon, host):
    first = daemon.add_agent("builder", running=True)
    drawn = await host.preview(*agent_set("stop", agent="builder"))
    assert (await host.preview(*agent_set("stop", agent="builder"))).basis == drawn.basis
    first["name"] = "old"
    daemon.add_agent("builder", running=True)
    assert (await host.preview(*agent_set("stop", agent="builder"))).basis != drawn.basis


def held(daemon):
    """All that the daemon holds, less what it makes up and what is empty."""

    def plain(value):
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, dict):
            return {k: plain(v) for k, v in value.items() if v and k not in ("updatedAt", "id")}
        return value

    names = "agents", "workspaces", "pins", "automations", "inbox", "pi_settings", "launch"
    return copy.deepcopy({name: plain(getattr(daemon, name)) for name in names})


async def test_undo_puts_everything_back(daemon, host):
    daemon.pi_settings = {"theme": "light"}
    agent, item = daemon.add_agent("builder"), daemon.file("fyi", "system", "news", "Hello")
    daily, nightly = {"cron": "0 9 * * *", "timezone": "UTC"}, {"cron": "0 2 * * *"}
    await host.run(*in_picode("reminder_set", text="Tea", **daily))
    await host.run(*in_picode("automation_set", name="Audit", prompt=TASK, **daily))
    [pin], [automation] = daemon.pins, daemon.automations
    for call in [
        agent_set("rename", agent="builder", name="maker"),
        agent_set("create", workspace="shop", cli="pi"),
        in_picode("settings_set", theme="dark", quietStartup=True),
        in_picode("settings_set", theme=None),
        in_picode("reminder_set", text="Call", at="2999-01-31T09:00", timezone="Asia/Tokyo"),
        in_picode("reminder_set", id=pin, every_minutes=90, timezone="UTC"),
        in_picode("reminder_set", id=pin, remove=True),
        in_picode("automation_set", name="Nudge", prompt=TASK, agent="builder", **nightly),
        in_picode("automation_set", id=automation, enabled=False),
        in_picode("automation_set", id=automation, prompt="Other work", **nightly),
        api(f"PATCH /api/agents/{agent['id']}", {"model": "large"}),
        api(f"PATCH /api/automations/{automation}", {"maxCostUsd": 1.5}),
        api(f"PATCH /api/workspaces/{daemon.workspace['id']}", {"name": "store"}),
        api(f"PATCH /api/pins/{pin}", {"title": "Coffee", "body": "Black", "tags": []}),
        api(f"POST /api/pins/{pin}/starred", {"starred": True}),
        api(f"POST /api/pins/{pin}/archived", {"archived": True}),
        api(f"POST /api/inbox/{item['id']}/state", {"state": "done"}),
        api("PUT /api/clis/codex", {"tools": ["browser"]}),
    ]:
        before = held(daemon)
        assert (await host.preview(*call)).reversible, call
        result = await host.run(*call)
        assert held(daemon) != before, call
        assert "kept-in-launch-env" not in str(result), call
        await host.undo(result)
        assert held(daemon) == before, call


async def test_a_preview_shows_the_daemons_own_values(daemon, host):
    daemon.pi_settings = {"theme": "light"}
    preview = await host.preview(*in_picode("settings_set", theme="dark", quietStartup=True))
    assert preview.readable == (
        {"theme": "light", "quietStartup": "(Pi's default)"},
        {"theme": "dark", "quietStartup": True},
    )
    with pytest.raises(ToolError, match="already"):
        await host.preview(*in_picode("settings_set", theme="light"))


async def test_a_time_with_no_offset_is_in_the_given_zone(daemon, host):
    when = {"at": "2999-01-31T09:00", "timezone": "Asia/Tokyo"}
    await host.run(*in_picode("reminder_set", text="Call", **when))
    assert [pin["reminder"]["at"] for pin in daemon.pins.values()] == ["2999-01-31T00:00:00Z"]


async def test_a_reminder_that_the_daemon_rejects_leaves_no_pin(daemon, host):
    with pytest.raises(ToolError, match="has passed"):
        await host.run(*in_picode("reminder_set", text="Late", at="2001-01-01", timezone="UTC"))
    assert daemon.pins == {}


async def test_undo_never_overwrites_later_work(daemon, host):
    changed = await host.run(*in_picode("settings_set", theme="dark"))
    made = await host.run(*api("POST /api/pins", {"title": "Notes"}))
    [pin] = daemon.pins.values()
    daemon.pi_settings["theme"], pin["body"] = "solar", "The owner's words"
    for result in changed, made:
        with pytest.raises(Conflict, match="changed since"):
            await host.undo(result)
    assert (daemon.pi_settings, len(daemon.pins)) == ({"theme": "solar"}, 1)
    daemon.pins.clear()
    with pytest.raises(Conflict, match="already gone"):
        await host.undo(made)


async def test_undo_follows_its_daemon_to_a_new_port_and_no_other(daemon, host, tmp_path):
    result = await host.run(*in_picode("settings_set", theme="dark"))
    with Daemon(tmp_path / "other") as other, pytest.raises(Conflict, match="was done in"):
        await Harness(token_file=other.folder / "token").tools["api_call"].undo(result.undo)
    daemon.restart(new_port=True)
    await host.undo(result)
    assert daemon.pi_settings == {}


async def test_a_class_1_call_with_no_known_way_back_asks_for_a_card(host):
    call = api("PUT /api/apps/order", {"order": ["a"]})
    assert await host.risk(*call) is Risk.REVERSIBLE
    assert not (await host.preview(*call)).reversible


async def test_a_deletion_shows_what_would_be_lost(daemon, host):
    await host.run(*api("POST /api/pins", {"title": "Notes", "body": "Keep me"}))
    preview = await host.preview(*api(f"DELETE /api/pins/{next(iter(daemon.pins))}"))
    assert (preview.before, preview.after) == (*daemon.pins.values(), None)
    attachment = await host.preview(*api(f"DELETE /api/pins/{next(iter(daemon.pins))}/files/a"))
    assert attachment.before is None, "the pin itself stays"


async def test_a_card_has_its_thing_and_says_whether_it_deletes(daemon, host):
    await host.run(*in_picode("reminder_set", text="Tea", cron="0 9 * * *", timezone="UTC"))
    [key] = daemon.pins
    whole = await host.preview(*api(f"DELETE /api/pins/{key}"))
    part = await host.preview(*in_picode("reminder_set", id=key, remove=True))
    assert whole.thing == part.thing == Thing("Tea", f"{daemon.url}/#/pins/{key}")
    assert (whole.deletes, part.deletes, part.readable[0]["cron"]) == (True, False, "0 9 * * *")


async def test_a_line_in_the_owners_file_keeps_the_way_back(daemon, tmp_path):
    (tmp_path / "classes.toml").write_text('[classes]\n"PATCH /api/agents/{id}" = 2')
    host, agent = Harness(classes=tmp_path / "classes.toml"), daemon.add_agent("builder")
    await host.undo(await host.run(*agent_set("rename", agent="builder", name="maker")))
    assert agent["name"] == "builder"


async def test_no_way_back_is_guessed(daemon, host):
    daemon.extra["GET /api/canvases/c"] = {"id": "c", "name": "Old"}
    preview = await host.preview(*api("PATCH /api/canvases/c", {"name": "New"}))
    assert (preview.before, preview.reversible) == ({"name": "Old"}, False)


async def test_a_dead_agent_that_the_daemon_still_holds_is_not_called_started(daemon, host):
    agent = daemon.add_agent("builder", running=True)
    daemon.crash(agent)
    with pytest.raises(ToolError, match="Stop it first"):
        await host.run(*agent_set("start", agent="builder"))
    with pytest.raises(ToolError, match="started nothing"):
        await host.run(*api(f"POST /api/agents/{agent['id']}/managed/start"))
    for action in "stop", "start":
        await host.run(*agent_set(action, agent="builder"))
    assert agent["lastStatus"] == "running"


async def test_a_message_that_may_not_have_been_taken_is_not_called_sent(daemon, host):
    agent = daemon.add_agent("typist", "codex", running=True)
    daemon.report(agent, "idle")
    daemon.extra[f"POST /api/terminals/{agent['terminalId']}/prompt"] = {"delivery": "unconfirmed"}
    with pytest.raises(OutcomeUnknown):
        await host.run(*agent_set("message", agent="typist", text="Carry on"))


@pytest.mark.parametrize("old", ["/review", "Use the key sk-ant-abcdefghijklmnop0123"])
async def test_no_undo_is_promised_that_would_be_refused_or_store_a_secret(daemon, host, old):
    await host.run(*in_picode("automation_set", name="Audit", prompt=TASK, cron="0 2 * * *"))
    [(key, automation)] = daemon.automations.items()
    automation["prompt"] = old
    call = in_picode("automation_set", id=key, prompt=TASK)
    assert not (await host.preview(*call)).reversible
    assert (await host.run(*call)).undo is None
