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


def test_a_new_public_name_is_pinned_on_purpose(current):
    assert sorted(current - public_names.pinned()) == [], public_names.__doc__
