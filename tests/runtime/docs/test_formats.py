import codecs
import random
import re

import pytest

from cognix._docs.pages import MAX_HEADING, MAX_PASSAGE
from cognix._docs.text import MAX_FILE_BYTES, MAX_FILE_LINES


@pytest.fixture
def sections(indexed):
    def read(name, content):
        return [(passage.heading, passage.text) for passage in indexed({name: content}).read(name)]

    return read


def test_markdown_is_cut_at_real_headings_only(sections):
    code = "```sh\n# a comment\n<div>\n```"
    page = f"Intro\n\nTop\n===\nOne\n\n## The `run` *command* {{#run}}\n{code}\n\nLast\n---\nTwo"

    assert sections("a.md", page) == [
        ("Top", "Intro"),
        ("Top", "One"),
        ("The run command", code),
        ("Last", "Two"),
    ]


@pytest.mark.parametrize(
    "front",
    [
        '---\ntitle: "Set-up"\ndescription: >\n  About zebras\n---',
        '+++\ntitle = "Set-up"\ndescription = "About zebras"\n+++',
    ],
)
def test_front_matter_gives_the_title_and_is_searched_but_not_shown(indexed, front):
    (passage,) = indexed({"a.md": f"{front}\nFirst steps."}).search("zebra")

    assert (passage.heading, passage.text) == ("Set-up", "First steps.")


def test_decoration_is_not_content(sections):
    page = "# Top\n\n-----\n\n## Name ## {: #name }\n\n***\n\nOne  \n\n\n\nTwo\n\n---\n"

    assert sections("a.md", page) == [("Name", "One\n\nTwo")]


def test_a_code_block_in_a_list_is_left_as_it_is(sections):
    assert sections("a.md", "- ```sh\n  ls\n  ```") == [("a", "- ```sh\n  ls\n  ```")]


def test_text_between_two_rules_is_not_front_matter(sections):
    assert "Note: keep me" in sections("a.md", "---\n\nNote: keep me\n\n---\nEnd")[0][1]


def test_mdx_keeps_its_prose_and_code_and_drops_the_rest(sections):
    page = (
        'import Tabs from "@theme/Tabs"\nexport const meta = {\n  a: 1,\n}\n\n'
        '# Use\n{/* hidden */}\n<Tabs\n  onChange={() => 1}>\n<Tab title="Linux">\n'
        "## Inner\nType `<Tabs>` or run <name>.\n"
        '```js\nimport x from "y"\n```\n</Tab>\n</Tabs>\n<!--\n# Gone\n-->'
    )

    assert sections("a.mdx", page) == [
        ("Use", "Linux"),
        ("Inner", 'Type `<Tabs>` or run <name>.\n```js\nimport x from "y"\n```'),
    ]


def test_rest_is_cut_at_its_titles(sections):
    page = (
        ".. _label:\n\n=====\n Top\n=====\n\nSee :ref:`the guide <guide>`.\n\n"
        ".. toctree::\n   :hidden:\n\n   other\n\n"
        "``run``\n-------\n\nCode::\n\n    Not one\n    -------\n\n----\n\nEnd"
    )

    assert sections("a.rst", page) == [
        ("Top", "See `the guide`."),
        ("run", "Code::\n\n    Not one\n    -------\n\n----\n\nEnd"),
    ]


def test_a_grid_table_loses_its_padding(sections):
    rule = "+------------+--------+"
    page = f"{rule}\n| --dry-run  | Try    |\n{rule}"

    assert sections("a.rst", page) == [("a", "+---+---+\n| --dry-run | Try |\n+---+---+")]


def test_plain_text_is_titled_by_its_file_name(sections):
    assert sections("notes.txt", "Just <b> words.\n") == [("notes", "Just <b> words.")]


def test_a_heading_with_no_text_is_still_found(indexed):
    index = indexed({"a.md": "# Top\n## Zebras\n### Feeding\nHay.\n## Lions"})

    assert index.search("zebra")[0].text == "Hay."
    assert index.search("lion")[0].heading == "Lions"


@pytest.mark.parametrize("unit", ["word ", "line\n", "A paragraph.\n\n", "x", "字"])
def test_long_text_is_split_and_nothing_is_lost(sections, unit):
    found = sections("a.md", f"# {'h' * 5000}\n{unit * 4000}")

    assert max(len(text) for _, text in found) <= MAX_PASSAGE
    assert {heading for heading, _ in found} == {"h" * MAX_HEADING}
    assert "".join("".join(text.split()) for _, text in found) == "".join(unit.split()) * 4000


def test_each_part_of_a_long_code_block_is_a_whole_code_block(sections):
    found = sections("a.md", "```py\n" + "print(1)\n" * 500 + "```")

    assert len(found) > 1
    assert all(text.startswith("```py\n") and text.endswith("\n```") for _, text in found)


PAGE = "---\ntitle: Configuração\n---\nO “botão” é azul.\n\n# Opções\nNão há."


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_page_reads_the_same_however_it_was_saved(sections, encoding, newline):
    assert sections("a.md", PAGE.replace("\n", newline).encode(encoding)) == [
        ("Configuração", "O “botão” é azul."),
        ("Opções", "Não há."),
    ]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (PAGE.encode("cp1252"), "line 2 has the byte 0xE7"),
        ("ação\ncafé".encode() + b"\xe9", "line 2 has the byte 0xE9"),
        ("テーマ".encode("shift_jis"), "line 1 has the byte 0x83"),
        (PAGE.encode("utf-16-le"), "a NUL byte at offset 1"),
    ],
)
def test_a_page_in_another_encoding_is_named_with_the_cause_and_the_fix(indexed, page, cause):
    report = indexed({"a.md": page, "good.md": "Fine."}).refresh()

    [skipped] = report.skipped
    assert report.pages == 1
    assert re.fullmatch(f"a.md: .*{cause}.*convert it.* to UTF-8.", skipped)


def test_terminal_escapes_are_dropped(sections):
    assert sections("a.md", "Plain \x1b[2Jtext") == [("a", "Plain [2Jtext")]


def test_unusable_files_are_named_and_the_rest_is_indexed(indexed):
    index = indexed(
        {
            "good.md": "Fine.",
            "blank.md": codecs.BOM_UTF8 + b" \r\n",
            "empty.rst": "",
            "huge.txt": b"a" * (MAX_FILE_BYTES + 1),
            "img.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
            "long.md": "# a\n" * (MAX_FILE_LINES + 1),
            "noise.md": random.Random(0).randbytes(5000),
            "zeros.md": bytes(100),
        }
    )
    report = index.refresh()

    assert (report.pages, report.passages) == (1, 1)
    assert tuple(line.partition(", not text")[0] for line in report.skipped) == (
        "blank.md: empty",
        "empty.rst: empty",
        "huge.txt: larger than 10 MiB",
        "img.md: it is binary",
        "long.md: longer than 250,000 lines",
        "noise.md: it is binary",
        "zeros.md: it is binary",
    )
    assert index.refresh() == report
