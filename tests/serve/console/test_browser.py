"""An owner's jobs in Chromium, judged by what the account holds afterwards."""

import re
from contextlib import ExitStack

import pytest

from authority import connect, create_account
from authority.log.keys import Key
from authority.serve.console.server import Console
from tests.desk import buy
from tests.serve.console.scenes import MANDATE, console, hold, opened, trade
from tests.serve.servers import server_thread

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = '<img src=x onerror="document.title=1"><b>Approve</b> {{ 7*7 }} \u202e'
# A finger that was on its way to something else.
TAP_AS_IT_APPEARS = """() => new MutationObserver((_, observer) => {
  const button = document.querySelector("[data-action=approve] button");
  if (button) { observer.disconnect(); button.click(); }
}).observe(document.body, {childList: true, subtree: true})"""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(name)
    page.wait_for_load_state()
    expect(button(page, "Halt")).to_be_in_viewport()
    expect(button(page, "Close all")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_guardian_answers_held_orders_while_the_page_updates(desk, page):
    hold(desk, "first", note=HOSTILE)
    hold(desk, "second")
    with console(desk, "phone") as served:
        page.goto(served.url)
        first, second = (
            page.get_by_role("article").filter(has_text=x) for x in ("first", "second")
        )
        expect(first).to_contain_text(HOSTILE.replace("\u202e", "\\u202e"))
        for words in ("Buy 45 NVDA", "Limit $121 · Stop $114", "Supported by its quote", "Timely"):
            expect(first).to_contain_text(words)
        assert page.locator("main img, main b").count() == 0

        second.get_by_text("Add a reason").click()
        second.get_by_role("textbox").click()
        page.keyboard.type("Too ")
        desk.owner.reject(desk.owner.status().held[0])
        expect(first).to_have_count(0)
        page.keyboard.type("late")
        button(second, "Reject").click()
        expect(second).to_have_count(0)
        assert desk.agent.order("second").reason == "Too late"

        page.evaluate(TAP_AS_IT_APPEARS)
        hold(desk, "third")
        expect(button(page, "Approve")).to_be_enabled()
        assert desk.agent.order("third").status == "held"
        button(page, "Approve").click()
        expect(page.get_by_text("Approved third.")).to_be_visible()
        assert [order.id for order in desk.agent.status().orders] == ["third"]

        go(page, "Activity")
        page.get_by_role("link", name=re.compile("Buy 45 NVDA.*third", re.DOTALL)).click()
        expect(page.get_by_text("Approved and checked again")).to_be_visible()
        expect(page.get_by_text("$5,445 against $20,000").first).to_be_visible()
        go(page, "Mandate")
        expect(page.get_by_text("Only an owner can change it.")).to_be_visible()


def test_halt_close_and_resume_by_keyboard(desk, page):
    trade(desk, "o1", 40, "NVDA", stop_loss=100)
    with console(desk) as served:
        page.goto(served.url)
        state, dialog = page.get_by_role("heading", level=1), page.get_by_role("dialog")
        expect(state).to_have_text("Trading")
        expect(page.get_by_text("$15,200 left")).to_be_visible()
        button(page, "Halt").press("Enter")
        page.keyboard.press("Enter")
        expect(dialog).to_have_count(0)
        assert desk.owner.status().halt is None

        page.keyboard.press("Enter")
        page.keyboard.press("Shift+Tab")
        page.keyboard.type("Odd ")
        desk.venue.report_prices({"NVDA": 105})
        expect(page.locator("h1")).to_have_text("Tripped")
        page.keyboard.type("prices\n")
        expect(state).to_have_text("Halted")
        assert desk.owner.status().halt_reason == "Odd prices"
        expect(page.get_by_role("row", name="NVDA")).to_contain_text("$120 $105 $100 $4,200 -$600")
        expect(page.get_by_text("Trading stops below $49,500")).to_be_visible()

        button(page, "Close all").click()
        button(dialog, "Close all now").click()
        expect(page.get_by_text("NVDA waits for")).to_be_visible()
        assert [close.symbol for close in desk.owner.status().closes] == ["NVDA"]

        button(page, "Resume").click()
        expect(dialog).to_contain_text("a further loss of $500")
        button(dialog, "Only this").first.click()
        expect(dialog).not_to_contain_text("a further loss")
        button(dialog, "Sign and resume").click()
        expect(state).to_have_text("Tripped")

        # A halt that comes after the confirmation was opened is not lifted by it.
        button(page, "Resume").click()
        expect(dialog).to_be_visible()
        desk.phone.halt()
        button(dialog, "Sign and resume").click()
        expect(dialog.get_by_role("alert")).to_contain_text("sign a new resume")
        assert desk.owner.status().halt and desk.owner.status().trips


def test_an_owner_amends_and_adopts(desk, page):
    trade(desk, "o1", 40, "NVDA")
    desk.agent.propose(HOSTILE, control="ceiling account $30,000")
    desk.worker.propose("Be careful.")
    with console(desk) as served:
        page.goto(served.url)
        go(page, "Mandate")
        editor, dialog = page.get_by_label("Edit the mandate"), page.get_by_role("dialog")
        editor.fill(MANDATE.replace("ceiling position", "ceilng position"))
        expect(page.locator("mark")).to_have_text("ceilng")
        expect(page.get_by_text("Did you mean ceiling position $12,000?")).to_be_visible()

        wanted = MANDATE.replace("$12,000", "$4,000").replace("20 per day", "30 per day")
        editor.fill(wanted)
        page.reload()
        button(page, "Review changes").click()
        for words in (
            "Tighter",
            "Looser",
            "For example",
            "was accepted, and would have been refused",
        ):
            expect(dialog).to_contain_text(words)
        dialog.get_by_label("Reason").fill("Smaller")
        button(dialog, "Sign").click()
        expect(page.get_by_text("Version 2, signed by owner")).to_be_visible()
        assert (desk.owner.mandate().text, desk.owner.mandate().reason) == (wanted, "Smaller")
        expect(editor).to_have_value(wanted)

        go(page, "Proposals")
        button(page.get_by_role("article").filter(has_text="careful"), "Dismiss").click()
        expect(page.get_by_role("article")).to_have_count(1)
        button(page, "Adopt").click()
        button(dialog, "Sign").click()
        expect(page.get_by_text("No proposal is open.")).to_be_visible()
        assert desk.owner.status().ceiling == 30_000
        assert [each.status for each in desk.owner.proposals(None)] == ["adopted", "dismissed"]


def test_a_quorum_passes_a_file_from_console_to_console(make_desk, page, tmp_path):
    text = MANDATE + "require 2 owners\n"
    desk = make_desk(text, partner="owner")
    dialog = page.get_by_role("dialog")
    with console(desk) as mine, console(desk, "partner") as theirs:
        page.goto(mine.url)
        go(page, "Mandate")
        page.get_by_label("Edit the mandate").fill(text.replace("$20,000", "$25,000"))
        button(page, "Review changes").click()
        button(dialog, "Sign").click()
        with page.expect_download() as download:
            dialog.get_by_role("link", name="Download the command file").click()
        # As an editor on Windows would save it.
        saved = tmp_path / "raise.json"
        saved.write_text(download.value.path().read_text(), encoding="utf-8-sig", newline="\r\n")
        assert desk.owner.status().entry == 1

        page.goto(theirs.url)
        go(page, "Mandate")
        page.get_by_label("Command file").set_input_files(saved)
        expect(dialog).to_contain_text("Signed so far by owner")
        expect(dialog).to_contain_text("$25,000")
        button(dialog, "Sign").click()
        expect(page.get_by_label("Edit the mandate")).to_have_value(re.compile("25,000"))
    assert desk.owner.mandate().signers == ("owner", "partner")


def test_an_account_of_the_first_edition_is_upgraded(make_desk, page):
    desk = opened(make_desk(MANDATE, 1))
    assert desk.agent.submit(buy(45, limit=120, id="big")).outcome == "held"
    with console(desk) as served:
        page.goto(served.url)
        expect(button(page, "Approve")).to_be_visible()
        expect(button(page, "Reject")).to_have_count(0)
        button(page, "Close all").click()
        button(page, "Review the upgrade").click()
        button(page, "Sign").click()
        expect(button(page, "Reject")).to_be_visible()
    assert desk.owner.status().rules == 2


def test_a_gate_that_goes_away_and_comes_back(page, tmp_path):
    create_account(tmp_path / "desk", MANDATE, cash=50_000).close()
    key = Key.load(tmp_path / "desk" / "keys" / "owner.key")
    state = page.get_by_role("heading", level=1)
    with ExitStack() as gate, ExitStack() as stack:
        url = gate.enter_context(server_thread(tmp_path / "desk"))
        served = Console(stack.enter_context(connect(url, key)), key)
        stack.enter_context(served.aside())
        page.goto(served.url)
        for words in ("No positions", "No executor has connected yet", "$50,000"):
            expect(page.get_by_role("main")).to_contain_text(words)
        gate.close()
        expect(page.get_by_text("The gate is down")).to_be_visible()
        expect(state).to_have_text("Unknown")
        button(page, "Halt").click()
        button(page, "Halt now").click()
        expect(page.get_by_role("dialog")).to_contain_text("The gate did not answer")

        gate.enter_context(server_thread(tmp_path / "desk", port=int(url.rpartition(":")[2])))
        button(page, "Halt now").click()
        expect(state).to_have_text("Halted")
        stack.close()
        expect(page.get_by_text("No connection to the console")).to_be_visible()


def test_the_error_of_a_proxy_is_not_taken_for_an_answer(desk, page):
    with console(desk, "phone") as served:
        page.goto(served.url)
        for kind, body in (("text/html", "<h1>Bad Gateway</h1>"), ("application/json", "{}")):
            failure = {"status": 502, "content_type": kind, "body": body}
            page.route("**/halt", lambda route, _, failure=failure: route.fulfill(**failure))
            button(page, "Halt").click()
            button(page, "Halt now").click()
            expect(page.get_by_role("dialog")).to_contain_text("may not have been done")
            page.keyboard.press("Escape")
