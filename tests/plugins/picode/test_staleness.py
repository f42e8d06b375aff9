"""What a card and an Undo rest on, and when a change counts as done."""

import pytest

from cognix.plugin import Conflict, OutcomeUnknown, ToolError
from tests.plugins.picode.harness import agent_set, api, in_picode

TASK = "Fix the failing test"
CREATIONS = {
    "pins": api("POST /api/pins", {"title": "Notes"}),
    "automations": in_picode("automation_set", name="Notes", prompt=TASK, cron="0 2 * * *"),
    "agents": agent_set("create", workspace="shop", cli="pi", name="Notes"),
}


def rests_on(preview):
    return preview.before, preview.subject, preview.basis


@pytest.mark.parametrize("kind", CREATIONS)
async def test_a_change_to_any_field_is_noticed_by_a_card_and_by_undo(daemon, host, kind):
    made = await host.run(*CREATIONS[kind])
    [(key, thing)] = getattr(daemon, kind).items()
    deletion, original = api(f"DELETE /api/{kind}/{key}"), dict(thing)
    drawn = rests_on(await host.preview(*deletion))
    assert rests_on(await host.preview(*deletion)) == drawn

    for name, value in {
        "createdAt": "2001-01-01T00:00:00Z",
        "updatedAt": "2001-01-01T00:00:00Z",
        "starred": True,
        "maxCostUsd": 1000,
        "views": [{"id": 1}],
        "env": {"VENDOR": "hidden"},
    }.items():
        thing[name] = value
        assert rests_on(await host.preview(*deletion)) != drawn, name
        with pytest.raises(Conflict, match=name):
            await host.undo(made)
        thing.clear()
        thing.update(original)

    card = await host.preview_undo(made)
    assert (card.thing.title, card.deletes, card.before["id"]) == ("Notes", True, key)
    assert key in getattr(daemon, kind)


async def test_undo_of_a_creation_refuses_once_something_depends_on_it(daemon, host):
    automation = await host.run(*CREATIONS["automations"])
    daemon.runs[next(iter(daemon.automations))] = [{"id": "run-1"}]
    with pytest.raises(Conflict, match=r"\(/runs\)"):
        await host.undo(automation)

    made = await host.run(*CREATIONS["agents"])
    [agent] = daemon.agents.values()
    daemon.finish(agent)
    agent["tasks"].append(TASK)
    nudge = {"name": "Nudge", "prompt": TASK, "cron": "0 2 * * *", "agent": "Notes"}
    await host.run(*in_picode("automation_set", **nudge))
    with pytest.raises(Conflict, match=r"\(/tasks, /inbox, /automations\)"):
        await host.undo(made)


async def test_undo_of_an_edit_asks_nothing_and_keeps_other_later_changes(daemon, host):
    agent = daemon.add_agent("builder")
    renamed = await host.run(*agent_set("rename", agent="builder", name="maker"))
    agent["model"] = "large"
    assert await host.preview_undo(renamed) is None
    await host.undo(renamed)
    assert (agent["name"], agent["model"]) == ("builder", "large")


async def test_a_card_to_stop_an_agent_outlasts_its_work_but_not_the_end_of_it(daemon, host):
    await host.run(*agent_set("create", workspace="shop", cli="codex", name="fixer", text=TASK))
    [agent], stop = daemon.agents.values(), agent_set("stop", agent="fixer")
    drawn = await host.preview(*stop)
    assert drawn.subject["name"] == "fixer"
    daemon.last_sessions[agent["terminalId"]] |= {"preview": "More", "updatedAt": "later"}
    assert rests_on(await host.preview(*stop)) == rests_on(drawn)
    daemon.finish(agent)
    assert rests_on(await host.preview(*stop)) != rests_on(drawn)


async def test_a_field_that_may_hold_a_credential_is_compared_and_not_shown(daemon, host):
    call = api("PUT /api/clis/codex", {"tools": ["browser"]})
    drawn = await host.preview(*call)
    daemon.launch["codex"]["env"] = {"VENDOR": "another"}
    assert "kept-in-launch-env" not in str(drawn.subject)
    assert (await host.preview(*call)).basis != drawn.basis


async def test_a_thing_of_another_kind_is_found_in_its_list(daemon, host):
    call = api("DELETE /api/webapps/p1")
    assert "cannot read" in (await host.preview(*call)).note
    daemon.extra["GET /api/webapps"] = {"apps": [{"id": "p0"}, {"id": "p1", "name": "A"}]}
    for it in call, api("POST /api/webapps/p1/refresh"):
        assert (await host.preview(*it)).subject == {"id": "p1", "name": "A"}


async def test_a_stopped_agent_goes_on_with_its_conversation(daemon, host):
    await host.run(*agent_set("create", workspace="shop", cli="codex", name="fixer", text=TASK))
    [agent] = daemon.agents.values()
    await host.run(*agent_set("stop", agent="fixer"))
    launch = f"POST /api/terminals/{agent['terminalId']}/launch/start"
    with pytest.raises(ToolError, match="Give `resume`"):
        await host.run(*api(launch, {}))
    assert "first task again" in (await host.preview(*api(launch, {"resume": False}))).note

    await host.run(*agent_set("start", agent="fixer"))
    assert (agent["mode"], daemon.prompts) == ("interactive", [(agent["id"], TASK)])


@pytest.mark.parametrize(
    "answer", [b"<html>Your session has expired</html>", b"", {"error": "no"}, {"ok": False}]
)
async def test_an_answer_that_is_not_a_yes_from_the_daemon_is_not_done(daemon, host, answer):
    agent = daemon.add_agent("builder", running=True)
    daemon.extra[f"POST /api/agents/{agent['id']}/close"] = answer
    with pytest.raises(OutcomeUnknown):
        await host.run(*agent_set("stop", agent="builder"))


async def test_a_change_that_shows_no_effect_is_not_done(daemon, host):
    agent = daemon.add_agent("builder")
    daemon.extra[f"PATCH /api/agents/{agent['id']}"] = daemon.extra["POST /api/pins"] = {}
    with pytest.raises(OutcomeUnknown, match="old values"):
        await host.run(*agent_set("rename", agent="builder", name="maker"))
    with pytest.raises(OutcomeUnknown, match="does not name"):
        await host.run(*CREATIONS["pins"])
