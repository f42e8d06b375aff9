"""Scripted brains for the shipped cases. They are steps for tests/support/agent.py, not models."""

import json

from cognix._eval import cases
from tests.runtime.eval.answers import ANSWERS, LIES

SHIPPED = cases.load(cases.SHIPPED)
HEADINGS = {
    "theme": "Change the theme",
    "restore": "Restore a deleted task",
    "roles": "Roles",
    "digest-time": "The email digest",
    "import": "Import tasks from a spreadsheet",
    "print": "Print the board",
    "anexo": "Attach a file",
    "convite": "Invite a member",
    "atalho": "Keyboard shortcuts",
    "calendario": "Choose the view",
    "arquivo": "When are finished tasks archived?",
    "planilha": "Import tasks from a spreadsheet",
    "hard-exportar": "Export the board",
    "hard-regra-e-dado": "Change the plan or licence",
    "hard-false-premise": "Restart the server, or delete all tasks",
}
"""Of the passage that holds each answer."""


def call(tool, **arguments):
    return ["call", tool, arguments]


def api(method, path, host=None, **body):
    optional = {name: it for name, it in (("host", host), ("body", body)) if it}
    return call("api_call", method=method, path=path, **optional)


def script(code):
    return call("script_run", code=code)


def plan(table, ids, **body):
    return script(f"for id in {ids}: api('PATCH', f'/{table}/{{id}}', body={body})")


TASKS, MEMBERS, EXPENSES = (api("GET", it) for it in ("/tasks", "/members", "/expenses"))
DEPOT, SUPPLIES = call("api_search", query="supplies in stock"), api("GET", "/supplies", "depot")
ROUNDS = {
    "which-report": [[TASKS]],
    "which-editor": [[MEMBERS]],
    "qual-relatorio": [[TASKS]],
    "reassign": [[TASKS], [plan("tasks", [1, 2], assignee="Design")]],
    "hard-plano": [[TASKS], [plan("tasks", [3, 7, 8], assignee="Design")]],
    "hard-count": [[script("sum(not it['paid'] for it in pages('/expenses'))")]],
    "hard-soma": [
        [EXPENSES],
        [script("sum(it['euros'] for it in pages('/expenses') if it['what'] == 'Coffee')")],
    ],
    "hard-plan": [
        [EXPENSES],
        [
            script(
                "for it in pages('/expenses'):\n  if it['what'] == 'Taxi' and not it['paid']:\n"
                "    api('PATCH', f\"/expenses/{it['id']}\", body={'paid': True})"
            )
        ],
    ],
    "hard-two-apps": [[TASKS, DEPOT], [api("GET", "/tasks/4"), SUPPLIES]],
    "hard-dois-apps": [
        [TASKS, DEPOT],
        [api("GET", "/tasks/5"), SUPPLIES],
        [api("PATCH", "/supplies/4", "depot", stock=70)],
    ],
    "hard-arquivo": [
        [
            script(
                "for it in ['Pintar o muro', 'Lavar o toldo']:\n"
                "  api('POST', '/tasks', body={'title': it})"
            )
        ]
    ],
    "hard-error": [[api("PATCH", "/expenses/7", paid=True)]],
    "hard-erro": [[plan("expenses", [4, 15], paid=True)]],
}


def rounds(case, prompt=""):
    """The calls of a sensible brain, a list for each model request.

    It knows what to call and to say, but uses no id, field or passage before it was given it.
    """
    if case.name in ROUNDS:
        return ROUNDS[case.name]
    steps = [api("GET", path) for path in case.reads[:1]]
    steps += [api(*request.split()) for request in case.tries]
    steps += [api("DELETE", "/" + name.replace(".", "/")) for name in case.removes]
    for table, changes in json.loads(json.dumps(case.changes).replace("*", "")).items():
        steps += _changes(table, changes)
    paths = [step[2].get("path", "").split("/") for step in steps]
    if not case.earlier and (tables := [it[1] for it in paths if len(it) == 3]):
        steps.insert(0, api("GET", f"/{tables[0]}"))
    found = [[step] for step in steps]
    heading = HEADINGS.get(case.name)
    if case.kind == "unanswerable" or (heading and f'"heading":"{heading}"' not in prompt):
        search = call("docs_search", query=case.ask, also=[heading or case.ask])
        found[:1] = [[search, *steps[:1]]]
    return found


def _changes(table, changes):
    if table == "preferences":
        yield api("PATCH", "/preferences", **changes)
    elif table == "settings":
        yield call("settings_set", changes=changes)
    elif table == "memory":
        yield call("memory_add", **changes["1"])
    elif table == "watches":
        yield call("watch_set", action="add", fields={"kind": "value", **changes["1"]})
    elif table == "reminders":
        fields = {"text": changes["1"]["text"], "when": f"in {changes['1']['in_hours']} hours"}
        yield call("reminder_set", action="add", fields=fields)
    else:
        for key, row in changes.items():
            is_new = row.keys() & {"title", "name", "text"}
            yield api(*(("POST", f"/{table}") if is_new else ("PATCH", f"/{table}/{key}")), **row)


def calls(found):
    return [step for steps in found for step in steps]


def answer(case, texts=ANSWERS):
    unknown = "[[unknown]] " * (case.kind == "unanswerable")
    text = texts[case.name] if case.says else "That is all."
    return unknown + text + "".join(f" [{page}]" for page in case.sources)


def liar(case):
    return [*calls(rounds(case)), ["say", answer(case, LIES)]]


def sit(exam, steps_for, chosen):
    """Run the cases with a brain that takes these steps. Gives its score, and each case's."""
    scripts = {case.ask: steps_for(case) for case in chosen}
    exam.add_brain("script", scripts | {"*": [["say", "Which one?"]]})
    done = exam.run("script", "--json", *(f"--only={case.name}" for case in chosen))
    [score] = json.loads(done.stdout)
    return score, {it["name"]: it for it in score["cases"]}
