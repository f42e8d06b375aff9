import json
import re
import signal

import pytest
from playwright.sync_api import expect

from tests.plugins.web.harness import (
    REPEAT_MS,
    card,
    composer,
    facts,
    last_reply,
    plant,
    play,
    press,
    reload,
    remember,
    say,
    serious_issues,
    settled,
    texts,
    wait_until,
)
from tests.support import agent

pytestmark = pytest.mark.real

SEARCH = ["call", "docs_search", {"query": "change the persona"}]


@pytest.fixture(scope="module")
def service(service_with_agents):
    return service_with_agents


def elapsed(page):
    minutes, seconds = re.fullmatch(r"(?:(\d+)m )?(\d+)s", page.inner_text(".elapsed")).groups()
    return 60 * int(minutes or 0) + int(seconds)


def test_an_agent_works_on_its_own_card_and_asks_beside_the_thread(service, page, folder):
    (folder / "login.py").write_text("old\n")
    for name in ("one.sql", "two.sql"):
        (folder / name).write_text("-- a\n")
    edit = ["edit", str(folder / "login.py"), "old\n", "new\n"]
    files = [
        {"type": "diff", "path": str(folder / name), "oldText": "-- a\n", "newText": "++ b\n"}
        for name in ("one.sql", "two.sql")
    ]
    both = ["ask", {"title": "Edit both", "kind": "edit", "content": files}]
    task = agent.script(both, edit, ["say", "**Edited** it.\n\n"], ["wait"])
    create = {"action": "create", "cli": "coder", "name": "fixer", "text": task}
    play(page, service, ["call", "agent_set", create])
    press(card(page, "Confirm this change"), "Confirm")
    run, request = card(page, "Agent"), card(page, "An agent asks for permission")

    rows = [re.compile("one.sql$"), "--- a", "+++ b", re.compile("two.sql$"), "--- a", "+++ b"]
    expect(request.locator(".diff > *")).to_have_text(rows)
    expect(request.locator(".diff .file")).to_have_count(2)
    press(request, "Deny")

    expect(request.locator(".added")).to_have_text(["+new"])
    expect(run.locator("header .tag")).to_have_text("Waiting")
    expect(composer(page)).to_be_visible()
    press(request, "Allow")

    expect(run.locator("strong")).to_have_text("Edited")
    expect(run.locator(".work .added", has_text="new")).to_be_visible()
    assert (folder / "login.py").read_text() == "new\n"
    assert serious_issues(page) == []
    press(run, "Stop agent")
    expect(run.locator("header .tag")).to_contain_text("Interrupted")

    run.get_by_label("Message fixer").fill("Go on")
    page.keyboard.press("Enter")
    expect(page.locator(".agent", has_text="fixer").locator("header .tag")).to_contain_text(
        ["Interrupted", "Finished"]
    )


def test_text_arrives_in_whole_blocks_and_is_not_redrawn(service, page, tmp_path):
    go = tmp_path / "go"
    start = ["say", "First 🙂 block.\n\n- one\n- two\n- thr"]
    play(page, service, ["think", "Hmm."], start, ["wait_for", str(go)], ["say", "ee\n\nLast."])
    prose = last_reply(page).locator(".prose")
    expect(prose).to_have_text("First 🙂 block.one")
    early = prose.locator("p, ul").element_handles()

    go.touch()

    expect(prose).to_have_text("First 🙂 block.onetwothreeLast.")
    expect(last_reply(page).get_by_role("button", name="Copy reply")).to_be_attached()
    expect(prose.locator("ul")).to_have_count(1)
    assert all(node.evaluate("node => node.isConnected") for node in early)
    last_reply(page).get_by_text("Thinking").click()
    expect(last_reply(page).get_by_text("Hmm.")).to_be_visible()


def test_text_that_grows_while_a_card_waits_stays_one_paragraph(service, page, tmp_path):
    start, go = tmp_path / "start", tmp_path / "go"
    give_up = [[*remember("Slowly"), 1], ["wait_for", str(start)]]
    words = [["say", "I am "], ["wait_for", str(go)], ["say", "waiting ", "for you."]]
    play(page, service, *give_up, *words)
    expect(page.get_by_role("button", name="Confirm", exact=True)).to_be_enabled()
    start.touch()
    service.until(lambda: "I am" in texts(service, "assistant")[-1])

    go.touch()

    expect(last_reply(page).locator(".prose p")).to_have_text(["I am waiting for you."])


def test_text_cannot_imitate_a_card_run_a_script_or_load_an_image(service, page):
    hostile = (
        '<section class="card ask"><button>Confirm</button></section><img src=x onerror=x()>\n\n'
        f"[Confirm](javascript:x()) ![pixel]({service.url}/pixel.png) [Confirm](Confirm.md)"
    )
    requested = []
    page.route("**/pixel.png", lambda route: requested.append(route.request.url))

    service.reply(play(page, service, ["say", hostile]))
    say(page, hostile)

    expect(page.get_by_role("article", name="You").last.locator(".bubble")).to_have_text(hostile)
    expect(last_reply(page)).to_contain_text("OK")
    expect(page.locator(".prose", has_text='<section class="card ask">')).to_be_visible()
    expect(page.get_by_role("button", name="Confirm", exact=True)).to_have_count(0)
    expect(page.locator(".card.ask, img, a[href^=javascript]")).to_have_count(0)
    assert requested == []


def test_steps_fold_into_a_chip_that_follows_until_one_is_opened(service, page, tmp_path):
    go = tmp_path / "go"
    play(page, service, *[SEARCH] * 7, ["wait_for", str(go)], SEARCH, SEARCH, ["wait"])
    chip = last_reply(page).locator(".chip")
    expect(chip.get_by_role("button", name="Running 7 actions")).to_be_visible()
    steps = chip.locator(".step")
    expect(steps.last).to_be_in_viewport()
    expect(steps.first).not_to_be_in_viewport()

    steps.nth(3).get_by_role("button").click()
    position = chip.locator(".chip-window").evaluate("node => node.scrollTop")
    go.touch()

    expect(steps).to_have_count(9)
    expect(steps.nth(3).locator(".step-detail")).to_contain_text("change the persona")
    assert chip.locator(".chip-window").evaluate("node => node.scrollTop") <= position
    press(page, "Stop")
    expect(chip.get_by_role("button", name="Ran 9 actions")).to_be_visible()
    expect(chip.locator(".time")).to_have_text(re.compile(r"\d+s"))


def test_a_single_step_has_its_own_label_and_a_source_opens_its_section(service, page):
    play(page, service, SEARCH, ["say", "Edit it [cognix/settings.md#Change the persona]."])

    last_reply(page).get_by_role("group", name="Sources").get_by_role("button").click()

    expect(last_reply(page).locator(".chip").get_by_role("button")).to_have_text(
        re.compile("Searched the docs · change the persona")
    )
    cited = page.get_by_role("dialog").locator(".cited h3")
    expect(cited).to_contain_text("Change the persona")
    expect(cited).to_be_in_viewport()


@pytest.mark.parametrize(
    ("tool", "arguments", "words", "detail"),
    [
        ("watch_set", {}, "Setting a watch", "'action' is a required property"),
        ("docs_search", {"query": 5}, "Searching the docs", "5 is not of type 'string'"),
    ],
)
def test_what_the_model_is_told_of_a_bad_call_shows_only_in_the_opened_step(
    service, page, tool, arguments, words, detail
):
    service.reply(play(page, service, ["call", tool, arguments], ["say", "Sorry."]))

    head = last_reply(page).locator(".step .step-head")
    expect(head).to_have_text(f"{words} · failed")
    expect(last_reply(page).get_by_text(detail)).to_be_hidden()
    expect(last_reply(page).get_by_role("button", name="Copy reply")).to_be_attached()
    settled(head).click()
    expect(last_reply(page).get_by_text(detail)).to_be_visible()
    assert detail in str(agent.records(service.home, "result")[-1]).replace("\\", "")


def test_a_short_edit_is_open_a_long_one_is_not_and_a_read_opens_at_the_side(service, page):
    def step(name, **fields):
        steps = [{"id": name, "tool": "Tool", "label": name, "state": "done", **fields}]
        return {"role": "note", "kind": "agent", "outcome": "completed", "text": "", "steps": steps}

    head = "--- a\n+++ b\n@@ -0,0 +1 @@\n"
    plant(
        service,
        step("six", kind="edit", diff=head + "+short\n" * 6),
        step("seven", kind="edit", diff=head + "+long\n" * 7),
        step("notes.txt", kind="read", output="What the file holds"),
    )
    reload(page)

    expect(page.get_by_text("+short").first).to_be_visible()
    expect(page.get_by_text("+long").first).to_be_hidden()
    for _ in "12":
        page.get_by_role("button", name="notes.txt").click()
        expect(page.get_by_role("dialog")).to_contain_text("What the file holds")
        page.keyboard.press("Escape")


def test_a_card_is_confirmed_and_undone_by_keyboard_alone(service, page):
    page.keyboard.insert_text(agent.script(["say", "Noting it."], remember("Tea at five")))
    page.keyboard.press("Enter")
    expect(card(page, "Confirm this change")).to_contain_text("+Tea at five")
    expect(last_reply(page)).to_contain_text("Noting it.")
    expect(composer(page)).to_be_hidden()
    expect(page.get_by_role("button", name=re.compile("^(Send|Stop)$"))).to_have_count(0)
    expect(page.get_by_role("button", name="Go to the card")).to_be_focused()
    expect(page.get_by_role("button", name="Confirm", exact=True)).to_be_enabled()

    page.wait_for_timeout(REPEAT_MS)
    for key in ("Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(card(page, "Done")).to_contain_text("Tea at five")
    expect(composer(page)).to_be_focused()
    page.wait_for_timeout(REPEAT_MS)
    settled(card(page, "Done").locator(".receipt-head")).press("Enter")
    expect(card(page, "Done")).to_contain_text("confirmed by you on web")
    assert "Tea at five" in facts(service)
    page.wait_for_timeout(REPEAT_MS)
    settled(card(page, "Done").get_by_role("button", name="Undo")).press("Enter")
    expect(card(page, "Undone")).to_be_visible()
    assert "Tea at five" not in facts(service)


def test_a_refusal_leads_to_the_screen_where_the_owner_can_do_it(service, page):
    play(page, service, SEARCH, ["call", "settings_set", {"changes": {"spend_cap_usd": 999}}])
    expect(card(page, "Refused, not run")).to_contain_text("Change settings: Daily spend cap")
    press(last_reply(page), "Ran 1 action · 1 not run")
    expect(last_reply(page)).to_contain_text("Did not change settings · Daily spend cap")

    card(page, "Refused, not run").get_by_role("button", name="Show me").click()

    expect(page.get_by_role("heading", name="Settings", level=1)).to_be_focused()


def test_an_error_offers_continue_only_while_it_is_the_last_word(service, page):
    play(page, service, ["error", "The provider fell over"])
    error = card(page, "Something went wrong")
    expect(page.locator("main .mood")).to_have_text("Error")

    press(error, "Continue")
    expect(last_reply(page)).to_contain_text("OK")
    expect(error.get_by_role("button", name="Continue")).to_have_count(0)
    press(error, "Ask about this")

    service.until(lambda: "The provider fell over" in agent.records(service.home, "prompt")[-1])


def test_a_pause_for_a_sign_in_leads_to_its_card(service, page):
    play(page, service, ["error", "Authentication required", -32000])

    press(page, "Go to the card")

    expect(card(page, "Sign-in needed")).to_be_focused()
    press(card(page, "Sign-in needed"), "Cancel")
    expect(composer(page)).to_be_visible()
    expect(card(page, "Sign-in needed").get_by_role("button")).to_have_count(0)


def test_a_queue_that_a_limit_holds_can_be_tried_now(service, page, tmp_path):
    play(page, service, ["wait_for", str(tmp_path / "go")], ["error", "Usage limit reached"])
    queued = service.call("POST", "/messages", {"text": "Next", "enqueue": True})
    (tmp_path / "go").touch()

    press(page, "Try now")

    assert service.reply(queued["turn"])["outcome"] == "completed"
    expect(page.locator(".queue")).to_be_empty()


def test_a_notice_is_plain_text_and_can_be_explained(service, page):
    service.call("POST", "/watches", {"kind": "agent.failed", "urgent": True})
    service.call("POST", "/notify", {"state": "failed", "name": "**<b>build</b>**"})
    notice = card(page, "Notice · urgent")
    expect(notice).to_contain_text("**<b>build</b>**")
    expect(notice.locator(".tag")).to_have_text("Problem")

    press(notice, "Explain")

    service.until(lambda: "build" in "".join(agent.records(service.home, "prompt")[-1:]))


def test_stop_takes_the_place_of_send_and_typing_adds_enqueue(service, page):
    play(page, service, ["say", "Partial"], ["wait"])
    expect(page.get_by_role("button", name="Stop", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("^(Send|Enqueue)$"))).to_have_count(0)

    composer(page).fill("Afterwards")
    press(page, "Enqueue")
    expect(page.locator(".queued")).to_contain_text("Afterwards")
    expect(page.locator(".working")).to_contain_text("Esc to stop")
    page.keyboard.press("Escape")

    expect(page.get_by_role("log")).to_contain_text(
        re.compile("Partial.*Stopped by you.*Afterwards")
    )


def test_the_elapsed_time_is_the_services_even_on_a_device_with_a_wrong_clock(service, page):
    play(page, service, ["wait"])
    expect(page.locator(".elapsed")).to_have_text(re.compile(r"^([4-9]|\d\d|\dm \d+)s$"))
    page.add_init_script("""
        if (sessionStorage.fast) {
          const now = Date.now;
          Date.now = () => now() + 3_600_000;
        }
        delete sessionStorage.fast;
    """)
    page.evaluate("sessionStorage.fast = true")
    before = elapsed(page)

    reload(page)

    assert before - 1 <= elapsed(page) < 3600  # the two clocks are compared over the network


def test_a_sent_message_can_be_copied_and_edited_without_losing_the_draft(service, page):
    say(page, "Frist try")
    sent = page.get_by_role("article", name="You").filter(has_text="Frist try")
    expect(last_reply(page)).to_contain_text("OK")
    sent.evaluate("""sent => new MutationObserver(() => {
        if (sent.querySelector(".icon-check")) sent.dataset.ticked = "briefly";
    }).observe(sent, { childList: true, subtree: true })""")
    press(sent, "Copy message")
    expect(sent).to_have_attribute("data-ticked", "briefly")
    assert page.evaluate("navigator.clipboard.readText()") == "Frist try"

    composer(page).fill("A draft")
    press(sent, "Edit message")
    expect(composer(page)).to_have_value("Frist try")
    say(page, "First try")

    expect(page.get_by_role("article", name="You").last).to_contain_text("Edited")
    expect(composer(page)).to_have_value("A draft")
    assert texts(service, "owner")[-2:] == ["Frist try", "First try"]


def test_a_refused_message_returns_to_the_composer_with_the_reason(page):
    say(page, "x".ljust(269_999) + "x")

    expect(page.locator(".dock").get_by_role("alert")).to_contain_text("256 KiB")
    assert len(composer(page).input_value()) == 270_000
    say(page, "Shorter")
    expect(page.locator(".strip.bad")).to_have_count(0)
    expect(last_reply(page)).to_contain_text("OK")


@pytest.mark.parametrize("stored", [False, True], ids=["before it is stored", "after"])
def test_a_message_whose_connection_drops_is_in_the_thread_once(service, page, stored):
    text, attempts = f"Dropped {stored}", []

    def drop(route):
        attempts.append(route.request.post_data_json["id"])
        if len(attempts) > 1:
            return route.continue_()
        if stored:
            route.fetch()
        return route.abort()

    page.route("**/api/copilot/messages", drop)
    with page.expect_response("**/api/copilot/messages"):
        say(page, text)

    expect(page.locator(".owner:not(.unsent)", has_text=text)).to_have_count(1)
    expect(page.locator(".unsent")).to_have_count(0)
    assert (attempts[0], texts(service, "owner").count(text)) == (attempts[1], 1)


def test_what_happens_while_disconnected_appears_once_and_in_order(service, page, tmp_path):
    go = tmp_path / "go"
    rest = [["say", "half 🙂.\n\n"], remember("While offline")]
    play(page, service, ["say", "One 🙂.\n\nOther "], ["wait_for", str(go)], *rest)
    page.add_init_script("""
        const real = fetch, line = new AbortController();
        window.cut = (down) => { window.down = down; line.abort(); };
        window.fetch = (url, options) => window.down ? Promise.reject(new TypeError("down"))
          : real(url, line.signal.aborted ? options : { ...options, signal: line.signal });
    """)
    page.reload()
    expect(last_reply(page).locator(".prose")).to_have_text("One 🙂.")
    press(page, "Watches")
    page.get_by_label("Text", exact=True).fill("Half typed")
    page.evaluate("cut(true)")
    expect(page.locator("main .mood")).to_have_text("Offline")
    expect(page.locator(".working")).to_have_attribute("hidden", "")

    service.call("POST", "/watches", {"kind": "agent.waiting", "urgent": True})
    service.call("POST", "/notify", {"state": "waiting", "name": "night-shift"})
    go.touch()
    service.card()
    page.evaluate("cut(false)")

    expect(page.locator(".row", has_text="Urgent").filter(has_text="wait")).to_be_visible()
    expect(page.get_by_label("Text", exact=True)).to_have_value("Half typed")
    page.locator(".pinned").click()
    expect(last_reply(page).locator(".prose")).to_have_text("One 🙂.Other half 🙂.")
    missed = page.locator(".card").filter(has_text=re.compile("night-shift|While offline"))
    expect(missed).to_contain_text(["night-shift", "While offline"])
    expect(missed).to_have_count(2)


def test_typing_is_presence_and_an_open_tab_is_not(service, page):
    posts = []
    page.route("**/presence", lambda route: posts.append(route.continue_()))
    signed_in = service.call("GET", "/status")["away_at"]
    reload(page)
    assert service.call("GET", "/status")["away_at"] == signed_in

    composer(page).press_sequentially("Hello")

    wait_until(page, service, lambda: service.call("GET", "/status")["away_at"] > signed_in)
    assert len(posts) == 1


def test_right_to_left_text_starts_at_the_right(service, page):
    play(page, service, ["say", "שלום עולם."])
    gap = """paragraph => {
        const text = new Range();
        text.selectNodeContents(paragraph);
        return paragraph.getBoundingClientRect().right - text.getBoundingClientRect().right;
    }"""

    assert last_reply(page).locator(".prose p").evaluate(gap) < 1


def test_a_block_too_long_to_parse_is_shown_whole_as_plain_text(service, page):
    play(page, service, ["say", "**Start**\n\n"], ["say_much", 150_000], ["say", "\n\n**End**"])

    expect(last_reply(page).locator("strong")).to_have_text(["Start", "End"])
    assert last_reply(page).locator(".prose").text_content().count("lorem") == 12_500


def test_a_long_thread_opens_at_its_end_and_scrolls_back_without_a_jump(service, page):
    plant(service, *({"role": "owner", "text": f"Number {n}."} for n in range(500)))
    reload(page)
    expect(page.get_by_text("Number 499.")).to_be_in_viewport()
    expect(page.get_by_role("article")).to_have_count(40)

    page.get_by_role("log").evaluate("log => log.scrollTo(0, 0)")

    expect(page.get_by_role("article")).to_have_count(80)
    expect(page.get_by_text("Number 460.")).to_be_in_viewport()
    press(page, "Jump to the latest")
    expect(page.get_by_text("Number 499.")).to_be_in_viewport()


def test_the_thread_follows_through_a_shrink_but_not_through_the_owners_scroll(service, page):
    plant(service, *({"role": "owner", "text": f"Line {n}."} for n in range(40)))
    reload(page)
    last, log = page.get_by_text("Line 39."), page.get_by_role("log")
    expect(last).to_be_in_viewport()

    log.evaluate("""async (log) => {
        const lines = [...log.querySelectorAll("article")].slice(-5);
        for (const hidden of [true, false]) {
          for (const line of lines) line.hidden = hidden;
          log.scrollHeight;
        }
        for (const frame of [1, 2]) await new Promise(requestAnimationFrame);
    }""")

    expect(last).to_be_in_viewport()
    expect(page.locator(".jump")).to_be_hidden()
    log.evaluate("""(log) => {
        const redraw = () => requestAnimationFrame(() => setTimeout(() => {
          log.style.order = Math.round(performance.now());
          redraw();
        }));
        redraw();
    }""")
    log.hover()
    page.mouse.wheel(0, -500)
    expect(page.locator(".jump")).to_be_visible()
    reload(page)


def test_a_message_written_while_the_service_is_down_outlives_a_reload(service, visit):
    page = visit()
    port = service.url.rpartition(":")[2]
    config = service.home / "config.toml"
    config.write_text(config.read_text().replace("port = 0", f"port = {port}"))
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    say(page, "Before <b>it</b> stops")
    expect(page.locator(".reply:last-child .reply-foot .tools")).to_be_attached()
    service.stop(signal.SIGKILL)
    try:
        say(page, "Are you back?")
        for _ in range(2):
            page.reload()
            expect(page.get_by_text("the thread show again then.")).to_be_visible()
            expect(page.locator(".owner:not(.unsent)").last).to_have_text("Before <b>it</b> stops")
            expect(page.locator(".reply").last).to_have_text("OK")
        expect(page.locator(".timeline .column")).to_have_css("opacity", "1")
        expect(page.locator(".unsent")).to_contain_text("Are you back?")
    finally:
        service.start()

    expect(page.locator(".owner:not(.unsent)").last).to_contain_text("Are you back?")
    expect(page.locator(".owner", has_text="it</b> stops")).to_have_count(1)
    assert texts(service, "owner").count("Are you back?") == 1
    assert "stops" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_the_ring_hands_off_and_the_summary_reads_as_formatted_text(service, page):
    summary = "## State\n\n- **Blue** <b>it is</b>\n- [Docs](https://a.invalid/), [run](vscode:run)"
    (scripts := service.home / "fake.scripts").write_text(json.dumps({"*": [["say", summary]]}))
    service.ask("Which colour?")
    hand_offs = page.get_by_role("group", name="Hand-off").filter(has_text="Handed off")
    before = hand_offs.count()

    page.locator(".meter").click()
    press(page, "Hand off to a fresh session")

    expect(hand_offs).to_have_count(before + 1)
    scripts.unlink()
    page.keyboard.press("Escape")
    with page.context.expect_page() as opened:
        press(hand_offs.last, "Read the summary")
    with opened.value as tab:
        expect(tab.get_by_role("heading")).to_have_text("State")
        expect(tab.get_by_role("listitem").first).to_have_text("Blue <b>it is</b>")
        expect(tab.get_by_role("link")).to_have_text(["Docs"])
