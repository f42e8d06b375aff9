"""Which items of an app's lists a trigger's own change may have caused."""

from datetime import UTC, datetime

import pytest

from cognix._store.actions import Action, State
from cognix._watch.causes import may_come_of
from cognix.plugin import Report, Risk
from cognix_plugins.hosts.openapi.watches import references

UUID = "637b3a08-403d-48f7-8c9b-6c53ad644948"
EDIT = "PATCH", "/tasks/3", {"id": 3}
LABEL = "POST", "/tasks/3/labels", [{"id": 8}]
COMMENT = "POST", "/tasks/3/comments", {"id": 9, "task": {"id": 3}}


@pytest.mark.parametrize(
    ("change", "item", "is_own"),
    [
        (("POST", "/rows", {"data": {"id": UUID}}), {"what": {"data": {"id": UUID}}}, True),
        (("POST", "/rows", {"data": {"id": 70}}), {}, True),
        (("POST", "/rows", None), {"title": "Sent"}, True),
        (("POST", "/rows", None), {"title": "Another"}, False),
        (("POST", "/rows", {"id": 5}), {"title": "Sent"}, False),
        (("DELETE", "/rows/a", None), {"uri": "/v1/rows/a"}, True),
        (("POST", "/create_task", {"id": 3}), {"task_id": 3}, True),
        (("POST", "/tasks/3/close", {"id": 3}), {"task_id": 3}, True),
        (EDIT, {"taskId": 3}, True),
        (EDIT, {"task": 3}, True),
        (EDIT, {"parent_task": {"id": 3}}, True),
        (EDIT, {"changed_object_id": 3}, True),
        (EDIT, {"subject": {"url": "http://app.example/api/tasks/3/"}}, True),
        (EDIT, {"task_id": 4, "user": {"id": 3}, "priority": 3, "by": "/users/3"}, False),
        (EDIT, {"milestone": {"open_tasks": 3, "task_count": 3}}, False),
        (EDIT, {"tasks": [2, 3]}, True),
        (("POST", "/tasks/3/close", {"ok": True, "by": {"id": 1}}), {"task_id": 3}, True),
        (LABEL, {"task_id": 3}, True),
        (LABEL, {"labels": [{"id": 8}]}, False),
        (COMMENT, {"comment_id": 9}, True),
        (COMMENT, {"task_id": 3}, False),
    ],
)
def test_an_item_that_points_at_what_a_run_changed_is_its_own(change, item, is_own):
    method, path, reply = change
    action = Action(
        id="a",
        state=State.APPLIED,
        risk=Risk(2),
        tool="api_call",
        arguments={"method": method, "path": path, "body": {"title": "Sent"}},
        result={"status": 200, "body": reply},
        title="",
        turn="t",
        principal="",
        created_at=datetime.now(UTC),
    )
    text, refers_to = f"New: “{item.get('title')}”", references.of(item | {"id": 70})
    news = Report(subject="", state="", text=text, about=("70",), refers_to=refers_to)

    assert may_come_of(news, action) is is_own
