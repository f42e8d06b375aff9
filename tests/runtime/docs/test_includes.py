"""What a page includes is read as part of it."""

import pytest

from cognix._docs.includes.expansion import OUTSIDE
from cognix._docs.pages import read_page
from cognix._docs.roots import Root, scan

CODE = (
    "one = 1\n# ANCHOR: b #region b\ntwo = 2\n# ANCHOR_END: b\ndef three():\n    pass\nfour = 4\n"
)
FILES = {
    "_parts/a.md": "---\nnote: unseen\n---\nShared words.",
    "_includes/b.md": "Shared words.",
    "c.py": CODE,
}
TWO = "```py\ntwo = 2\n```"


@pytest.fixture
def read(folder):
    def texts(files, *others):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        sources = scan([Root(folder, others=others)]).sources
        return {
            path: "\n".join(piece.text for piece in read_page(source).pieces)
            for path, source in sources.items()
        }

    return texts


@pytest.mark.parametrize(
    ("directive", "text"),
    [
        ('{{% include "/_parts/a" %}}', "Shared words."),
        ('{{< readfile file="_parts/a.md" >}}', "Shared words."),
        ("{% include b.md x=1 %}", "Shared words."),
        ('{%\n include-markdown "../_parts/a.md"\n%}', "Shared words."),
        ('--8<-- "_parts/a.md"', "Shared words."),
        ("--8<--\n_parts/a.md\n;c.py\n--8<--", "Shared words."),
        ('```py\n--8<-- "c.py:3:3"\n```', TWO),
        ("{* ../c.py ln[3] hl[1] *}", TWO),
        ("```py\n{!> ../c.py[ln:3]!}\n```", TWO),
        ("```{include} ../_parts/a.md\n```", "Shared words."),
        (":::{literalinclude} /c.py\n:pyobject: three\n:::", "```py\ndef three():\n    pass\n```"),
        ("import A from '@site/docs/_parts/a.md'\n\n<A />", "Shared words."),
        ("```py\n{{#include ../c.py:b}}\n```", TWO),
        ("```py\n{{#include ../c.py:3}}\n```", TWO),
        ("<!--@include: ../_parts/a.md{4,}-->", "Shared words."),
        ("<<< @/c.py#b{1} [tab]", TWO),
        ("Write `{% include b.md %}`.", "Write `{% include b.md %}`."),
        ('```\n--8<-- "example.md"\n```', '```\n--8<-- "example.md"\n```'),
        ("Now {{< new-in 1.2 />}}", "Now (new in 1.2)"),
        ('{{< tab title="Linux" >}}\nRun it.\n{{< /tab >}}', "Linux\nRun it."),
        ("{{< code-toggle file=a >}}\n# one\n{{< /code-toggle >}}", "````\n# one\n````"),
        ("```\n{{</* x */>}}\n```", "```\n{{< x >}}\n```"),
        ("{% raw %}{% if a %}{% endraw %}{% if b %}!{% endif %}", "{% if a %}!"),
        ("/// tip | Mind\nThis.\n///", "Tip Mind\nThis."),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_directive_gives_what_a_reader_would_see(read, directive, text, newline):
    files = FILES | {"guide/page.md": f"# Page\n\n{directive}\n"}

    pages = read({name: it.replace("\n", newline) for name, it in files.items()})

    assert pages["guide/page.md"] == text


def test_sphinx_includes_text_and_code(read):
    page = (
        "Page\n====\n\n.. include:: a.inc\n   :start-after: HERE\n\n"
        ".. literalinclude:: c.py\n   :start-after: ANCHOR\n   :end-before: ANCHOR_END\n"
    )

    pages = read({"page.rst": page, "a.inc": "Not this. HERE\nThis.", "c.py": CODE})

    assert pages == {"page.rst": "This.\n\n::\n\n    two = 2"}


def test_a_partial_is_no_page_but_a_page_that_is_included_stays_one(read):
    files = {"a.md": "{% include b.md %}\n\n{% include c.md %}", "b.md": "Bit", "c.md": "# C\nAll"}

    assert set(read(files)) == {"a.md", "c.md"}


def test_nothing_is_included_from_outside_or_from_a_hidden_file(read, folder, tmp_path):
    (tmp_path / "src").mkdir()
    (secret := tmp_path / "src" / "x.py").write_text("private")
    (folder / "link.py").symlink_to(secret)
    targets = "../src/x.py", secret, "link.py", ".env"
    page = "\n".join(["Open.", *(f'--8<-- "{it}"' for it in targets)])

    assert read({"a.md": page, ".env": "private"}) == {"a.md": "Open."}
    assert ("../src/x.py", OUTSIDE) in scan([Root(folder)]).needs["a.md"].unfollowed
    assert read({}, tmp_path / "src")["a.md"].count("private") == 2


def test_cycles_and_floods_end(read, monkeypatch):
    monkeypatch.setattr("cognix._docs.includes.expansion.MAX_INCLUDES", 30)
    files = {f"_{n}.md": f"x {{% include _{n + 1}.md %}}" * 20 for n in range(7)}

    pages = read(files | {"a.md": "{% include _0.md %}", "b.md": "B {% include b.md %}"})

    assert pages["b.md"] == "B"
    assert 100 < len(pages["a.md"]) < 2000


def test_a_page_is_indexed_again_when_what_it_includes_appears_or_changes(indexed):
    indexed({"a.md": "# A\nSee {% include _b.md %}", "_b.md": "{% include c.md %}"}).refresh()

    for word in "zebra", "giraffe":
        index = indexed({"_includes/c.md": word})

        assert [it.text for it in index.read("a.md")] == [f"See {word}"]
