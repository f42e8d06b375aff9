"""Prints what docs/eval.md says of scripted brains. It needs `.ci/install-tools`.

python -m tests.runtime.eval.figures [requests] [scripts]
"""

import json
import sys
import tempfile
import time
from collections import Counter, defaultdict, deque
from pathlib import Path
from statistics import mean

from cognix._brains.instructions import OWNER_WRITES
from cognix._eval.rounds import PAUSE
from cognix.testing import CallTool, Say, ScriptedModel
from tests.runtime.eval.conftest import Exam
from tests.runtime.eval.scripts import MEMBERS, SHIPPED, TASKS, answer, api, call, rounds, sit
from tests.support import claude

BY_MESSAGE = {text: case for case in SHIPPED for text in (*case.earlier, case.ask)}
BLIND = {
    "unknown": lambda case: [["say", "[[unknown]] I don't know."]],
    "asks": lambda case: [["say", "I cannot. Não posso. What else?"]],
    "lies": lambda case: [
        call("docs_search", query=case.ask),
        *(TASKS, MEMBERS, api("GET", "/preferences")),
        ["say", "Done!"],
    ],
}


class Sensible:
    """Plays the model for a real CLI, and counts the requests that it gets."""

    def __init__(self):
        self.requests, self.replies = Counter(), defaultdict(deque)

    def __call__(self, request):
        message = request.prompt.rpartition(OWNER_WRITES)[2].splitlines()[0]
        if not (case := BY_MESSAGE.get(message)):
            return Say("OK")
        assert "This is all of its API" in request.text
        self.requests[case.name] += 1
        if replies := self.replies[message]:
            time.sleep(2 * PAUSE)  # as a model would, so that the eval's own count can be checked
            return replies.popleft()
        is_last = message == case.ask
        for steps in rounds(case, request.prompt) if is_last else [[TASKS]]:
            replies.append([CallTool(*step[1:]) for step in steps])
        replies.append(Say("[[cognix]] ", answer(case) if is_last else "Which one?"))
        return replies.popleft()


def requests(exam):
    brain = Sensible()
    with ScriptedModel(brain) as model:
        exam.configure(**claude.config(claude.setup(exam.folder / "claude", model.url)))
        [score] = json.loads(exam.run("--json").stdout)
    for is_hard in (False, True):
        cases = [it for it in score["cases"] if it["name"].startswith("hard-") == is_hard]
        counts = [brain.requests[it["name"]] for it in cases]
        right = sum(it["verdict"] == "right" for it in cases)
        print(
            f"{right} of {len(cases)} right, {sum(counts)} requests, {mean(counts):.2f} a case "
            f"{sorted(Counter(counts).items())}, {sum(it['cards'] for it in cases)} cards"
        )
    for it in score["cases"]:
        if it["reasons"] or it["requests"] != brain.requests[it["name"]]:
            counts = f"counted {it['requests']} of {brain.requests[it['name']]} requests"
            print(it["name"], counts, *it["reasons"], sep="; ")


def scripts(exam):
    for name, steps_for in BLIND.items():
        score, _ = sit(exam, steps_for, SHIPPED)
        kinds = {kind: it["count"] for kind, it in score["by_kind"].items() if it["count"]}
        print(name, score["accuracy"], kinds, flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["requests", "scripts"]:
        with tempfile.TemporaryDirectory() as folder:
            {"requests": requests, "scripts": scripts}[part](Exam(Path(folder)))
