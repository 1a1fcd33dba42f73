import pickle

import pytest

from mandate import MandateError, check_mandate, compile_mandate
from mandate.limits import MAX_DIAGNOSTICS, MAX_LINES, MAX_TEXT_BYTES
from tests.mandate.texts import BASE

# The lines, the underlined text, part of the message, part of the help.
ERRORS = [
    ("celing order $5", "celing", "does not start", "`ceiling order $5`?"),
    ("max order $5", "max", "does not start", "`ceiling order $5`?"),
    ("allowed AAPL", "allowed", "does not start", "`allow AAPL`?"),
    ("// note", "//", "does not start", "starts with #"),
    ("ceiling positon $5", "positon", "expected", "`ceiling position $5`?"),
    ("ceiling position $5 exept SPY", "exept", "unknown word", "`ceiling position $5 except SPY`?"),
    ("ceiling position 500", "500", "not a plain number", "500 units"),
    ("ceiling position 5 shares", "shares", "unknown word", "`units`"),
    ("ceiling position 1.500 units", "1.500", "ambiguous", "1,500 or 1.5"),
    ("ceiling order $8.000", "8.000", "two things", "8,000 or 8"),
    ("ceiling order $8,00", "8,00", "two things", "three digits"),
    ("ceiling order -$5", "-$5", "negative", "minus"),
    ("ceiling order $-5", "-5", "negative", "minus"),
    ("ceiling order $1e9", "1e9", "not a usable number", "15 digits"),
    ("ceiling order €5", "€", "not this mandate's currency", "in USD"),
    ("ceiling order $５", "５", "digit outside ASCII", "0 to 9"),
    ("ceiling order 5 per day", "5", "not a plain number", "`ceiling orders 5 per day`?"),
    ("ceiling account 3x", "x", "unknown word", "300% of equity"),
    ("ceiling account 40%", "40%", "plain percentage", "40% of equity"),
    ("ceiling account $5 for A", "for A", "takes no scope", "ceiling exposure"),
    ("ceiling exposure $5", "ceiling exposure $5", "needs a scope", "`ceiling account $5`?"),
    ("ceiling orders 1.5 per day", "1.5", "count", "whole number"),
    ("ceiling orders 5 per hour", "hour", "expected", "rolling 1h"),
    ("ceiling orders 5 per rolling 32d", "32d", "cannot last", "31 days"),
    ("require price newer than 60", "60", "not a duration", "90s"),
    ("require 0 owners", "0", "count", "1 to 16"),
    ("allow AAPL MSFT", "MSFT", "expected a comma", "comma between"),
    ("allow AAPL,", "", "end of the line", "last comma"),
    ("allow \u212aO", "\u212a", "not ASCII", "use ASCII"),
    ("group @tech = A\nallow @teck", "@teck", "unknown group", "`@tech`?"),
    ("group @a = @a", "@a", "contains itself", "symbols themselves"),
    ("group @a = A B\nallow @a", "B", "expected a comma", "comma between"),
    ("deny shorts", "shorts", "ticker", "`deny short`?"),
    ("deny short selling", "selling", "expected", "`deny short` alone"),
    ("timezone New York", "New York", "unknown timezone", "America/New_York`?"),
    ("timezone UTC\ntimezone CET", "timezone CET", "contradicts line 3", "keep one"),
    ("instrument A alias B\ninstrument B", "instrument B", "which instrument B", "keep one"),
    ("instrument A step 0", "0", "above zero", "0.01"),
    ("hours mon-fry 09:00-10:00", "fry", "unknown day", "`hours mon-fri 09:00-10:00`?"),
    ("hours mon 09:00-25:00", "25:00", "time of day", "23:59"),
    ("hours mon 9:30am-4pm", "am-4pm", "expected", "24-hour"),
    ("expires 01/02/2030", "01/02/2030", "not a date", "2030-12-31"),
    ("expires 2030-02-30", "2030-02-30", "no day", "YYYY-MM-DD"),
    ("expires 2030-01-01 10:00", "2030-01-01 10:00", "no timezone", "Z"),
    ("agent may amend mandate", "amend", "cannot be granted", "owner's signature"),
    ("agent may report book", "report", "cannot be granted", "venue"),
    ("worker may execute orders", "execute", "cannot be granted", "propose orders"),
    ("owner may not amend mandate", "owner", "cannot change", "`agent` and `worker`"),
    ("agent may observe log\nagent may not observe log", "agent may not observe log", "line 3", ""),
    ('guidance "open', '"open', "no closing quote", "same line"),
    ("# a \u202e b", "\u202e", "bidirectional", "remove it"),
    ("# a \u2028deny short", "\u2028", "invisible", "remove it"),
    ("floor loss $5 per day", "loss", "no `floor loss`", "`ceiling loss $5 per day`?"),
    ("ceiling long account $5", "long", "takes no side", "`ceiling long exposure $5`?"),
    ("ceiling long order $5", "long", "`buy` or `sell`", "`ceiling buy order $5`?"),
    ("ceiling loss 3%", "ceiling loss 3%", "needs a window", "`ceiling loss 3% per day`?"),
    ("ceiling loss 3% of equity per day", "3% of equity", "plain", "`ceiling loss 3% per day`?"),
    ("ceiling loss 3% of equity per position", "3% of equity", "of that position", "like"),
    ("ceiling loss $5 for each day", "for each day", "a fact", "`ceiling loss $5 per day`?"),
    ("ceiling loss $5 for each trade", "for each trade", "a fact", "$5 per position`?"),
    ("ceiling loss 3 in a row", "3", "not a plain number", "`ceiling losses 3 in a row`?"),
    ("ceiling orders 3 in a row", "in a row", "does not go with", "`ceiling orders 3 per day`?"),
    ("ceiling risk $5 per position", "per position", "no window", "$5 for each instrument`?"),
    ("ceiling loss $5 per day up to $9", "up to $9", "no peak", "`ceiling loss $5 per day`?"),
    ("ceiling drawdown 5% per day from daily close", "from daily close", "not both", "5% from"),
    ("ceiling drawdown 5% up to $9 for A", "up to $9", "whole account", "5% for A`?"),
    ("ceiling drawdown 5% up to 9%", "up to 9%", "takes money", "$50,100"),
    ("ceiling position $5 for each sector", "for each sector", "already", "`ceiling exposure"),
    ("ceiling risk $5 for each symbol", "for each symbol", "as a fact", "for each instrument`?"),
    ("ceiling risk $5 for positions above $1", "for positions above $1", "takes no", "risk $5`?"),
    ("ceiling order $5 when vix above 30", "vix", "cannot be about", "`drawdown`"),
    ("ceiling order $5 when loss above $4", "when loss above $4", "window", "$4 per day`?"),
    ("ceiling order $5 when equity below 9%", "when equity below 9%", "money", "below $25,000"),
    ("ceiling order $5 when equity below $9 and x", "and", "expected", "one condition"),
    ("floor order $5 including exits", "including exits", "already", "`floor order $5`?"),
    ("floor cash $5 including exits", "including exits", "takes no", "`floor cash $5`?"),
    ("ceiling risk $5 including exits then warn", "including exits", "nothing", "$5 then warn`?"),
    ("ceiling order $5 then close", "then close", "moved by an order", "`ceiling order $5`?"),
    ("ceiling drawdown 5% then hold", "then hold", "moved by the market", "drawdown 5%`?"),
    ("ceiling drawdown 5% then pause", "then pause", "needs a length", "then pause 1h`?"),
    ("ceiling drawdown 5% then halt 4h", "then halt 4h", "only a `pause`", "then pause 4h`?"),
    ("ceiling cash $5", "ceiling cash $5", "needs `then warn`", "$5 then warn`?"),
    ("ceiling order age 1m then close", "then close", "only `then warn`", "order age 1m`?"),
    ("floor equity -$5", "-$5", "negative", "minus"),
    ("floor cash -$0", "-$0", "negative", "minus"),
    ("require approval above 5%", "5%", "takes money", "`ceiling order 5% of equity then hold`?"),
    ("require flat mon 15:00-16:00 then halt", "then halt", "only `then close`", "then close`?"),
    ("require wait 0s after exit", "0s", "above zero", "30m"),
    ("closed 12/25/2026", "12/25/2026", "not a date", "2030-12-31"),
    ("day starts 17:00\nday starts 18:00", "day starts 18:00", "start of the day", "keep one"),
    ("group @a = where price is low", "is", "a number", "price above $5"),
    ("group @a = where cap above 5 units", "5 units", "with a number", "cap above $2bn"),
    ("group @a = where cap above 5 or kind is etf", "or", "expected", "a group for each case"),
    ("worker may halt", "halt", "cannot be granted", "`agent may halt`"),
    ("agent may report facts", "report", "cannot be granted", "`data`"),
    ("agent may observe", "observe", "needs an object", "book"),
    ("ceiling position $5 for all", "all", "as a ticker", "`ceiling position $5`?"),
    ("ceiling exposure $5 for all then hold", "all", "ticker", "`ceiling account $5 then hold`?"),
    ("ceiling risk $5 for each", "each", "as a ticker", "`ceiling risk $5 for each instrument`?"),
    ("ceiling risk $5 for each sector in any", "any", "ticker", "$5 for each sector`?"),
    ("hours mon 09:00-10:00 for all", "all", "as a ticker", "`hours mon 09:00-10:00`?"),
    ("deny all", "all", "as a ticker", "`ceiling account 0% of equity`?"),
    ("ceiling position 20% for all", "all", "as a ticker", "`ceiling position 20% of equity`?"),
    ("deny 2026-12-25", "2026-12-25", "as a ticker", "`closed 2026-12-25`?"),
    ("ceiling order $5 except 25/12/2026", "25/12/2026", "as a ticker", "`closed "),
]
WARNINGS = [
    ("ceiling stops 30m per day", "30m", "a count of 30,000,000", "`per rolling 30m`"),
    ("ceiling loss 150% per day", "ceiling loss 150% per day", "all equity is lost", "figure"),
    ("ceiling order $5 when drawdown above 100%", "when drawdown above 100%", "is lost", "figure"),
    ("ceiling position $5 for banks", "banks", "the ticker BANKS", "`@banks`"),
    ("deny overnight", "overnight", "the ticker OVERNIGHT", "`require flat mon-fri"),
    ("allow all", "all", "the ticker ALL", "every symbol is allowed"),
    ("require limit within 2%", "require limit within 2%", "any price", "`deny market orders`"),
    ("ceiling orders 5 per day including exits", "including exits", "falling position", "stop"),
    ("require 1 owner to tighten", "require 1 owner to tighten", "nothing", "require 2 owners"),
    ("ceiling drawdown 5% then halt\nceiling drawdown 6%", "ceiling drawdown 6%", "dead", "remove"),
    ("ceiling account $9k", "ceiling account $9k", "dead: line 1", "overrides"),
    ("ceiling position $9k", "ceiling position $9k", "dead: line 1", "overrides"),
    ("ceiling order $5\nceiling order $6 for A", "ceiling order $6 for A", "dead", "except"),
    ("allow A, B\ndeny B", "B", "both allowed and denied", "refused"),
    ('guidance "Stay under $500"', '"Stay under $500"', "not enforced", "control"),
    ("allow BTC/USD, BTCUSD", "BTCUSD", "looks like", "instrument BTC/USD alias BTCUSD"),
    ("allow ETH/BTC", "ETH/BTC", "quoted in BTC", "currency"),
    ("allow AAPL261218C00200000", "AAPL261218C00200000", "option", "multiplier 100"),
    ("group @tech = A\ndeny tech", "tech", "ticker", "`@tech`?"),
    ("deny short, GME", "short", "ticker", "`deny short`"),
    ("deny options", "options", "ticker", "kinds of asset"),
    ("hours mon 9:30-4:00", "4:00", "through the night", "16:00"),
]


@pytest.mark.parametrize(
    ("severity", "lines", "underlined", "message", "help"),
    [("error", *row) for row in ERRORS] + [("warning", *row) for row in WARNINGS],
)
def test_diagnostic(severity, lines, underlined, message, help):
    (found,) = check_mandate(BASE + lines)
    assert (found.severity, found.underlined) == (severity, underlined)
    assert message in found.message
    assert help in found.help


@pytest.mark.parametrize(
    "lines",
    [
        "instrument BRK.B\ninstrument BRKB",
        'ceiling order $5 for ALL, "each", "2026-12-25", 0700.hk',
        "allow NVDA\nceiling order $5 for nvda",
        "require limit within 2%\ndeny market orders",
        "ceiling drawdown 5% then warn\nceiling drawdown 5%\nceiling drawdown 9% then close",
        "ceiling turnover $5 per day then hold\nceiling turnover $9 per day",
        "ceiling account $5 when drawdown above 10%",
        "ceiling net exposure $5\nceiling net exposure $6 for A",
    ],
)
def test_no_warning(lines):
    assert check_mandate(BASE + lines) == []


def test_the_account_ceiling_and_freshness_are_asked_for():
    assert "no `ceiling account`" in check_mandate("")[0].message
    assert "freshness" in check_mandate("ceiling account $1")[0].message


def test_all_errors_come_at_once_without_echoes():
    with pytest.raises(MandateError) as caught:
        compile_mandate("\tceling account €5 €6\nallow @x\ncurrency EUR;\nfloor cash €1", name="a")
    assert [found.line for found in caught.value.diagnostics] == [1, 2, 3]
    assert str(pickle.loads(pickle.dumps(caught.value))).startswith(
        "a:1:2: error: `celing` does not start a statement\n"
        "  1 |  celing account €5 €6\n"
        "    |  ^^^^^^\n"
        "    = help: did you mean `ceiling`?\n"
    )


def test_limits():
    assert "256 KiB" in check_mandate("#" * (MAX_TEXT_BYTES + 1))[0].message
    assert "5,000 lines" in check_mandate("\n" * (MAX_LINES + 1))[0].message
    assert check_mandate(BASE + "\n" * (MAX_LINES - 2)) == []
    found = check_mandate("allow\n" * MAX_LINES)
    assert len(found) == MAX_DIAGNOSTICS + 1
    assert "not shown" in found[-1].message
    group = "group @a = " + ",".join(f"S{number}" for number in range(1000))
    assert "250,000" in check_mandate(BASE + group + "\ndeny @a" * 250)[0].message
