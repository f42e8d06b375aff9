"""The manual: its links lead somewhere, and Cognix finds a newcomer's answers in it."""

import re
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from cognix._docs.index import DocsIndex
from cognix._docs.roots import Root
from tests.support.tools import CHECKOUT

README = CHECKOUT / "README.md"
DOCS = CHECKOUT / "docs"

# Each question, with the sections that answer it. Model-labelled.
QUESTIONS = {
    "How do I install it?": "getting-started.md#install-cognix",
    "Do I need an API key or can I use my Claude subscription?": (
        "brains.md#do-i-need-an-api-key-or-does-my-subscription-work "
        "brains/claude.md#use-claude-code-as-the-brain"
    ),
    "Can it run completely offline with a local model?": (
        "brains/local-model.md#run-cognix-on-a-local-model-with-llamacpp-and-pi "
        "brains/local-model.md#can-it-run-offline-or-with-ollama"
    ),
    "How do I make it answer questions from my own documentation?": (
        "answers.md#answer-questions-from-your-own-documentation"
    ),
    "How do I connect it to my app's REST API?": "openapi-host.md#how-do-i-connect-an-app",
    "Will it do anything without asking me first?": (
        "gate.md#what-does-cognix-do-without-asking-the-risk-classes"
    ),
    "Can I talk to it from my phone?": (
        "channels.md#reach-cognix-from-your-phone "
        "telegram.md#telegram web.md#use-cognix-on-your-phone"
    ),
    "How do I set up a reminder for every morning?": "reminders.md#set-a-reminder",
    "Can it tell me when my website goes down?": (
        "watch-sources.md#get-a-notice-when-your-website-or-app-is-down"
    ),
    "Where does it keep my data?": "configuration.md#where-is-my-data-kept-and-the-config-file",
    "How do I back everything up?": "operations.md#back-up-cognix",
    "How do I make it start automatically when my computer boots?": (
        "operations.md#start-cognix-automatically-at-login-or-boot"
    ),
    "How do I stop it?": "operations.md#stop-the-service",
    "Something is broken, where are the logs?": "operations.md#where-are-the-logs",
    "Is there a web UI?": "web.md#the-web-page web.md#open-the-web-ui-in-your-browser",
    "How do I write my own plugin?": "plugins.md#write-your-own-plugin",
    "Does it work on Windows?": "getting-started.md#does-it-work-on-windows-macos-or-linux",
    "How do I switch to a different model?": "brains.md#choose-or-switch-the-brain-and-model",
    "How much memory does it use?": (
        "measurements.md#how-fast-is-cognix-and-how-much-memory-does-it-use"
    ),
    "Does it remember things I told it earlier?": "memory.md#make-cognix-remember-something",
    "How do I uninstall it and delete everything?": (
        "operations.md#uninstall-cognix-and-delete-its-data"
    ),
    "Can several people share one instance?": (
        "security.md#can-several-people-or-a-team-share-one-cognix"
    ),
    "What happens if a web page tries a prompt injection?": (
        "security.md#what-about-prompt-injection"
    ),
    "How do I upgrade to a newer version?": "operations.md#upgrade-cognix-to-a-newer-version",
    "How do I keep it from pinging me at night?": (
        "watches.md#silence-notices-at-night-quiet-hours-and-pause"
    ),
    "How can I call it from a Python script?": "http-api.md#call-cognix-from-python",
    "How do I change the port?": "configuration.md#change-the-port-the-default-brain-or-a-timeout",
    "Can I put a cap on how much it spends?": "gate.md#cap-spending-or-switch-things-off",
    "What is Cognix and what is it good for?": (
        "getting-started.md#what-is-cognix-and-what-is-it-good-for"
    ),
    "Can I run it completely offline with Ollama?": (
        "brains/local-model.md#can-it-run-offline-or-with-ollama"
    ),
    "How much does it cost to run?": "brains.md#how-much-does-cognix-cost-to-run",
    "How do I make it forget something I told it?": (
        "memory.md#make-it-forget-something-you-told-it-and-where-old-copies-remain"
    ),
    "It won't start, where are the logs?": (
        "operations.md#if-cognix-wont-start operations.md#where-are-the-logs"
    ),
    "Can my teammates use the same instance?": (
        "security.md#can-several-people-or-a-team-share-one-cognix"
    ),
    "Does it work with Slack or WhatsApp?": (
        "channels.md#does-it-work-with-slack-whatsapp-discord-or-email"
    ),
}


@cache
def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def anchor(heading):
    """The name that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def anchors(page):
    pairs = pairwise(parsed(page))
    return {anchor(text.content) for tag, text in pairs if tag.type == "heading_open"}


def links(page, tokens):
    """The file and the anchor of each relative link and image."""
    for token in (child for block in tokens for child in block.children or ()):
        if target := token.attrs.get("href") or token.attrs.get("src"):
            url = urlsplit(target)
            if not url.scheme:
                file = page.parent / unquote(url.path) if url.path else page
                yield file.resolve(), unquote(url.fragment)


def broken_links(page):
    return [
        f"{page.name}: {file.name}#{fragment}"
        for file, fragment in links(page, parsed(page))
        if not file.exists() or (fragment and fragment not in anchors(file))
    ]


def test_every_link_leads_to_a_file_and_a_heading():
    assert [link for page in [README, *DOCS.rglob("*.md")] for link in broken_links(page)] == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# Is `it` up?\n\n[a](#is-it-up) [b](a.md#down) ![c](c.png) `[d](d.md)`")

    assert broken_links(page) == ["a.md: a.md#down", "a.md: c.png#"]


def test_the_readmes_table_lists_every_page():
    cells = [cell for tag, cell in pairwise(parsed(README)) if tag.type == "td_open"]

    assert set(DOCS.glob("*.md")) - {file for file, _ in links(README, cells)} == set()


def test_a_newcomers_questions_find_their_answers(tmp_path):
    manual = DocsIndex(tmp_path / "index.db", [Root(DOCS)])
    missed = {}
    for question, answers in QUESTIONS.items():
        found = [f"{it.path}#{anchor(it.heading)}" for it in manual.search(question, 3)]
        if set(found).isdisjoint(answers.split()) or manual.foreign_words(question):
            missed[question] = found

    assert missed == {}
