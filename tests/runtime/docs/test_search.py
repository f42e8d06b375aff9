import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cognix._docs.roots import Root
from cognix.plugin import Passage

PAGES = {
    "look.md": "# Look\n\n## Themes\n\nThe theme is changed in the side panel.",
    "a.md": "# Trouble\n\nnode-07 won't start",
    "b.md": "# Cluster\n\nEach node has 07 disks, and a node can start another.",
    "c.md": "# Limits\n\nUse `max_upload_size`, `retryCount`, `--dry-run` or `log.level`.",
    "d.md": "# Accounts\n\nDisable the café badge. The login form will make a cookie.",
    "pt.md": "# Guia\n\nAs configurações dos botões estão disponíveis para os usuários.",
    "pt2.md": "# Ajuda\n\nVocê pode instalar o programa e apagar uma mensagem.",
    "zh.md": "# 外观\n\n你可以在设置中更改主题颜色。",
    "ja.md": "# ガイド\n\nパスワードを変更するにはGitHubを開きます。",
    "ko.md": "# 안내\n\n비밀번호를 바꾸세요.",
    "ru.md": "# Справка\n\nНастройка сервера.",
}


def paths(passages):
    return [passage.path for passage in passages]


def test_a_plain_question_gets_the_section_that_answers_it(indexed):
    assert indexed(PAGES).search("how do I change the theme?")[0] == Passage(
        "look.md", "Themes", "The theme is changed in the side panel."
    )


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("changing", "look.md"),
        ("node-07", "a.md"),
        ("won't", "a.md"),
        ("won’t", "a.md"),
        ("max_upload_size", "c.md"),
        ("maxUploadSize", "c.md"),
        ("upload size", "c.md"),
        ("retry count", "c.md"),
        ("RETRYCOUNT", "c.md"),
        ("--dry-run", "c.md"),
        ("log.level", "c.md"),
        ("cafe", "d.md"),
        ("CAFE\u0301", "d.md"),
        ("how do I turn off that?", "d.md"),
        ("how do I sign in?", "d.md"),
        ("configuração", "pt.md"),
        ("configuracao", "pt.md"),
        ("como configurar?", "pt.md"),
        ("botao", "pt.md"),
        ("disponível", "pt.md"),
        ("usuario", "pt.md"),
        ("instalação", "pt2.md"),
        ("mensagens", "pt2.md"),
        ("como excluir?", "pt2.md"),
        ("如何更改主题？", "zh.md"),
        ("色", "zh.md"),
        ("パスワード", "ja.md"),
        ("github", "ja.md"),
        ("비밀번호", "ko.md"),
        ("НАСТРОЙКА", "ru.md"),
        ('"theme', "look.md"),
        ("NOT theme* AND (", "look.md"),
        ("body:theme NEAR(^", "look.md"),
        ("theme\0\ud800", "look.md"),
    ],
)
def test_words_match_however_they_are_written(indexed, query, page):
    assert paths(indexed(PAGES).search(query, 1)) == [page]


@pytest.mark.parametrize(
    "query", ["", '"', "* - ^", "how do I?", "what is the zeppelin?", "how do I make pizza?"]
)
def test_nothing_relevant_gives_no_results(indexed, query):
    assert indexed(PAGES).search(query) == []


def test_any_query_is_answered_within_the_limit(indexed):
    index = indexed(PAGES)

    @settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
    @given(st.text(st.characters(exclude_categories=()), max_size=12))
    def check(noise):
        assert "look.md" in paths(index.search(f"{noise} theme", len(PAGES)))

    check()


def test_only_the_start_of_a_huge_query_is_read(indexed):
    index = indexed(PAGES)
    filler = " ".join(f"w{number}" for number in range(40_000))

    assert paths(index.search(f"theme {filler} disks")) == ["look.md"]
    assert index.search("x" * 2**18) == []


def test_one_page_does_not_crowd_out_the_others(indexed):
    long = "# Backups\n" + "".join(f"## Backup step {n}\nRun the backup.\n" for n in range(9))
    index = indexed({"long.md": long, "short.md": "# Care\nTake a backup before you upgrade."})

    assert sorted(paths(index.search("backup", 3))) == ["long.md", "long.md", "short.md"]
    assert set(paths(index.search("backup", 2))) == {"long.md", "short.md"}


def test_the_word_itself_outranks_a_synonym(indexed):
    index = indexed({"a.md": "Erase it.", "b.md": "Delete it."})

    assert paths(index.search("delete")) == ["b.md", "a.md"]


@pytest.mark.parametrize("lesser", ["CHANGELOG.md", "blog/a.md", "CONTRIBUTING.md", "a/index.md"])
def test_a_guide_outranks_pages_that_only_mention_things(indexed, lesser):
    index = indexed({lesser: "# Proxy\nSet it.", "reindex.md": "# Proxy\nSet it."})

    assert paths(index.search("proxy")) == ["reindex.md", lesser]


def test_a_passage_that_opens_with_the_word_outranks_one_that_ends_with_it(indexed):
    filler = "word " * 80
    index = indexed({"a.md": f"{filler} proxy", "b.md": f"proxy {filler}"})

    assert paths(index.search("proxy")) == ["b.md", "a.md"]


def test_a_phrase_is_found_though_the_docs_use_none_of_its_synonyms(indexed):
    index = indexed({"a.md": "Debug it in Visual Studio Code."})

    assert paths(index.search("breakpoints in VS Code")) == ["a.md"]


def test_a_lighter_root_ranks_lower_and_carries_its_prefix(indexed, folder):
    pages = {"ours/a.md": "# Themes\nPick one.", "host/b.md": "# Themes\nPick one."}
    index = indexed(pages, Root(folder / "ours", "cognix/", 0.7), Root(folder / "host"))

    assert paths(index.search("theme")) == ["b.md", "cognix/a.md"]


def test_a_link_is_found_by_its_words_and_not_its_address(indexed):
    index = indexed({"a.md": "See [the tour](https://example.com/zebra)."})

    assert paths(index.search("tour")) == ["a.md"]
    assert index.search("zebra") == []


def test_the_start_of_a_word_finds_it(indexed):
    index = indexed({"a.md": "Runs on Kubernetes.", "b.md": "Runs anywhere."})

    assert paths(index.search("kube")) == ["a.md"]


def test_words_side_by_side_outrank_the_same_words_apart(indexed):
    index = indexed(
        {"a.md": "socket red green blue closed", "b.md": "red green blue socket closed"}
    )

    assert paths(index.search("socket closed")) == ["b.md", "a.md"]


def test_the_page_about_a_word_is_found_among_hundreds_that_mention_it(indexed):
    pages = {f"{number}.md": "The proxy has a port." for number in range(250)}
    index = indexed({**pages, "z.md": "# Proxy\nSet its port."})

    assert paths(index.search("proxy port", 1)) == ["z.md"]


def test_the_manual_answers_about_cognix_and_does_not_crowd_out_the_app(indexed, folder):
    ours = {f"ours/{n}.md": "# Tokens\nCognix tokens sign in. Pair Telegram." for n in range(30)}
    host = {f"host/{n}.md": f"{'word ' * 50} Make a token." for n in range(3)}
    index = indexed(ours | host, Root(folder / "ours", "cognix/", 0.7), Root(folder / "host"))

    def from_manual(query):
        return [path.startswith("cognix/") for path in paths(index.search(query))]

    assert from_manual("token") == [True, False, True, False, False]
    assert from_manual("word token") == [False, False, False, True, True]
    assert from_manual("Cognix token") == from_manual("telegram") == [True] * 5
