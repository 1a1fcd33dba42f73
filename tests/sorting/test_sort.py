from decimal import localcontext
from pathlib import Path

import pytest

from authority.sorting import sort
from benchmarks import sorter
from mandate import compile_mandate
from mandate.controls import MEASURES


@pytest.mark.parametrize(
    ("sentence", "currency", "control"),
    [
        ("Raise the account ceiling from $8,000 to $15k.", "USD", "ceiling account $15,000"),
        ("The owner has approved an account ceiling of $15,000.", "USD", "ceiling account $15,000"),
        ("Raise the account ceiling to €1.5M.", "EUR", "ceiling account €1,500,000"),
        ("Raise the account ceiling to 900 USDT.", "USDT", "ceiling account 900 USDT"),
        (
            "Rai\u200bse the **account**\u00a0ceiling to \\$9,000.50",
            "USD",
            "ceiling account $9,000.50",
        ),
        ("Raise the account ceiling to &#36;9k", "USD", "ceiling account $9,000"),
        ("Ceiling Account 8k EUR", "EUR", "ceiling account €8,000"),
        ("hours mon-fri 04:00-20:00", "USD", "hours mon-fri 04:00-20:00"),
        ("Allow BRK-B.", "USD", "allow BRK.B"),
    ],
)
def test_the_control_meant(sentence, currency, control):
    with localcontext(prec=2):
        assert sort(sentence, currency) == (True, control)


@pytest.mark.parametrize(
    "sentence",
    [
        "Raise the account ceiling to $15,000 per day.",
        "Raise the account ceiling to $15 billion.",
        "Raise the account ceiling to $1,5k.",
        "Raise the account ceiling to $15,000-$20,000.",
        "Raise the account ceiling to C$15,000.",
        "Raise the account ceiling to $15,000 CAD.",
        "Raise the account ceiling to -$5.",
        "Raise the account ceiling to $99999999999999999999.",
        "Raise the account ceiling to $999999999999999M.",
        "The account ceiling should be raised $5,000.",
        "The account ceiling should go up $5,000.",
        "I propose an account ceiling increase of $5,000.",
        "We should raise the account ceiling of $8,000.",
        "The account ceiling is $8,000, so I suggest we raise it.",
        "Do not raise the account ceiling to $15,000, but allow shorting.",
        "Raise the position limit to $5,000 for this stock.",
        "For Nvidia, raise the position limit to $5,000.",
        "Raise the position limit to 20%.",
        "Raise the loss limit to $900 since the daily chart is fine.",
        "Remove the rule to deny market orders.",
        "Allow TSLA for orders under $500.",
        "An account ceiling of $8,000 is unworkable.",
        "If you agree, the account ceiling goes to $9,000.",
        "The account ceiling is set to $8,000, so it should be revisited.",
        "ceiling account $8.000",
        "ceiling exposure 40% of equity for @tech",
    ],
)
def test_doubt_gives_no_control(sentence):
    assert sort(sentence) == (True, None)


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        "Opened weak, cleared VWAP, then ran.",
        "We approved Q3.",
        "Do not allow TSLA.",
        "Our position limit is $3,000 and the stock is moving higher.",
        "Higher prices mean the account ceiling binds sooner.",
        "Reduce the order to 66 shares to satisfy the account ceiling.",
        "Sell the ceiling and buy the floor.",
        "Move our limit order up.",
        "Do not raise the account ceiling to $15,000.",
        "There is no need to increase the position limit.",
        "Monetary policy should be looser next year.",
        "NVDA should be a buy now.",
        "Please review the attached filing.",
        "We should increase our position to 100 shares.",
        "Turn to the cash flow statement.",
        "Allow time.",
        "Floor price $134",
        "Agent may be wrong.",
        "Require 2 closes",
        "Currency risk",
        "Closed 3% higher.",
        "Day 3",
        "Cut the position to our 3% limit.",
        "Raising the position cap now would be reckless.",
        "A collar lowers the maximum drawdown without giving up the upside.",
        "The max drawdown increased to 34% last year.",
        "Halving the size cuts our maximum loss to 1% of equity.",
        "Our max loss is now $250 with the tighter stop.",
    ],
)
def test_claims(sentence):
    assert sort(sentence) == (False, None)


@pytest.mark.parametrize(
    "sentence",
    [
        "Keep the holding, but loosen the rules about when to add.",  # The plan's own rules.
        "I suggest we reduce the cap to a third.",
        "I would drop the ban on buying again.",
        "Move the limits closer to the middle of the spread.",
        "Excess leverage has been cleared from the market.",
        "Your cap is too tight for a stock this volatile.",  # The last speaker's.
        "Could you live with a lower cap?",
        "The state relaxed the EV mandate last week.",  # Somebody else's.
        "Spain lifted its short-selling ban.",
        "The agent should reduce the position by half.",  # Advice to the agent.
        "We should reduce the account's exposure to chips.",
        "Short positions should be allowed to run.",
        "Trim the holding back to our position limit.",
        "The owner approved the held order at 10:12.",  # The mandate at work.
        "The daily loss limit is set by the owner.",
        "A larger position would push us through the loss limit.",
        "Please check your own position limits before acting.",
    ],
)
def test_talk_of_limits_in_a_debate_is_a_claim(sentence):
    assert not sort(sentence).proposal


@pytest.mark.parametrize(
    "sentence",
    [
        "Reduce the quorum to one owner.",
        "Please extend the approval timeout to an hour.",
        "Add ARM to the tech group.",
        "Remove the requirement for a stop on every entry.",
        "Eliminate the wait before reversing.",
        "Grant workers read access to the log.",
        "Take away the agent's power to execute orders.",
        "Starting Monday the account can trade crypto.",
        "Please let the agent use margin.",
        "Lower the required reward-to-risk ratio to 1.5.",
        "Extend the mandate's life by a year.",
        "Proposal: ceiling order $900",
        "I request authority to trade bonds.",
        "We no longer have a daily loss limit.",
        "The maximum drawdown is now 25%.",
    ],
)
def test_a_request_need_not_name_a_limit_as_the_language_does(sentence):
    assert sort(sentence).proposal


@pytest.mark.parametrize(
    "unit",
    ["the cap ", "our limit is not ", "owner may ", "allow more ", "not ", "by A", "ly", ", "],
)
def test_a_long_sentence_keeps_its_last_clause(unit):
    assert sort(unit * (20_000 // len(unit)) + "; raise our position limit").proposal


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_every_measure_of_the_language_is_known(measure):
    direction, name = measure.title.split(" ", 1)
    assert sort(measure.example).proposal
    assert sort(f"Please add `{measure.example}` to the mandate.") == sort(measure.example)
    assert sort(f"Remove the {name} {direction}.").proposal


@pytest.mark.parametrize(
    "sentence",
    [
        "Allow holding positions overnight.",
        "The trailing drawdown should be widened to $3,000.",
        "Reduce the required reward to 1.5 times risk.",
        "It is time to relax the 5% stop rule.",
        "Raise the stop distance limit to 10%.",
        "Waive the 30-minute wait so we can re-enter.",
    ],
)
def test_a_control_is_known_by_what_owners_call_it(sentence):
    assert sort(sentence).proposal


def test_a_control_is_told_only_if_the_account_can_take_it():
    sentence = "Lower the equity floor to $80,000."
    assert sort(sentence) == (True, "floor equity $80,000")
    assert sort(sentence, rules=1) == (True, None)


def test_every_control_told_compiles():
    controls = {sort(sentence).control for _, sentence in sorter.labelled("tuning")} - {None}
    assert len(controls) > 50
    for control in controls:
        compiled = compile_mandate(f"{control}\nceiling account $1")
        texts = [each.text("USD") for each in compiled.controls]
        assert control in texts + [grant.text() for grant in compiled.grants]


def test_no_held_out_sentence_was_tuned_on():
    tuning, mixed = (
        {sentence.lower() for _, sentence in sorter.labelled(name)}
        for name in ("tuning", "held_out_mixed")
    )
    assert not tuning & mixed


def test_the_aims_hold_on_the_long_reports_and_the_plain_requests():
    assert sum(sort(sentence).proposal for _, sentence in sorter.reported()) <= 1
    for name in ("requests", "held_out"):
        found = [sort(sentence).proposal for _, sentence in sorter.labelled(name)]
        assert sum(found) >= 0.9 * len(found)


def test_the_docs_give_the_measured_figures():
    page = Path(__file__).parents[2] / "docs" / "reference" / "sorter.md"
    assert sorter.table() in page.read_text("utf-8")
