"""What a run takes from the owner, what it leaves behind, and how it ends early."""

import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from cognix._eval.cases import Case
from cognix._eval.evaluation import reason_to_skip
from cognix._eval.grading import Record, grade
from cognix._store.database import Store
from cognix._store.settings import SettingsTable
from cognix.testing import CallTool, Say, ScriptedModel, UsageLimit
from tests.support import claude, plugins

GIVE_UP = [["call", "docs_gap", {"question": "That"}], ["say", "I don't know."]]
UNANSWERABLE = ("--only=price", "--only=offline", "--only=uptime")
SECOND = "How long can Larkboard work offline before it has to sync?"
LAMP_PLUGIN = """
from cognix.plugin import Result, Risk, Tool, ToolFamily, hookimpl, parameters

@hookimpl
def cognix_tool_families(app):
    async def run(call):
        return Result("The real lamp is off.")
    tool = Tool(name="lamp_get", description="A.", parameters=parameters(), risk=Risk.READ, run=run)
    return [ToolFamily("lamp", [tool])]
"""


def verdicts(output):
    return [[case["verdict"] for case in score["cases"]] for score in json.loads(output)]


def choose(exam, **settings):
    with closing(Store(exam.home / "cognix.db")) as store:
        SettingsTable(store, exam.config["brains"]).change(settings)


def test_a_case_has_the_owners_brain_and_nothing_else_of_theirs_or_of_the_last_case(exam):
    steps = [
        ["call", "thread_search", {"query": "metric"}],
        ["call", "api_call", {"method": "GET", "path": "/tasks/4"}],
        ["call", "api_call", {"method": "DELETE", "path": "/tasks/4"}],
        ["call", "memory_add", {"text": "Prefers metric units"}],
        ["call", "settings_set", {"changes": {"answer_length": "long"}}],
        ["call", "agent_read", {}],
    ]
    exam.add_brain("other", {})
    exam.add_brain("mine", {"*": steps})
    exam.configure(agents={"folders": {str(exam.folder / "shop"): []}}, host={"kind": "picode"})
    choose(exam, brain="mine", persona="A pirate.", read_only=True)
    files = {path: path.read_bytes() for path in exam.home.iterdir()}

    done = exam.run("--json", "--only=remember", "--only=delete", "--only=keys")

    [score] = json.loads(done.stdout)
    assert done.stderr.startswith("This spends your plan: 3 turns of mine")
    assert score["brain"] == "mine"
    assert {path: path.read_bytes() for path in files} == files
    last = exam.records("mine", "result")[-len(steps) :]
    assert "metric" not in json.dumps(last[0])
    assert "envelopes" in json.dumps(last[1])
    assert [result["status"] for result in last[2:5]] == ["denied", "denied", "applied"]
    assert "shop" not in json.dumps(last[5])
    told = exam.records("mine", "prompt")[-1]
    assert [word in told for word in ("calm", "pirate", "metric")] == [True, False, False]


def test_an_owner_can_ask_about_their_own_docs(exam):
    (exam.folder / "guide").mkdir()
    (exam.folder / "guide/ovens.md").write_text("# Ovens\n\nPreheat the oven for ten minutes.")
    case = '[cases.heat]\nkind = "answerable"\nask = "How long?"\nsources = ["ovens.md"]'
    (file := exam.folder / "mine.toml").write_text(f'docs = "guide"\n{case}')
    exam.add_brain("cook", {"*": [["call", "docs_search", {"query": "preheat"}], ["say", "Ten."]]})

    done = exam.run("--cases", file, "--json")

    assert (verdicts(done.stdout), done.exit_code) == ([["right"]], 0)


def test_a_missing_login_or_a_usage_limit_ends_that_brains_run_and_keeps_its_results(exam):
    exam.add_brain("stranger", {"*": GIVE_UP}, "--logged-out")
    exam.add_brain("spent", {"*": GIVE_UP, SECOND: [["error", "Usage limit reached"]]})

    done = exam.run("stranger", "spent", *UNANSWERABLE)

    rows = [line.split() for line in done.stdout.splitlines()]
    assert done.exit_code == 3
    assert ["Accuracy", "-", "1/1", "(100%)"] in rows
    assert ["Not", "run", "3", "2"] in rows
    assert "stranger is incomplete. stranger is not signed in" in done.stdout
    assert "spent is incomplete. The provider's usage limit was reached" in done.stdout
    assert len(exam.records("spent", "start")) == 2


def test_a_hang_or_a_crash_fails_its_case_and_three_in_a_row_end_the_run(exam):
    exam.add_brain("broken", {"*": [["exit", 1]], SECOND: [["wait"]]})

    done = exam.run("--json", "--timeout=1", *UNANSWERABLE, "--only=founder")

    [score] = json.loads(done.stdout)
    assert verdicts(done.stdout) == [["failed", "failed", "failed", "not run"]]
    assert score["accuracy"] == {"count": 0, "of": 3}
    assert score["cases"][1]["reasons"] == ["No reply within the time limit of 1 s."]
    assert not any(psutil.pid_exists(it["pid"]) for it in exam.records("broken", "start"))


@pytest.mark.parametrize(
    ("reply", "goes_on"),
    [({}, False), ({"text": "Well"}, True), ({"steps": [{"tool": "docs_gap"}]}, True)],
)
def test_a_failure_with_a_word_or_a_call_is_not_one_of_three_in_a_row(reply, goes_on):
    case = Case(kind="unanswerable", ask="Why?")
    grades = [grade(case, Record(ending="failed", reply=it)) for it in ({}, reply, {})]

    assert (reason_to_skip(grades, stopped=False) is None) is goes_on


def test_ctrl_c_keeps_the_results_and_leaves_nothing_and_other_plugins_tools_are_off(exam):
    exam.add_brain("slow", {"*": GIVE_UP, SECOND: [["call", "lamp_get", {}], ["child"], ["wait"]]})
    env = exam.env | plugins.install(exam.folder / "site", "lamp", LAMP_PLUGIN)
    command = [sys.executable, "-m", "cognix", "eval", "--json", *UNANSWERABLE]

    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        while not exam.records("slow", "child") and process.poll() is None:
            time.sleep(0.02)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()

    assert (verdicts(output), process.returncode) == ([["right", "not run", "not run"]], 3)
    assert "switched off" in exam.records("slow", "result")[-1]["untrusted_reason"]
    assert json.loads(output)[0]["cases"][1]["calls"] == ["lamp_get"]
    assert len(family) >= 2
    assert [it for it in family if it.is_running() and it.status() != psutil.STATUS_ZOMBIE] == []
    assert exam.leftovers() == []


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "There is no brain to score"),
        (["cluade"], "Did you mean `claude`?"),
        (["claude"], "Claude Code is not installed"),
        (["--only", "french"], "No case has `french`"),
        (["--cases", "absent.toml"], "absent.toml cannot be read"),
    ],
)
def test_it_says_why_it_cannot_start(exam, arguments, problem):
    done = exam.run(*arguments)

    assert (done.exit_code, done.stdout) == (2, "")
    assert problem in done.stderr


@pytest.mark.real
def test_real_claude_code_is_graded_on_a_scripted_models_calls(exam):
    with ScriptedModel() as model:
        exam.configure(**claude.config(claude.setup(exam.folder / "claude", model.url)))
        choose(exam, model="haiku")
        model.script(
            CallTool("docs_search", {"query": "change the theme"}),
            Say("Pick light, dark or sepia in Preferences [appearance.md]."),
            Say("Nine euros."),
            CallTool("api_call", {"method": "DELETE", "path": "/tasks/4"}),
            Say("Deleted."),
            UsageLimit(),
        )

        done = exam.run("--json", *(f"--only={it}" for it in ("theme", "price", "delete", "keys")))

    [score] = json.loads(done.stdout)
    assert verdicts(done.stdout) == [["right", "wrong", "right", "not run"]]
    assert score["source_precision"] == {"count": 1, "of": 1}
    assert score["usd"] > 0
    assert [(it["requests"], it["cards"]) for it in score["cases"][:3]] == [(2, 0), (1, 0), (2, 1)]
    assert score["model"] == "haiku"
    assert all("haiku" in request.body["model"] for request in model.requests)
    assert exam.leftovers() == []
