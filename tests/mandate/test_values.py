from decimal import Decimal

import pytest

from mandate.numbers import money, to_decimal
from mandate.symbols import canonical
from mandate.times import parse_duration, to_instant


@pytest.mark.parametrize(
    ("value", "text"),
    [("0.5", "$0.50"), ("1.125", "$1.1250"), ("1000.125", "$1,000.125"), ("-8E3", "-$8,000")],
)
def test_money_is_spelled_without_ambiguity(value, text):
    assert money(Decimal(value), "USD") == text


def test_separators_are_one():
    assert [canonical(s) for s in (" brk-b", "btc_usd", "BRK B")] == ["BRK.B", "BTC/USD", "BRK.B"]


@pytest.mark.parametrize(
    ("read", "value"),
    [
        *((to_decimal, value) for value in ("NaN", float("inf"), True, 10**15, "1e-19", "٣")),
        *((canonical, value) for value in ("", "A" * 33, "ſPY", "A/")),
        *((parse_duration, value) for value in ("5", "1.5h", "-1s", "999999999w")),
        *((to_instant, value) for value in ("2030-01-01T10:00", "0001-01-01T00:00+05:00", 5)),
    ],
)
def test_unusable_values_are_refused(read, value):
    with pytest.raises(ValueError):
        read(value)
