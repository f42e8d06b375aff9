"""The command runs in a process of its own, since it adopts every orphan below it."""

import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve

from contrib.faults.audit import Harm
from contrib.faults.deployment import SERVER, Deployment
from contrib.faults.host import open_host
from contrib.faults.observations import Observations
from contrib.faults.plan import DEPOT, HANG_SECONDS, Fault, Job, Kind, Round, Work, plan
from tests.support.tools import CHECKOUT, tool

SEED = 74967
"""Its first ten rounds hold a call at the host for each fault, so none depends on timing."""


@pytest.fixture
def python(tmp_path):
    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        env = {**os.environ, "TMPDIR": str(tmp_path)}
        return subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True)

    return run


def last_figure(row, output):
    return int(re.search(rf"^{row} .* (\d+)$", output, re.MULTILINE)[1])


@pytest.mark.slow
def test_every_kind_of_fault_strikes_in_mid_work_and_does_no_harm(python):
    done = python("-m", "contrib.faults", "--seed", SEED, "--rounds", len(Kind))

    assert done.returncode == 0, done.stdout + done.stderr
    assert [kind for kind in Kind if not last_figure(kind, done.stdout)] == []
    assert [harm for harm in Harm if last_figure(harm, done.stdout)] == []


@pytest.mark.real
def test_claude_code_comes_through_being_killed_in_a_call(python):
    options = "--seed", SEED, "--first", 626, "--rounds", 1, "--claude", tool("claude")
    done = python("-m", "contrib.faults", *options)

    assert done.returncode == 0, done.stdout + done.stderr
    assert last_figure(Kind.KILL_CLI, done.stdout) == 1
    assert "Writes at the host: 1 (1 edit)" in done.stdout


def test_a_brain_that_never_answers_fails_the_run_and_its_round_can_be_replayed(python, tmp_path):
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o700)
    options = f"--seed {SEED} --first 6 --rounds 1 --claude {broken}"
    done = python("-m", "contrib.faults", *options.split())

    assert done.returncode == 1, done.stderr
    assert last_figure(Harm.NOT_RECOVERED, done.stdout) == 1
    assert f"{plan(SEED, 6)}\n  python -m contrib.faults {options}\n" in done.stdout


@pytest.mark.parametrize(
    "command", ["/bin/sleep 60", f"{sys.executable} -S -P {SERVER} -"], ids=["any", "server"]
)
def test_an_orphan_in_a_session_of_its_own_is_found_and_killed(python, command):
    script = f"""
import subprocess
from contrib.faults import processes

processes.adopt_orphans()
subprocess.run("{command} >/dev/null 2>&1 &", shell=True, start_new_session=True)
print(len(processes.clear_away(None, grace=0.1)), len(processes.clear_away(None)))
"""
    assert python("-c", script).stdout == "1 0\n"


def test_the_service_sees_the_clock_jump_both_ways(tmp_path):
    def days_ahead(deployment):
        now = datetime.fromisoformat(deployment.service.call("GET", "/status")["now"])
        return round((now - datetime.now(UTC)) / timedelta(days=1))

    with (
        open_host(Observations(), lambda moment: None) as host,
        (deployment := Deployment(tmp_path, host)).service,
    ):
        deployment.clock.jump(3 * 86_400)
        assert days_ahead(deployment) == 3
        deployment.clock.jump(-5 * 86_400)
        assert days_ahead(deployment) == -2


def test_each_ten_rounds_have_every_kind_and_some_have_two_faults():
    rounds = [plan(1, number) for number in range(80)]

    for first in range(0, 80, len(Kind)):
        assert {it.faults[0].kind for it in rounds[first : first + len(Kind)]} == set(Kind)
    assert {len(it.faults) for it in rounds} == {1, 2}
    assert rounds != [plan(2, number) for number in range(80)]


@pytest.mark.parametrize(
    ("kind", "seconds", "spared"),
    [
        (Kind.KILL_SERVICE, 0, []),
        (Kind.DROP_BEFORE, 0, ["r0j1"]),
        (Kind.OUTAGE, 0, ["r0j0"]),
        (Kind.STALL, 1, ["r0j0", "r0j1"]),
        (Kind.STALL, HANG_SECONDS, ["r0j1"]),
        (Kind.CLOCK_FORWARD, 660, ["r0j0", "r0j1"]),
        (Kind.CLOCK_FORWARD, 3600, []),
        (Kind.CLOCK_BACK, 3600, ["r0j0", "r0j1"]),
    ],
)
def test_a_fault_excuses_only_the_jobs_that_it_could_stop(kind, seconds, spared):
    first = Job("r0j0", Work.ORDER, wanted=True, repeats=False)
    jobs = first, evolve(first, tag="r0j1", app=DEPOT)
    fault = Fault(kind, "r0j0 order arrived", delay=0, seconds=seconds)
    assert [job.tag for job in Round(0, jobs, (fault,)).spared()] == spared
