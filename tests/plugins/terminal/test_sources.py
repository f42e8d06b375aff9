"""Citations and sources, in the terminal and in Telegram."""

import io

import pytest

from cognix_plugins.surfaces.telegram import views
from cognix_plugins.surfaces.terminal.reply import Reply
from cognix_plugins.surfaces.terminal.screen import Screen
from tests.support.records import AT, message

URL = "https://docs.example/branches#protect"
SOURCES = [
    {"path": "git/branches.html", "heading": "Protect", "url": URL},
    {"path": "faq.md", "heading": "Why", "url": "javascript:alert(1)"},
]
CODE = "`a[x.md]`, [faq.md](https://x.example)\n\n```\nrun [in.txt]\n\n[in.txt]\n```\n"
ANSWER = f"Add a rule [git/branches.html#Protect]. {CODE}It's `so [faq.md]\n\n[faq.md#Why] [no.md]"
PRINTED = f"""\
Add a rule [1]. {CODE}It's `so [faq.md]

[2] [3]

Source: [1] git/branches.html › Protect
  {URL}
Source: [2] faq.md › Why
Cited: [3] no.md
"""


@pytest.mark.parametrize("piece", [1, 2, 7, len(ANSWER)])
def test_a_citation_is_a_number_that_leads_to_its_page_however_the_text_arrives(piece):
    out = io.StringIO()
    reply = Reply(Screen(out), Screen(io.StringIO()), thinking=False, prefix="/")
    for end in range(0, len(ANSWER), piece):
        reply.update(message(ANSWER[:end]))
    reply.update(message(ANSWER, outcome="completed", sources=SOURCES))

    assert out.getvalue() == PRINTED


def test_telegram_gives_the_address_of_a_source_only_if_it_is_on_the_web():
    [post] = views.reply(message("So [git/branches.html#Protect].", sources=SOURCES))

    assert post.text.plain == (
        f"So [1].\n\nSource: [1] git/branches.html › Protect\n{URL}\nSource: faq.md › Why"
    )


def test_telegram_gives_each_item_of_a_notice_its_own_address():
    lines = [
        {
            "subject": "",
            "text": it,
            "at": AT,
            "link": {"name": "", "title": "Shop", "url": URL + it},
        }
        for it in "AB"
    ]
    told = message(role="notice", notice={"kind": "items", "lines": lines})

    [post] = views.notice(told, told.notice)

    assert post.text.plain == f"🔔 - A\n  {URL}A\n- B\n  {URL}B"
