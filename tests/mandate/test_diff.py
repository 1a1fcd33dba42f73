import pytest

from mandate import compile_mandate, diff_mandates
from mandate.diff import tightens
from tests.mandate.texts import BASE

# The old lines, the new lines, the verdict, and the verdict the other way round.
TIGHTER = ("tighter", "looser")
MIXED = ("mixed", "mixed")
SAME = ("same", "same")
WHERE = "group @g = where "
FACT_LOSS = "ceiling loss $5 per day for each sector\n"
CASES = [
    ("", "ceiling account $5k", *TIGHTER),
    ("", "ceiling account $9k", *SAME),
    ("", "ceiling position $9k", *SAME),
    ("", "ceiling account 900% of equity", *TIGHTER),
    ("", "floor cash $0", *TIGHTER),
    ("", "ceiling order $9k", *TIGHTER),
    ("", 'guidance "Be calm."\nmandate "A"', *SAME),
    ("floor cash $1", "floor cash $2", *TIGHTER),
    ("ceiling order $5 for A", "ceiling order $5 for A, B", *TIGHTER),
    ("ceiling order $5 for A", "ceiling order $5 except B", *TIGHTER),
    ("ceiling order $5 for A", "ceiling order $6", *MIXED),
    ("ceiling order $5", "ceiling order 5 units", *MIXED),
    ("ceiling orders 5 per day", "ceiling orders 5 per rolling 24h", *MIXED),
    (
        "ceiling exposure $5 for A\nceiling exposure $5 for B",
        "ceiling exposure $5 for A,B",
        *TIGHTER,
    ),
    ("allow AAPL, MSFT", "allow AAPL", *TIGHTER),
    ("deny AAPL, MSFT", "deny AAPL\ndeny MSFT", *SAME),
    ("group @g = AAPL\ndeny @g", "group @g = AAPL, MSFT\ndeny @g", *TIGHTER),
    ("", "group @unused = BTC/USD", *TIGHTER),
    ("ceiling order $5 except BRK.B", "ceiling order $5", "mixed", "looser"),
    ("allow BRKB\ngroup @g = BRK.B", "allow BRKB", "looser", "tighter"),
    (
        "allow BRKB, BRK.B",
        "allow BRKB, BRK.B\ninstrument BRKB\ninstrument BRK.B",
        "looser",
        "tighter",
    ),
    ("hours mon-fri 09:00-17:00", "hours mon-thu 10:00-17:00", *TIGHTER),
    ("hours mon 22:00-02:00", "hours mon 22:00-24:00\nhours tue 00:00-02:00", *SAME),
    ("", "timezone Asia/Tokyo", *SAME),
    ("ceiling loss $5 per day", "ceiling loss $5 per day\ntimezone Asia/Tokyo", *MIXED),
    ("currency USD, USDT", "", *TIGHTER),
    ("", "currency CAD", *MIXED),
    ("instrument A step 0.1", "instrument A step 0.5", *TIGHTER),
    ("instrument A step 2", "instrument A step 3", *MIXED),
    ("instrument A", "instrument A multiplier 2", *MIXED),
    ("instrument A", "instrument A alias B", *MIXED),
    ("require approval above $9", "require approval above $5", *TIGHTER),
    ("expires 2031-01-01", "expires 2030-01-01", *TIGHTER),
    ("", "require 2 owners", *TIGHTER),
    ("", "agent may not execute orders", *TIGHTER),
    ("worker may observe book", "", *TIGHTER),
    ("ceiling risk $5 then warn", "ceiling risk $5 then hold", *TIGHTER),
    ("ceiling risk $5 then hold", "ceiling risk $5", *TIGHTER),
    ("ceiling risk $5", "ceiling risk $4 then hold", *MIXED),
    ("", "ceiling drawdown 5% then warn", *TIGHTER),
    ("ceiling risk $5 for each instrument", "ceiling risk $5", *TIGHTER),
    ("ceiling risk $5 for each sector", "ceiling risk $5", *MIXED),
    ("ceiling net exposure $5 for A", "ceiling net exposure $5", *MIXED),
    ("ceiling long exposure $5", "ceiling short exposure $5", *MIXED),
    ("", "ceiling long exposure $9k", *SAME),
    ("ceiling loss $5 per day for A", "ceiling loss $5 per day for A, B", *MIXED),
    ("ceiling loss $5 per position for A", "ceiling loss $5 per position", *TIGHTER),
    ("floor exposure $5 for A", "floor exposure $5 for A, B", *MIXED),
    ("floor position $5 for A", "floor position $6 for A, B", *TIGHTER),
    ("floor cash -$5", "floor cash $0", *TIGHTER),
    ("ceiling order $5 for DOGE", "ceiling order $5 except DOGE/USD\ngroup @g = DOGE", *MIXED),
    ("ceiling orders 5 per rolling 1h", "ceiling orders 5 per rolling 2h", *TIGHTER),
    ("ceiling loss $5 per rolling 1h", "ceiling loss $5 per rolling 2h", *MIXED),
    ("ceiling loss $5 since 2030-01-01", "ceiling loss $5 since 2030-01-02", *MIXED),
    ("ceiling orders 5 per day", "ceiling orders 5 per day including exits", *TIGHTER),
    ("ceiling drawdown $5 up to $8", "ceiling drawdown $5 up to $9", *TIGHTER),
    ("ceiling drawdown $5 up to $8", "ceiling drawdown $5", *TIGHTER),
    ("ceiling drawdown $5 from daily close", "ceiling drawdown $5", *MIXED),
    (
        "ceiling exposure $5 for positions above $2",
        "ceiling exposure $5 for positions above $1",
        *TIGHTER,
    ),
    ("ceiling risk $5 when equity below $8", "ceiling risk $5 when equity below $9", *TIGHTER),
    ("ceiling risk $5 when drawdown above 9%", "ceiling risk $5 when drawdown above 8%", *TIGHTER),
    ("ceiling risk $5 when drawdown above 9%", "ceiling risk $5 when drawdown above $8", *MIXED),
    ("ceiling risk $5 when equity below $8", "ceiling risk $5", *TIGHTER),
    ("ceiling drawdown 5% then pause 1h", "ceiling drawdown 5% then pause 2h", *TIGHTER),
    ("ceiling drawdown 5% then pause 9h", "ceiling drawdown 5%", *TIGHTER),
    ("ceiling drawdown 5%", "ceiling drawdown 5% then halt", *SAME),
    ("ceiling loss 5% per day", "ceiling loss 5% per day then pause 1h", *TIGHTER),
    ("ceiling loss 5% per day then pause 1h", "ceiling loss 5% per day then halt", *TIGHTER),
    ("ceiling loss 5% per position", "ceiling loss 5% per position then pause 1h", *MIXED),
    ("ceiling drawdown 5%", "ceiling drawdown 5% then close", "mixed", "looser"),
    ("ceiling drawdown 5% then close", "ceiling drawdown 4% then close", *MIXED),
    ("", "require flat mon 15:00-16:00 then close", "mixed", "looser"),
    ("require flat mon 15:00-16:00", "require flat mon-fri 14:00-16:00", *TIGHTER),
    ("require flat from 2030-01-02", "require flat from 2030-01-01", *TIGHTER),
    ("closed 2030-01-01, 2030-01-02", "closed 2030-01-01\nclosed 2030-01-02", *SAME),
    ("closed 2030-01-01 13:00-24:00 for A", "closed 2030-01-01, 2030-01-02", *TIGHTER),
    ("hours mon 09:00-17:00 for A", "hours mon 10:00-17:00", *TIGHTER),
    ("require wait 1h after exit", "require wait 2h after exit", *TIGHTER),
    ("require wait 1h after exit", "require wait 2h after loss", *MIXED),
    ("require reward 2 times risk", "require reward 3 times risk", *TIGHTER),
    ("require evidence newer than 1h", "require supported evidence newer than 1h", *TIGHTER),
    ("", "day starts 17:00", *SAME),
    ("ceiling orders 5 per day", "ceiling orders 5 per day\nday starts 17:00", *MIXED),
    ("approvals lapse after 4h", "", *TIGHTER),
    ("agent may halt", "", *TIGHTER),
    ("require 2 owners\nrequire 1 owner to tighten", "require 2 owners", *TIGHTER),
    (WHERE + "cap above 1\nallow @g", WHERE + "cap above 2 and kind is etf\nallow @g", *TIGHTER),
    (WHERE + "kind is etf\ndeny @g", WHERE + "kind is etf, fund\ndeny @g", *TIGHTER),
    (WHERE + "kind is not a\nallow @g", WHERE + "kind is not a, b\nallow @g", *TIGHTER),
    (WHERE + "cap below 1 and kind is a\ndeny @g", WHERE + "cap below 1\ndeny @g", *MIXED),
    (
        WHERE + "cap above 1\nceiling order $5 for A",
        WHERE + "cap above 1\nceiling order $5 except @g",
        *MIXED,
    ),
    (
        WHERE + "cap above 1\nallow @g\ngroup @h = BRK.B",
        WHERE + "cap above 1\nallow @g",
        "looser",
        "tighter",
    ),
    (FACT_LOSS, FACT_LOSS + "require facts newer than 1d", *MIXED),
]


def diff(old, new):
    return diff_mandates(compile_mandate(BASE + old), compile_mandate(BASE + new))


@pytest.mark.parametrize(("old", "new", "forward", "back"), CASES)
def test_verdict(old, new, forward, back):
    assert (diff(old, new).verdict, diff(new, old).verdict) == (forward, back)


def test_changes_are_in_plain_words_with_the_looser_first():
    assert str(diff("allow A, B\nceiling order $5", "allow A\nceiling order $6")).splitlines() == [
        "looser   `ceiling order $5` becomes `ceiling order $6`",
        "tighter  the `allow` list no longer names B",
        "verdict: mixed",
    ]


def test_a_change_says_where_its_control_stands():
    changes = diff("deny short\nceiling order $5", "ceiling order $6").changes
    assert [(change.old_line, change.new_line) for change in changes] == [(4, 3), (3, None)]


@pytest.mark.parametrize(
    ("old", "new", "alone"),
    [
        ("", "", True),
        ("", "ceiling account $5\ndeny GME\nceiling loss 1% per day then halt", True),
        (
            "ceiling order $5\ndeny market orders",
            "ceiling order $5\ndeny market orders\ndeny short",
            True,
        ),
        ("", "ceiling order $5 then warn", True),
        ("worker may observe book", "", True),
        ("ceiling loss $5 per day for A", "ceiling loss $4 per day for A then halt", True),
        ("ceiling drawdown 5% then close", "ceiling drawdown 5% then close\ndeny short", True),
        ("ceiling loss $5 per day for A", "group @g = A\nceiling loss $5 per day for @g", False),
        ("ceiling loss $5 per position for A", "ceiling loss $5 per position", False),
        ("deny short", "", False),
        ("", "ceiling drawdown 5% then close", False),
        ("", "require 2 owners", False),
        ("require 2 owners\nrequire 1 owner to tighten", "require 2 owners", False),
        ("ceiling orders 5 per day", "ceiling orders 5 per day including exits", False),
        (
            "ceiling orders 5 per day including exits",
            "ceiling orders 4 per day including exits",
            False,
        ),
        ("", "floor position 1 units for A", False),
        ("", "floor exposure $5", False),
        ("ceiling order $5", "ceiling order $4", False),
        (
            "group @g = A\nceiling order $5 for @g",
            "group @g = A, B\nceiling order $5 for @g",
            False,
        ),
        ("", "ceiling order $5 then hold", False),
        ("", "floor order $5", False),
        ("", "deny market orders", False),
        ("", "require limit within 1%", False),
        ("", "instrument A step 100", False),
        ("", "agent may not execute orders", False),
        ("", "agent may not propose orders", False),
        ("agent may halt", "", False),
        ("currency USD, USDT", "", False),
        (
            WHERE + "cap below 1\nceiling order $5 for @g",
            WHERE + "cap below 1\nceiling order $5 for @g\nrequire facts newer than 1s",
            False,
        ),
    ],
)
def test_what_one_owner_may_tighten(old, new, alone):
    assert tightens(compile_mandate(BASE + old), compile_mandate(BASE + new)) is alone
