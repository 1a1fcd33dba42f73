import pytest

from authority.client.examples import loosenings
from mandate import compile_mandate

ROOM = "ceiling account $1,000,000\n"


def examples(old, new):
    return list(loosenings(compile_mandate(old), compile_mandate(new)).values())


def test_an_example_is_in_round_numbers_and_says_both_answers():
    assert examples("ceiling account $8,000", "ceiling account $15,000") == [
        "buy 150 NVDA at $100 ($15,000): refused now, accepted after"
    ]


def test_an_example_is_an_order_that_only_its_own_line_stopped():
    old = ROOM + "ceiling position $5,000\nrequire stop within 5%"
    assert examples(old, ROOM + "ceiling position $6,000") == [
        "buy 60 NVDA at $100 ($6,000), stop loss 99: refused now, accepted after",
        "buy 30 NVDA at $100 ($3,000): refused now, accepted after",
    ]


def test_a_change_to_the_evidence_hides_no_other_example():
    old = "ceiling account $8,000\nrequire supported evidence newer than 5m"
    (found,) = examples(old, "ceiling account $15,000\nrequire evidence newer than 15m")
    assert "$15,000" in found


def test_a_loosening_that_another_line_covers_gets_no_example():
    tight = "ceiling account $8,000\n"
    assert examples(tight + "ceiling position $9,000", tight + "ceiling position $10,000") == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("allow NVDA", "allow NVDA, GME", "GME"),
        ("allow NVDA, AAPL, SPY", "", "XYZ"),
        (
            "ceiling loss $50 per day\nceiling drawdown $90",
            "ceiling loss $50 per day",
            "24h earlier",
        ),
        ("deny GME", "", "GME"),
        ("deny short", "", "sell"),
        ("deny market orders", "", "the market"),
        ("ceiling short exposure $3,000", "ceiling short exposure $6,000", "sell 60"),
        ("ceiling net exposure 20% of equity", "ceiling net exposure 40% of equity", "starting"),
        ("ceiling risk $200", "ceiling risk $400", "buy"),
        ("ceiling instruments 2", "ceiling instruments 3", "2 others held"),
        ("ceiling orders 5 per day", "ceiling orders 9 per day", "after 5 orders"),
        ("ceiling open orders 2", "", "after 2 orders"),
        ("ceiling entries 1 per position", "", "after 1 order"),
        ("ceiling turnover $900 per day", "ceiling turnover $2,000 per day", "$2,000"),
        ("ceiling turnover $900 per day then hold", "", "held now"),
        ("ceiling loss $500 per day", "ceiling loss $900 per day", "a loss of $900"),
        ("ceiling loss 5% per position", "ceiling loss 8% per position", "down 8%"),
        ("ceiling drawdown 10%", "ceiling drawdown 20%", "after a loss"),
        ("ceiling profit $1,500 per day", "", "after a profit"),
        ("ceiling losses 2 in a row", "", "3 losing trades"),
        ("ceiling position age 2h", "ceiling position age 4h", "held for 4h"),
        ("ceiling order $900 when drawdown above 5%", "", "after a loss"),
        ("ceiling exposure $900 for each sector", "", "buy"),
        ("floor cash $5,000", "floor cash $100", "buy"),
        ("floor order $500", "floor order $100", "($100)"),
        ("floor position 9 units for NVDA", "", "sell"),
        ("floor equity $90,000", "floor equity $80,000", "from $100,000, after a loss of $20,000"),
        ("floor equity $47,500", "", "from $50,000, after a loss of $3,750"),
        ("ceiling orders 1 per day when equity below $25,000", "", "starting from"),
        ("ceiling replacements 2 per day", "ceiling replacements 3 per day", "2 replacements"),
        ("ceiling order 2 units then hold", "ceiling order 4 units then hold", "buy 4 "),
        ("ceiling instruments 1", "", "1 other held"),
        ("ceiling stops 1 per day", "", "2 filled stops"),
        ("ceiling position age 1h", "", "held for 2h"),
        ("closed 2026-12-24, 2026-12-25", "closed 2026-12-24", "2026-12-25"),
        ("require wait 5m after same order", "", "straight after the same order"),
        ("require evidence newer than 5m", "", "buy"),
        ("hours mon-fri 10:00-15:00", "hours mon-fri 10:00-16:00", "Monday at 15:00"),
        ("closed 2026-12-25", "", "2026-12-25"),
        ("require flat fri 15:50-16:00", "", "Friday at 15:50"),
        ("expires 2027-01-01", "expires 2028-01-01", "2027-01-02"),
        ("require wait 30m after loss", "require wait 5m after loss", "5m after"),
        ("require price newer than 15s", "require price newer than 5m", "5m ago"),
        ("require stop within 2%", "require stop within 5%", "stop loss 95"),
        ("require reward 3 times risk", "require reward 2 times risk", "take profit"),
        ("require approval above $1,000", "require approval above $5,000", "held now"),
    ],
)
def test_each_kind_of_loosening_gets_an_example(old, new, said):
    (found,) = examples(ROOM + old, ROOM + new)
    assert said in found
    assert found.endswith("accepted after")
