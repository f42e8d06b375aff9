"""Whole jobs on the real Claude Code and a real Gitea, as the benchmark plays them."""

import copy
from collections import Counter
from types import SimpleNamespace

import pytest

from cognix.plugin import hookimpl
from cognix.testing import ScriptedModel, Service
from cognix_plugins.tools import scripts
from contrib.benchmarks._jobs import by_cognix, through_cognix
from contrib.benchmarks._jobs.catalogue import JOBS
from contrib.benchmarks._jobs.player import Player
from contrib.benchmarks._jobs.tracker import Tracker
from tests.plugins.openapi.harness import Harness
from tests.support import claude
from tests.support.gitea import running_gitea
from tests.support.json_app import JsonApp
from tests.support.rig import open_rig

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as gitea:
        Tracker(gitea.api).seed(10)
        yield gitea


@pytest.mark.parametrize(
    ("name", "requests", "changed", "presses"),
    [("duplicates", 3, "+state: ", 1), ("typo", 2, "will receive", 1), ("attach", 2, ".log", 2)],
)
def test_a_job_takes_one_card_and_is_undone(gitea, tmp_path, name, requests, changed, presses):
    job, tracker = JOBS[name], Tracker(gitea.api)
    start = tracker.read()
    with ScriptedModel(Player(lambda first: getattr(by_cognix, name)(first.prompt))) as model:
        config = claude.config(claude.setup(tmp_path / "owner", model.url))
        service = Service(tmp_path / "cognix", config, timeout=120)
        with through_cognix.connected(service, gitea.origin, gitea.token):
            _, [card] = through_cognix.ask(service, job)
            done = tracker.read()
            pressed = through_cognix.undo(service)

    assert done == job.end_state(start) != start
    assert (tracker.read(), pressed) == (start, presses)
    assert changed in card["diff"]
    assert len(model.requests) == requests
    assert sum(it.size for it in model.requests + model.asides) < 70_000
    assert not any(gitea.token in it.text for it in model.requests)


async def test_a_plan_of_500_steps_takes_one_card_and_one_undo(tmp_path):
    with JsonApp() as app:
        app.things = {f"/boards/{n}": {"id": n, "name": f"Board {n}"} for n in range(500)}
        start, host = copy.deepcopy(app.things), Harness.on(app, tmp_path, "").host
        plugin = SimpleNamespace(cognix_tool_families=hookimpl(lambda: host.families))
        async with open_rig(tmp_path, plugins=[plugin, scripts]) as rig:
            rig.principal.patience = 0
            await rig.send()
            code = "for n in range(500): api('PATCH', f'/boards/{n}', body={'name': f'Done {n}'})"
            await rig.call("script_run", code=code)
            [card] = rig.actions
            assert (len(card["steps"]), app.changes) == (500, [])

            done = await rig.decide("confirm")
            names = [it["name"] for it in app.things.values()]
            undone = await rig.decide("undo")

    assert (done["verdict"], names) == ("Done", [f"Done {n}" for n in range(500)])
    assert (undone["verdict"], app.things) == ("Undone", start)
    methods = Counter(call.method for call in app.calls)
    assert methods["PATCH"] == 2 * 500
    assert methods["GET"] <= 10 * 500
