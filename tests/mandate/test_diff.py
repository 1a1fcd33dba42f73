import pytest

from mandate import compile_mandate, diff_mandates
from tests.mandate.texts import BASE

# The old lines, the new lines, the verdict, and the verdict the other way round.
TIGHTER = ("tighter", "looser")
MIXED = ("mixed", "mixed")
SAME = ("same", "same")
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
