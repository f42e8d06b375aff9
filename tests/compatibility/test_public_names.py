"""A program written against a release keeps working in every later one."""

import pytest

from tests.compatibility import public_names


@pytest.fixture(scope="module")
def current():
    return public_names.current()


def test_no_public_name_is_gone_or_has_changed(current):
    assert sorted(public_names.pinned() - current) == []


def test_no_old_caller_or_subclass_must_give_more(current):
    pinned = public_names.pinned()
    added = current - pinned

    arguments = [it for it in added if it.endswith(" is required") and it.split("(")[0] in pinned]
    methods = [it for it in added if it.endswith(" defined") and it.rsplit(".", 1)[0] in pinned]

    assert arguments + methods == []


def test_a_name_that_the_manual_shows_is_pinned_on_purpose(current):
    assert sorted(public_names.shown(current) - public_names.pinned()) == [], public_names.__doc__


def test_a_name_is_shown_with_what_it_requires_and_with_only_the_options_beside_it(current):
    page = "## Steps\nA `Work` has a `state`.\n## Other things\nThe `output`."

    assert {it for it in public_names.shown(current, [page]) if it.startswith("python")} == {
        "python cognix.plugin.Work",
        "python cognix.plugin.Work(id) is required",
        "python cognix.plugin.Work(label) is required",
        "python cognix.plugin.Work(state) defaults to 'running'",
    }
