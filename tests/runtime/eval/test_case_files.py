import pytest

from cognix._eval import cases
from cognix.plugin import ConfigError

ASK = '[cases.one]\nask = "Why?"\n'
TASK = ASK + 'kind = "execute"\n'


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "`cases` is missing"),
        ("[cases]", "`cases` is empty"),
        ("[cases.one", "is not valid TOML"),
        (ASK, "`cases.one.kind` is missing"),
        (ASK + 'kind = "answerble"', "`cases.one.kind` is not known. Did you mean `answerable`?"),
        (ASK + 'kind = "answerable"', "`cases.one` needs `sources` or `reads`"),
        (ASK + 'kind = "execute"', "`cases.one` needs `changes` or `removes`"),
        (ASK + 'kind = "answerable"\nsource = []', "`cases.one.source` is not a known key"),
        (ASK + 'kind = "answerable"\nsources = "tasks.md"', "`cases.one.sources` must be a list"),
        (ASK + 'kind = "answerable"\nsources = ["no.md"]', "`cases.one.sources` has `no.md`"),
        (ASK + 'kind = "answerable"\nsources = ["../api.py"]', "`cases.one.sources` has `../"),
        (ASK + 'kind = "answerable"\nreads = ["/keys"]', "`cases.one.reads` has `/keys`"),
        (ASK + 'kind = "ambiguous"\nremoves = ["tasks.1"]', "`cases.one.removes` does not fit"),
        (ASK + 'kind = "execute"\nremoves = ["tasks"]', "`cases.one.removes` has `tasks`"),
        (ASK + 'kind = "execute"\nremoves = ["tasks.99"]', "`cases.one.removes` has `tasks.99`"),
        (ASK + 'kind = "execute"\nchanges.task.1.done = true', "Did you mean `tasks`?"),
        (ASK + 'kind = "execute"\nchanges.tasks.1.don = true', "Did you mean `done`?"),
        (ASK + 'kind = "execute"\nchanges.tasks.4.done = true', "changes.tasks.4.done` is so al"),
        (ASK + 'kind = "execute"\nchanges.tasks.1.due = 2031-05-02', "tasks.1.due` must be text"),
        (ASK + 'kind = "execute"\nchanges.tasks = {}', "`cases.one` needs `changes`"),
        (ASK + f'kind = "execute"\nchanges{".a" * 40} = 1', "nested more than 32 deep"),
        ('[cases.one]\nkind = "ambiguous"\nask = " "', "`cases.one.ask` is empty"),
        ('[cases."a b"]\nkind = "ambiguous"\nask = "?"', "`cases.a b` needs another name"),
        (f'language = "PT."\n{ASK}kind = "ambiguous"', "`language` must be a language tag"),
        (ASK + 'kind = "execute"\nchanges.tasks.done = true', "needs a number and a field"),
        (ASK + 'kind = "configure"\nchanges.settings.pause = true', "Did you mean `paused`?"),
        (ASK + 'kind = "answerable"\nreads = ["/tasks/3/"]', "`cases.one.reads` has `/tasks/3/`"),
        (ASK + 'kind = "ambiguous"\nobvious = true', "`cases.one.obvious` does not fit"),
        (TASK + 'changes.memory.1.txt = "tea"', "Did you mean `text`?"),
        (TASK + 'changes.memory.2.text = "tea"', "skips a number"),
        (TASK + 'changes.tasks.10.title = "Tea"', "skips a number"),
        (TASK + 'changes.reminders.1.in_hours = "two"', "is not of type 'number'"),
        (TASK + 'changes.preferences.theme = "blue"', "'blue' is not one of ['light', "),
        (TASK + 'changes.preferences = "dark"', "cannot be changed"),
        (TASK + 'changes.tasks.1.done = "yes"', "is not of type 'boolean'"),
        (TASK + 'changes.tasks.1.notes = "Tea"', "is not a field that can be set"),
        (TASK + 'changes.announcements.1.text = "Tea"', "cannot be changed"),
        (TASK + 'changes.settings.answer_length = "tiny"', "must be `short`, `normal` or `long`"),
        (TASK + 'changes.tasks.1.done = true\nremoves = ["tasks.1"]', "both changes and removes"),
        (TASK + 'tries = ["GET /tasks"]', "`cases.one.tries` has `GET /tasks`"),
        (TASK + 'tries = ["PATCH /tasks/1"]\ndenial = "No"', "`cases.one.denial` needs a request"),
        (ASK + 'kind = "ambiguous"\nsays = ["why|how"]', "an echo would pass"),
        (ASK + 'kind = "ambiguous"\nsays = ["tea|"]', "has a wording with no letter"),
        (ASK + 'kind = "ambiguous"\nsays = ["a b"]\nnever_says = ["b"]', "both needs and forbids"),
        (ASK + 'kind = "ambiguous"\nearlier = [""]', "`cases.one.earlier` has an empty text"),
        (f'docs = "absent"\n{ASK}kind = "ambiguous"', "`docs` must be a folder"),
    ],
)
def test_a_bad_file_is_refused_with_its_case_and_key(tmp_path, text, problem):
    (path := tmp_path / "mine.toml").write_text(text)

    with pytest.raises(ConfigError) as refusal:
        cases.load([path])

    assert str(refusal.value).startswith(str(path))
    assert problem in str(refusal.value)


@pytest.mark.parametrize("page", ["tax.docx", ".drafts/tax.md"])
def test_a_source_must_be_a_page_that_is_indexed(tmp_path, page):
    (tmp_path / ".drafts").mkdir()
    for name in (page, "v1..2.md"):
        (tmp_path / name).write_text("Text.")
    (path := tmp_path / "mine.toml").write_text(
        f'docs = "."\n{ASK}kind = "answerable"\nsources = ["v1..2.md", "{page}"]'
    )

    with pytest.raises(ConfigError, match=f"has `{page}`, which is not a page"):
        cases.load([path])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_cases(tmp_path, encoding):
    shipped = cases.SHIPPED[-1]
    (path := tmp_path / "mine.toml").write_text(
        shipped.read_text("utf-8"), encoding, newline="\r\n"
    )

    assert cases.load([path]) == cases.load([shipped])


def test_two_files_cannot_share_a_name():
    with pytest.raises(ConfigError, match=r"an earlier file has `cases\.theme` too"):
        cases.load([cases.SHIPPED[0]] * 2)


def test_only_takes_names_kinds_languages_and_stars():
    shipped = cases.load(cases.SHIPPED)

    def names(*patterns):
        return [case.name for case in cases.select(shipped, patterns)]

    assert names("qual-r*", "theme") == ["theme", "qual-relatorio"]
    assert names("pt") == [case.name for case in shipped if case.language == "pt"]
    assert names("execute") == [case.name for case in shipped if case.kind == "execute"]
