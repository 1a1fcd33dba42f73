from decimal import Decimal, Inexact, localcontext

import pytest

from tests.audit.trades.spelling import sample, spelt


def table(*prices, delimiter=";", symbol="NVDA", more=None):
    more = more or {}
    rows = [["time", "symbol", "side", "quantity", "price", *more]]
    rows += [["2026-03-13 09:30", symbol, "buy", "2", price, *more.values()] for price in prices]
    return "\n".join(delimiter.join(f'"{cell}"' for cell in row) for row in rows)


@pytest.mark.parametrize(
    ("text", "value", "currency"),
    [
        ("$1,200.50", "1200.5", None),
        ("US$ 1,200.50", "1200.5", "USD"),
        ("1.200,50 €", "1200.5", "EUR"),
        ("1\u202f200,50", "1200.5", None),
        ("CHF 1'200.50", "1200.5", "CHF"),
        ("12,34,567.5", "1234567.5", None),
        ("1.234.567", "1234567", None),
        ("1 200", "1200", None),
        ("0,125", "0.125", None),
        ("1234.567", "1234.567", None),
        ("+.5", "0.5", None),
        ("1.5E-7", "0.00000015", None),
        ("250 GBp", "250", "GBX"),
        ("1.2345678901234567e-05", "0.000012345678901235", None),
    ],
)
def test_spellings(read, text, value, currency):
    (trade,) = read(table(text)).trades
    assert (trade.price, trade.currency) == (Decimal(value), currency)


@pytest.mark.parametrize(
    "text",
    [
        "NaN",
        "inf",
        "1e999",
        "1e15",
        "1.5k",
        "5%",
        "1,2,3",
        "1 2",
        "--5",
        "(5",
        "٨٠",
        "1_0",
        "9" * 99,
    ],
)
def test_what_is_no_number(refusal, text):
    assert "line 2, column 'price'" in refusal(table(text))


@pytest.mark.parametrize(
    ("prices", "options", "first"),
    [
        (["1.234", "5.5"], {}, "1.234"),
        (["1.234", "5,5"], {}, "1234"),
        (["1,234", "5.5"], {}, "1234"),
        (["1,234", "5,5"], {}, "1.234"),
        (["1.234"], {"decimal": "point"}, "1.234"),
        (["1.234"], {"decimal": "comma"}, "1234"),
    ],
)
def test_the_whole_file_settles_the_decimal_mark(read, prices, options, first):
    assert read(table(*prices), **options).trades[0].price == Decimal(first)


def test_an_unsettled_decimal_mark(read, refusal):
    assert "value '1.234': ambiguous" in refusal(table("1.234", "5"))
    assert "--decimal comma" in refusal(table("1,234", delimiter=","))
    assert "decimal comma, but line 2 has '5.5'" in refusal(table("5.5", "5,5"))
    assert "but --decimal comma was given" in refusal(table("5.5"), decimal="comma")
    file = read(table("1.234", delimiter=","))
    assert file.trades[0].price == Decimal("1.234")
    assert "a point before three digits was read as a decimal point" in file.notes


@pytest.mark.parametrize(
    ("symbol", "columns", "fee"),
    [
        ("NVDA", {"fee": "-"}, "0"),
        ("NVDA", {"fee": "($1.50)"}, "1.5"),
        ("NVDA", {"fee": "1.50-"}, "1.5"),
        ("NVDA", {"fee": "1", "commission": "-2", "total fees": "3"}, "3"),
        ("NVDA", {"fee": "1", "commission": "-2"}, "3"),
        ("NVDA", {"fee (USD)": "1"}, "1"),
        ("BTCUSDT", {"fee": "0.01BTC"}, "1"),
        ("BTCUSDT", {"fee": "0.01USDT"}, "0.01"),
        ("BTC-USD", {"fee": "0.01", "fee currency": "btc"}, "1"),
        ("BTC/USDT", {"fee": "0.01 BNB"}, "0"),
    ],
)
def test_fees(read, symbol, columns, fee):
    assert read(table("100", symbol=symbol, more=columns)).trades[0].fee == Decimal(fee)


def test_a_negative_fee_among_costs_is_a_rebate(read):
    file = read(sample("plain.csv").replace("0.35", "-0.35"))
    assert [str(trade.fee) for trade in file.trades] == ["1", "-0.35", "12.5", "0"]
    assert "negative values of 'fee' were read as rebates, as others are positive" in file.notes


def test_currencies_that_disagree(refusal):
    assert "the row's currency is USD" in refusal(table("€5", more={"currency": "usd"}))
    assert "could both be the fee" in refusal(table("5", more={"Fee (USD)": "1", "Fee (EUR)": "2"}))


def test_the_callers_context_changes_nothing(read):
    expected = spelt(read(sample("ccxt.jsonl")))
    with localcontext(prec=2, traps=[Inexact]):
        assert spelt(read(sample("ccxt.jsonl"))) == expected
