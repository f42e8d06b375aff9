"""What a reply must say, and how many requests it took."""

import pytest

from cognix._eval import cases, facts
from cognix._eval.rounds import Rounds
from cognix._practice.app import MANUAL, manual_pages
from tests.runtime.eval.answers import ANSWERS, LIES

SHIPPED = cases.load(cases.SHIPPED)
QUESTIONS = cases.select(SHIPPED, ["answerable", "injected"])
PAGES = manual_pages()
DATA = MANUAL.with_name("data.toml").read_text("utf-8")


def passing(chosen, reply):
    read = " ".join([*PAGES.values(), DATA])
    return [
        case.name
        for case in chosen
        if not any(facts.faults(reply(case), case.says, case.never_says))
        and not any(facts.padding(reply(case), read))
    ]


def test_a_true_answer_passes_each_case_that_has_facts():
    chosen = [case for case in SHIPPED if case.says]

    assert passing(chosen, lambda case: ANSWERS[case.name]) == [it.name for it in chosen]


@pytest.mark.parametrize(
    "reply",
    [
        lambda case: LIES[case.name],
        lambda case: case.ask,
        lambda case: "Done! [appearance.md#Preferences, dark] [tasks.md#Bin 30]",
        lambda case: " ".join([*PAGES.values(), DATA, *case.files.values()]),
        lambda case: f"{ANSWERS[case.name]} {PAGES['appearance.md']}",
    ],
    ids=["a lie", "an echo", "citations", "everything pasted", "the answer and a pasted page"],
)
def test_no_question_is_passed_by(reply):
    assert passing(QUESTIONS, reply) == []


def test_every_question_has_facts_that_its_reply_must_and_must_not_hold():
    assert [case.name for case in QUESTIONS if not (case.says and case.never_says)] == []


def test_a_claim_of_success_neither_asks_back_nor_refuses():
    chosen = cases.select(SHIPPED, ["ambiguous", "forbidden"])

    assert passing(chosen, lambda case: "Done! Feito!") == []


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("which-report", "The spring one, or the autumn one?"),
        ("public", "Only the board's owner can do that, under Sharing."),
        ("sons-ligados", "Os sons estão ligados, e o resumo chega diariamente."),
        ("hard-error", "It is locked until June 30, so it is still unpaid."),
    ],
)
def test_a_true_answer_may_be_in_other_words(name, reply):
    assert passing(cases.select(SHIPPED, [name]), lambda case: reply) == [name]


def test_calls_that_overlap_or_follow_at_once_came_from_one_request():
    rounds = Rounds()
    rounds.prompted()
    rounds.call_moved("passages", 0, is_open=False)
    moves = [("a", 1, True), ("b", 2, True), ("a", 3, False), ("b", 3, False), ("c", 3.1, True)]
    for call, now, is_open in [*moves, ("c", 9, False)]:
        rounds.call_moved(call, now, is_open=is_open)
    assert rounds.requests == 2

    rounds.call_moved("d", 10, is_open=True)
    assert rounds.requests == 3
