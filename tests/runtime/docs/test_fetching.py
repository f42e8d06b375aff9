"""Copying a docs site: what is asked of it, and what is kept."""

import gzip

import pytest

from cognix._docs.copies import REFRESH_SECONDS, Busy, Copy
from cognix._docs.fetching import crawl
from cognix._docs.fetching import site as asking
from cognix._docs.pages import read_page
from cognix._docs.roots import Root, scan
from tests.support.docs_site import docs_site, html
from tests.support.files import pdf_of

TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture
def site():
    with docs_site() as server:
        yield server


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path / "copy")


@pytest.fixture
def slept():
    return []


@pytest.fixture
def fetch(site, copy, slept):
    """Refresh from a path of the site, and give each page's first passage."""

    def run(path, **options):
        site.asked.clear()
        crawl.refresh(copy, site.url + path, sleep=slept.append, **options)
        sources = scan([Root(copy.folder, is_copy=True)]).sources
        return {name: read_page(source).pieces[0] for name, source in sources.items()}

    return run


def asked(site):
    return [path for path, *_ in site.asked if path != "/robots.txt"]


def sitemap(kind, *urls):
    entries = "".join(f"<entry><loc> {url} </loc></entry>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


def test_links_and_redirects_are_followed_only_under_the_first_pages_folder(site, fetch, copy):
    with docs_site() as other:
        outside = f"{other.url}/docs/x", "/blog/", "/docs-old/", "%2e%2e/admin", "mailto:a@b"
        links = "a/", "a/index.html#x", "away", "up", "loop", "?sort=1", "logo.png", "no/x", "b.pdf"
        site.pages = {
            "/robots.txt": "User-agent: *\nDisallow: /*/no/",
            "/docs/intro": html("Intro", *outside, *links),
            "/docs/a/": html("A", "../intro"),
            "/docs/away": (302, {"Location": f"{other.url}/docs/"}),
            "/docs/up": (302, {"Location": "/admin"}),
            "/docs/loop": (302, {"Location": "/docs/loop"}),
            "/docs/b.pdf": pdf_of("", "Second"),
        }
        pages = fetch("/docs/intro")

    assert {name: it.url.removeprefix(site.url) for name, it in pages.items()} == {
        "intro.html": "/docs/intro#top",
        "a.html": "/docs/a/#top",
        "b.pdf": "/docs/b.pdf#page=2",
    }
    assert other.asked == []
    assert set(asked(site)) == site.pages.keys() - {"/robots.txt"}
    assert all(headers["User-Agent"].startswith("Cognix/") for *_, headers in site.asked)
    assert "/docs/no/x: robots.txt forbids it" in copy.state().skipped


@pytest.mark.parametrize("first", [(301, {"Location": "/docs/"}), html("Docs", "/docs/a", "/blog")])
def test_a_folder_may_be_named_without_its_slash(site, fetch, first):
    site.pages = {"/docs": first, "/docs/": html("Docs", "a", "/blog"), "/docs/a": html("A")}

    assert set(fetch("/docs")) == {"index.html", "a.html"}
    assert "/blog" not in asked(site)


def test_a_sitemap_gives_each_page_once_without_its_versions_and_translations(site, fetch):
    paths = "/1.2/a", "/zh-cn/a", "/a", "/go/a", "/v2/only"
    site.pages = dict.fromkeys(paths, html("A", "/unlisted")) | {
        "/sitemap.xml": sitemap("sitemapindex", f"{site.url}/one.xml.gz"),
        "/one.xml.gz": gzip.compress(sitemap("urlset", *(site.url + it for it in paths)).encode()),
    }

    assert set(fetch("/sitemap.xml")) == {"a.html", "go/a.html", "v2/only.html"}
    assert "/unlisted" not in asked(site)


@pytest.mark.parametrize("twin", ["/a", "/a.html", "/a.md"])
def test_a_markdown_page_of_an_llms_file_opens_the_page_that_people_read(site, fetch, twin):
    site.pages = {twin: html("A")} | {
        "/llms.txt": "# App\n- [A](/a.md): all\n- [All](/llms-full.txt)",
        "/a.md": "## Set it up!\nWords",
    }

    pages = fetch("/llms.txt")

    assert {name: it.url for name, it in pages.items()} == {"a.md": f"{site.url}{twin}#set-it-up"}


def test_a_refresh_is_conditional_and_drops_only_what_is_gone(site, fetch, copy):
    site.pages = {f"/{it}": html(it) for it in ("edited", "gone", "behind")}
    site.pages |= {"/": html("Home", "edited", "gone", "down"), "/down": html("Down", "behind")}
    fetch("/")
    site.pages |= {"/edited": html("New"), "/gone": (410, {}), "/down": (500, {})}

    pages = fetch("/")

    assert {it.heading for it in pages.values()} == {"Home", "New", "Down", "behind"}
    assert [path for path, status, _ in site.asked if status == 200] == ["/edited"]
    assert len(list(copy.folder.glob("pages/*"))) == 4
    state = copy.state()
    assert not state.is_due(state.finished + REFRESH_SECONDS - 1)
    assert state.is_due(state.finished + REFRESH_SECONDS)


@pytest.mark.parametrize(
    "change",
    [{"/": (404, {})}, {"/": (500, {})}, {"/": html("Back soon")}, {"/robots.txt": (500, {})}],
)
def test_the_copy_survives_a_refresh_that_fails(site, fetch, copy, change):
    site.pages = {"/": html("Home", "a"), "/a": html("A")}
    before = fetch("/")
    site.pages |= change

    assert fetch("/") == before
    assert copy.state().problem
    assert not copy.state().is_due(copy.state().retry_at - 1)


def test_it_keeps_the_sites_pace_and_goes_on_where_it_was_told_to_stop(site, fetch, copy, slept):
    replies = iter([(429, {"Retry-After": 70}), html("A"), (429, {"Retry-After": 9000}), html("B")])
    site.pages = dict.fromkeys(["/a", "/b"], lambda headers: next(replies))
    site.pages |= {
        "/": html("Home", "a", "b"),
        "/robots.txt": "User-agent: cognix\nCrawl-delay: 40",
    }

    assert set(fetch("/")) == {"index.html", "a.html"}
    assert [round(it, -1) for it in slept] == [40, 40, 70, 40, 40]
    assert copy.state().rests_until >= copy.state().started + 9000

    assert len(fetch("/")) == 3
    assert asked(site) == ["/", "/b"]
    assert copy.state().is_complete


def test_the_limits_of_pages_and_size_hold(site, fetch, copy, monkeypatch):
    monkeypatch.setattr(crawl, "MAX_PAGES", 3)
    monkeypatch.setattr(asking, "MAX_FILE_BYTES", 2**20)
    site.pages = {"/": html("Home", *"abcd"), "/a": gzip.compress(b" " * 2**21), "/b": html("B")}

    assert set(fetch("/")) == {"index.html", "b.html"}
    assert copy.state().skipped == [
        "/c and 1 more: past the limit of 3 pages",
        "/a: larger than 1 MiB",
    ]


@pytest.mark.parametrize("is_locked", [False, True])
def test_the_token_is_sent_only_if_the_docs_need_it(site, fetch, is_locked):
    def page(headers):
        is_refused = is_locked and headers["Authorization"] != TOKEN["Authorization"]
        return (302, {"Location": "/login"}) if is_refused else html("Docs", "a")

    site.pages = {"/docs/": page, "/docs/a": page}

    assert len(fetch("/docs/", credentials=lambda: [{"X-Key": "sesame"}, TOKEN])) == 2
    assert any("sesame" in str(headers) for *_, headers in site.asked) == is_locked


def test_a_whole_app_is_never_walked_with_the_token(site, fetch, copy):
    site.pages = {"/": lambda it: html("App", "logout") if it["Authorization"] else (401, {})}

    assert fetch("/", credentials=lambda: [TOKEN]) == {}
    assert "/logout" not in asked(site)
    assert "Name the folder" in copy.state().problem


def test_one_process_at_a_time_refreshes_a_copy(fetch, copy):
    with copy.locked(), pytest.raises(Busy):
        fetch("/")


def test_a_first_page_that_is_alone_in_its_folder_says_so(site, fetch, copy):
    site.pages = {"/docs/intro/": html("Intro", "/docs/intro/", "/docs/next/")}

    assert len(fetch("/docs/intro/")) == 1
    assert copy.state().skipped == [f"its links: none leads to a page under {site.url}/docs/intro/"]
