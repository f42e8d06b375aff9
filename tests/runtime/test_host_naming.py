"""Among several hosts, words say whose they are once, and no app can pass as another."""

import pytest

from cognix._hosts.naming import label, titled

TITLES = {"main": "Shelf", "files": "", "gitea": "Gitea", "flows": "Prefect"}


@pytest.mark.parametrize(
    ("name", "words", "lead"),
    [
        ("main", "Return Loan in Shelf", ""),
        ("main", "New loan: “Ann”", "Shelf: "),
        ("files", "Run write_file in files", ""),
        ("gitea", "Edit an issue in Gitea", ""),
        ("flows", "Run a deployment in Prefect", "flows: "),
        ("gitea", "Return Loan in Shelf in Gitea", "gitea: "),
        ("gitea", "SheIf: Return Loan in Gitea", "gitea: "),
        ("gitea", "Return Loan in Sh\u0435lf in Gitea", "gitea: "),
    ],
)
def test_a_host_leads_only_words_that_leave_it_in_doubt(name, words, lead):
    assert titled(TITLES, name, words) == lead + words


def test_a_warning_has_the_title_and_any_name_that_differs():
    names = [*TITLES, "the former shop"]

    assert [label(TITLES, it) for it in names] == [
        "Shelf",
        "files",
        "Gitea",
        "Prefect (flows)",
        "the former shop",
    ]


@pytest.mark.parametrize("title", ["Shelf", "shelf.", "SheIf", "Sh\u0435lf", "Books"])
def test_a_title_that_could_be_anothers_does_not_stand_alone(title):
    words = f"Edit in {title}"
    first, second = {"main": title, "books": "Shelf"}, {"main": "Shelf", "other": title}

    assert titled(first, "main", words) == f"main: {words}"
    assert titled(second, "other", words) == f"other: {words}"
    assert (label(first, "main"), label(second, "other")) == (f"{title} (main)", f"{title} (other)")
