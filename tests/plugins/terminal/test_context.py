import re

from tests.support.agent import script


def test_the_meter_follows_each_turn_and_the_breakdown_marks_estimates(chat, shell, service):
    service.ask(script(["usage", 50_000, 200_000], ["say", "Hi"]))
    chat.until(lambda shown: shown.endswith("▰▰▱▱▱▱▱▱ 25% of context\n›"))

    out = shell("context")[1]
    assert re.search(r"Messages +~[\d,]+ .*\nTools +~", out)
    assert re.search(r"Free +150,000 +75% .*\nWindow +200,000", out)
    assert "~ marks an estimate" in out

    status, out, _ = shell("summarize")
    assert (status, out.startswith("✓ Summarized")) == (0, True)
    chat.sees("✓ Summarized", "~")
    chat.enter("/summarize")
    chat.sees("! There is no history to summarize")


def test_drift_warns_once_with_its_ways_out_and_again_on_opening(chat, terminal, service):
    for _ in range(4):
        service.ask(script(["usage", 100, 200_000], ["say", "No marker."]))
    ways_out = "/summarize (not now): Summarizing will not help", "/handoff has the brain"
    shown = chat.until(lambda shown: shown.count("No marker.") == 4 and "! Drifting" in shown)
    assert shown.count("may be losing the thread") == 1
    terminal().sees("! Cognix may be losing the thread", *ways_out)

    chat.enter("/handoff")
    chat.sees("• Preparing the hand-off", "✓ Handed off", "→ Read the summary: http://")
    chat.until(lambda shown: "warning has cleared" in shown and "! Drifting" not in shown)


def test_a_summary_that_fails_says_so_each_time(chat, shell, service):
    service.ask(script(["usage", 100, 200_000], ["say", "Hi"]))
    failure = "Could not summarize: The summary did not make"
    chat.enter("/summarize")
    chat.sees(f"✗ {failure}")

    status, _, err = shell("summarize")
    assert (status, failure in err) == (1, True)
    assert "Summarized" not in chat.until(lambda shown: shown.count(failure) == 2)
