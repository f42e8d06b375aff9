import codecs

import pytest

from tests.support.files import pdf_of

PAGE = """<!doctype html><html><head><title>Site</title><script>menu()</script>
<link rel="canonical" href="https://docs.example/a/"></head><body>
<header><a href="/">menu</a></header><div class="sidebar"><a href="b">menu</a></div>
<div class="with-sidebar"><section id="start"><h1>Café<a class="headerlink">¶</a></h1>
<p>Use <code>&lt;div&gt;</code> <a href="b">here</a>.</p><ol><li>One<li>Two</ol>
<h2 id="a b">Code</h2><div class="language-sh"><button>menu</button>
<pre><span class="linenos">1</span># no heading<br>  run</pre></div>
<h2><a name="old"></a>Table</h2><table><tr><th>Key<th>Value<tr><td>a|b<td><code>2</code>.</table>
</section></div><footer>menu</footer>"""


@pytest.mark.parametrize(
    "saved",
    [
        PAGE.encode(),
        codecs.BOM_UTF8 + PAGE.replace("\n", "\r\n").encode(),
        PAGE.encode("utf-16"),
        PAGE.replace("<head>", '<head><meta charset="windows-1252">').encode("cp1252"),
    ],
    ids=["plain", "bom", "utf-16", "declared"],
)
def test_html_keeps_headings_code_and_tables_and_loses_its_menus(indexed, saved):
    passages = indexed({"a.html": saved}).read("a.html")

    assert [(it.heading, it.url.partition("/a/")[2], it.text) for it in passages] == [
        ("Café", "#start", "Use `<div>` here.\n\n1. One\n2. Two"),
        ("Code", "#a%20b", "```sh\n# no heading\n  run\n```"),
        ("Table", "#old", "| Key | Value |\n| --- | --- |\n| a\\|b | `2`. |"),
    ]


def test_what_is_no_page_is_named(indexed):
    pages = {
        "app.html": '<div id="root"></div><script src="app.js"></script>',
        "base.html": "<p>{% block body %}</p>",
        "deep.html": "<div>" * 5000 + "x",
        "broken.pdf": b"%PDF-1.4 no more",
    }

    assert indexed(pages).refresh().skipped == (
        "app.html: no text but menus, or it needs JavaScript",
        "base.html: a template, not a page",
        "broken.pdf: it is damaged or has a password, so its text cannot be read",
        "deep.html: nested more than 200 deep",
    )


def test_a_build_counts_only_where_its_sources_are_not_there(indexed):
    build = ["site/index.html", "site/404.html", "site/_sources/index.rst.txt"]

    for names, page in (build, "site/index.html"), (["a.md"], "a.md"):
        assert [it.path for it in indexed(dict.fromkeys(names, "zebra")).search("zebra")] == [page]


def test_a_pdf_is_cut_at_its_pages(indexed):
    (found,) = indexed({"a.pdf": pdf_of("Handbook", "A zebra")}).search("zebra")

    assert (found.heading, found.text) == ("Handbook, page 2", "A zebra")
