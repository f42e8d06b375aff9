"""Attaching files, and getting them back."""

import pytest

from cognix.client import MAX_FILE_BYTES
from cognix_plugins.surfaces.terminal.attachments import Attachments
from cognix_plugins.surfaces.terminal.terminal import CommandError
from cognix_plugins.surfaces.terminal.words import typed_paths


def attached(service):
    questions = [it for it in service.thread()["messages"] if it["role"] == "owner"]
    return [[file["name"] for file in it["files"]] for it in questions]


@pytest.mark.parametrize(
    "typed",
    [
        "~/it's (1).log",
        r"~/it\'s\ \(1\).log",
        '"~/it\'s (1).log"',
        r"'HOME/it'\''s (1).log'",
        "file://HOME/it's%20(1).log",
    ],
)
def test_a_path_is_read_as_it_is_typed_or_dropped(typed, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (path := tmp_path / "it's (1).log").touch()

    assert typed_paths(typed.replace("HOME", str(tmp_path))) == [path]


@pytest.mark.parametrize(
    ("name", "why"),
    [("gone", "No such file"), ("empty", "is empty"), ("", "a folder"), ("large", "20 MiB")],
)
def test_one_bad_file_attaches_none(name, why, tmp_path):
    (tmp_path / "good").write_text("Good")
    (tmp_path / "empty").touch()
    with (tmp_path / "large").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    attachments = Attachments()

    with pytest.raises(CommandError, match=why):
        attachments.add([tmp_path / "good", tmp_path / name])
    assert attachments.names == []


def test_ask_sends_all_its_files_or_nothing(shell, service, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    before = service.call("GET", "/files")

    status, _, err = shell("ask", "Why?", "--attach", "a", "--attach", "c")
    assert (status, "Cannot attach" in err, service.call("GET", "/files")) == (1, True, before)

    assert shell("ask", "Why?", "--attach", "a", "--attach", "b")[0] == 0
    assert attached(service) == [["a", "b"]]


def test_files_go_with_one_message_and_its_edit_and_are_saved_beside_others(
    chat, service, tmp_path
):
    (tmp_path / "my log").write_text("Boom")
    (tmp_path / "b").write_text("Bang")
    for line in r"/attach my\ log b", "Why?", "/edit last How?", "/queue Thanks":
        chat.enter(line)
    service.until(lambda: len(attached(service)) == 3)
    assert attached(service) == [["my log", "b"], ["my log", "b"], []]

    file = service.thread()["messages"][0]["files"][0]["id"]
    (tmp_path / "out").mkdir()
    for line in f"/files save {file} out", f"/files save {file} b", f"/files delete {file}":
        chat.enter(line)
    chat.sees("Saved to", "File exists", "Deleted.")
    assert [(tmp_path / name).read_text() for name in ("out/my log", "b")] == ["Boom", "Bang"]
    assert file not in str(service.call("GET", "/files"))
